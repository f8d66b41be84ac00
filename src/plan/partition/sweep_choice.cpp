#include "plan/passes/passes.hpp"

namespace fusemat::plan {

Graph choose_sweeps(Graph graph, const jit::Target& /*target*/) { return graph; }

}  // namespace fusemat::plan
