#include "plan/partition/hazards.hpp"

#include <set>

namespace fusemat::plan {
namespace {

/// Follows one write's operands back to what its kernel loads.
class Reads {
 public:
  Reads(const Graph& graph, const Partition& partition, const Group& group, const std::set<ValueId>& overwritten)
      : graph_(graph),
        partition_(partition),
        group_(group),
        write_(graph[group.outputs[0]]),
        overwritten_(overwritten) {}

  /// `in_step` says that each thread computes the element of `id` that has the place of its element of the patch.
  bool is_hazard(ValueId id, bool in_step) {
    if (!seen_.emplace(id, in_step).second) return false;  // it was safe, or the search would be over
    const Value& value = graph_[id];
    const ValueId base = write_.operands[0];
    if (partition_.loads(group_, id)) {
      return id == base ? !has_one_element() && !(in_step && write_.through) : overwritten_.contains(id);
    }
    if (value.op == Op::View && value.operands[0] == base && (is_apart(value) || (in_step && is_patch(value)))) {
      return false;
    }
    for (int k = 0; k < std::ssize(value.operands); ++k) {
      const bool keeps_step = is_elementwise(value.op) && edge_to(graph_, value, k).kind == Edge::Kind::Same;
      if (is_hazard(value.operands[k], in_step && keeps_step)) return true;
    }
    return false;
  }

 private:
  /// Which is stored only once all that it is made from has been read.
  [[nodiscard]] bool has_one_element() const { return write_.op == Op::Paste && graph_.operand(write_, 1).size() == 1; }
  [[nodiscard]] bool is_apart(const Value& view) const { return view.apart >= 0 && view.apart == write_.apart; }
  /// Whether `view` of the base is the very part that is written.
  [[nodiscard]] bool is_patch(const Value& view) const {
    return view.shape == graph_.operand(write_, 1).shape && view.slices == write_.slices;
  }

  const Graph& graph_;
  const Partition& partition_;
  const Group& group_;
  const Value& write_;
  const std::set<ValueId>& overwritten_;
  std::set<std::pair<ValueId, bool>> seen_;
};

}  // namespace

std::vector<ValueId> find_hazards(const Graph& graph, const Partition& partition) {
  std::vector<ValueId> hazards;
  std::map<int, std::set<ValueId>> overwritten;  // so far, in each level
  for (const Group& group : partition.groups) {
    const Value& write = graph[group.outputs[0]];
    if (!write.in_place) continue;
    for (int k = 1; k < std::ssize(write.operands) && write.writes; ++k) {
      const ValueId operand = write.operands[k];
      // One that is stored already cannot be stored any earlier. If it is overwritten, that write gets a copy.
      if (partition.loads(group, operand)) continue;
      Reads reads(graph, partition, group, overwritten[group.level]);
      if (reads.is_hazard(operand, write.op == Op::Paste)) hazards.push_back(operand);
    }
    if (graph.operand(write, 0).is_expendable()) overwritten[group.level].insert(write.operands[0]);
  }
  return hazards;
}

}  // namespace fusemat::plan
