#include "plan/readers.hpp"

namespace fusemat::plan {
namespace {

void add_reader(Readers& readers, const Edge& edge, const Readers& through) {
  if (edge.kind == Edge::Kind::Remap) {
    readers.remapped += std::max(1, through.count());
  } else {
    readers.direct = true;
    readers.remapped += through.remapped;
  }
  readers.remapped = std::min(readers.remapped, 1 << 20);
}

}  // namespace

std::vector<Readers> find_readers(const Graph& graph) {
  std::vector<Readers> readers(graph.size());
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    const Value& user = graph[id];
    const Readers through = is_index_map(graph, user) ? readers[id] : Readers{};
    for (int k = 0; k < std::ssize(user.operands); ++k) {
      add_reader(readers[user.operands[k]], edge_to(graph, user, k), through);
    }
    if (user.in_place) readers[user.operands[0]].overwrites = true;
  }
  return readers;
}

}  // namespace fusemat::plan
