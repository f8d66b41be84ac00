#include "plan/partition/spare_stores.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "plan/partition/costs.hpp"
#include "plan/partition/outline.hpp"
#include "plan/readers.hpp"

namespace fusemat::plan {
namespace {

class Stores {
 public:
  Stores(const Graph& graph, Partition& parts, const jit::Target& target)
      : graph_(graph), parts_(parts), target_(target), readers_(find_readers(graph)) {}

  /// Says whether it did.
  bool spare(ValueId id) {
    Formula formula;
    const std::optional<Cost> cost = cost_from_memory(id, formula);
    if (!cost || cost->forbids_reading_at(readers_[id].count())) return false;
    if (loaders_.empty()) find_loaders();
    const std::vector<const Group*>& loaders = loaders_[id];
    const auto can_compute = [&](const Group* group) {
      const Value& first = graph_[group->outputs[0]];
      return first.mode.fused && !is_routine_result(first.op) && group->level <= formula.last_level;
    };
    if (!std::ranges::all_of(loaders, can_compute)) return false;

    const double before = bytes_of(loaders) + magnitude(graph_[id].bytes());
    const Reason reason = std::exchange(parts_.reasons[id], Reason::NotStored);
    if (bytes_of(loaders) <= before * tuning::gain_worth_computing_again) return true;
    parts_.reasons[id] = reason;
    return false;
  }

 private:
  struct Formula {
    int values = 0;
    int last_level = std::numeric_limits<int>::max();  ///< before a write in place overwrites what it reads
  };

  /// Nothing, unless it is a short formula of stored values in which no element depends on many.
  std::optional<Cost> cost_from_memory(ValueId id, Formula& formula) const {
    const Value& value = graph_[id];
    const bool is_pointwise = is_elementwise(value.op) || value.operands.empty() || is_index_map(graph_, value) ||
                              (value.op == Op::Paste && !value.in_place);
    if (!is_pointwise || ++formula.values > tuning::remap_cost) return {};
    Cost cost{cost_of(value.op, value.type)};
    for (int k = 0; k < std::ssize(value.operands); ++k) {
      const ValueId operand = value.operands[k];
      const bool is_stored = parts_.levels[operand] < 0 || parts_.reasons[operand] != Reason::NotStored;
      const std::optional<Cost> part = is_stored ? Cost::of_load(graph_[operand]) : cost_from_memory(operand, formula);
      if (!part) return {};
      cost.add(value, graph_[operand], edge_to(graph_, value, k), *part);
      for (const ValueId user : graph_[operand].users) {
        if (graph_[user].in_place && graph_[user].operands[0] == operand)
          formula.last_level = std::min(formula.last_level, parts_.levels[user]);
      }
    }
    return cost;
  }

  void find_loaders() {
    for (const Group& group : parts_.groups) {
      for (const ValueId id : outline_of(graph_, parts_, group, target_).loaded) loaders_[id].push_back(&group);
    }
  }

  [[nodiscard]] double bytes_of(const std::vector<const Group*>& groups) const {
    double bytes = 0;
    for (const Group* group : groups) bytes += outline_of(graph_, parts_, *group, target_).totals.bytes;
    return bytes;
  }

  const Graph& graph_;
  Partition& parts_;
  const jit::Target& target_;
  std::vector<Readers> readers_;
  std::map<ValueId, std::vector<const Group*>> loaders_;
};

}  // namespace

bool spare_stores(const Graph& graph, Partition& parts, const std::vector<bool>& hazards, const jit::Target& target) {
  std::optional<Stores> stores;
  bool spared = false;
  for (ValueId id = 0; id < graph.size(); ++id) {
    const bool is_for_speed = detail::is_among(parts.reasons[id], Reason::NeededLater, Reason::AcrossRows,
                                               Reason::Incomplete, Reason::Reindexed, Reason::Stencil);
    // State stays, or each kernel of a loop would start from further back than the last.
    if (!is_for_speed || graph[id].assigned || hazards[id] || !graph[id].mode.fused) continue;
    if (!stores) stores.emplace(graph, parts, target);
    spared = stores->spare(id) || spared;
  }
  return spared;
}

}  // namespace fusemat::plan
