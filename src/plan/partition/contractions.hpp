#pragma once

#include "jit/target.hpp"
#include "plan/graph.hpp"

namespace fusemat::plan {

/// How tiles could compute the reduction `id`, if its terms are made from operands that its results share: as the rows
/// and the columns of a product do, or as windows that overlap. Otherwise it is not `is_tiled`.
Tiling tiling_of_reduction(const Graph& graph, ValueId id, const jit::Target& target);

/// For each value, whether it is one of the formula of a tiled reduction's terms, and as large as they are.
std::vector<bool> find_tiled_terms(const Graph& graph);

}  // namespace fusemat::plan
