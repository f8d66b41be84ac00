#include "plan/partition/partition.hpp"

#include <limits>
#include <map>

#include "plan/partition/levels.hpp"

namespace fusemat::plan {
namespace {

/// Walks from the outputs, storing what the forward pass asked for and whatever costly value two levels would compute.
std::vector<Reason> choose_stored(const Graph& graph, const std::vector<Formula>& formulas) {
  struct Demand {
    int first = std::numeric_limits<int>::max(), last = -1;  ///< the levels whose kernels need the value
  };
  std::vector<Demand> demands(graph.size());
  std::vector<Reason> reasons(graph.size(), Reason::NotStored);
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    const Value& value = graph[id];
    const Formula& formula = formulas[id];
    if (formula.level < 0) continue;
    Demand demand = demands[id];
    const bool cannot_wait = formula.anchor != no_value || formula.is_stage || formula.costly_to_remap;

    if (value.output) {
      reasons[id] = value.wanted ? Reason::Wanted : Reason::Kept;
    } else if (formula.forced != Reason::NotStored) {
      reasons[id] = formula.forced;
    } else if (!formula.cheap && demand.last > formula.level &&
               (cannot_wait || demand.first != demand.last || value.assigned)) {
      reasons[id] = Reason::NeededLater;
    }
    if (reasons[id] != Reason::NotStored) demand = {formula.level, formula.level};
    if (is_routine_result(value.op)) continue;  // what it reads is stored already
    for (const ValueId operand : value.operands) {
      demands[operand] = {std::min(demands[operand].first, demand.first), std::max(demands[operand].last, demand.last)};
    }
  }
  return reasons;
}

class Grouping {
 public:
  Grouping(const Graph& graph, const std::vector<Formula>& formulas) : graph_(graph), formulas_(formulas) {}

  void add(ValueId id) {
    const Formula& formula = formulas_[id];
    std::vector<Group>& groups = levels_[formula.level];
    const auto found = std::ranges::find_if(groups, [&](const Group& group) { return can_join(group, id); });
    if (found != groups.end()) {
      found->outputs.push_back(id);
      found->sweep = found->sweep || formula.halo > 0;
    } else {
      const bool is_paste = graph_[id].in_place && !graph_[id].through;
      groups.push_back({formula.level, {id}, is_paste ? no_value : formula.anchor, formula.halo > 0});
    }
  }

  /// In-place writes come last in their level, after everything that reads what they overwrite.
  std::vector<Group> in_order() && {
    std::vector<Group> ordered;
    for (auto& [level, groups] : levels_) {
      std::ranges::stable_partition(groups, [&](const Group& group) { return !graph_[group.outputs[0]].in_place; });
      std::ranges::move(groups, std::back_inserter(ordered));
    }
    return ordered;
  }

 private:
  [[nodiscard]] bool runs_alone(ValueId id) const {
    return graph_[id].in_place || is_routine_result(graph_[id].op) || !graph_[id].mode.fused;
  }

  [[nodiscard]] bool can_join(const Group& group, ValueId id) const {
    const Value& value = graph_[id];
    const Value& first = graph_[group.outputs[0]];
    const Formula& formula = formulas_[id];
    if (value.op == Op::Result) return value.operands[0] == group.outputs[0];
    const bool are_steps_of_one = value.mode.inner && first.mode.inner && formula.anchor != no_value;
    if ((runs_alone(id) || runs_alone(group.outputs[0])) && (!are_steps_of_one || first.in_place)) return false;
    if (group.anchor == no_value) {
      if (formula.anchor != no_value) return false;
      const bool sweeps = group.sweep || formula.halo > 0;
      return sweeps ? value.shape == first.shape
                    : value.size() == first.size() && squeezed(value.shape) == squeezed(first.shape);
    }
    const Frame frame = frame_of(graph_, graph_[group.anchor]);
    if (formula.anchor != no_value) return frame_of(graph_, graph_[formula.anchor]) == frame;
    return formula.halo == 0 &&
           (value.size() == frame.rows() * frame.length() || (value.size() == frame.rows() && frame.chunk == 0));
  }

  static Dims squeezed(const Dims& shape) {
    Dims result;
    std::ranges::for_each(shape, [&](std::int64_t extent) { extent != 1 ? result.push_back(extent) : void(); });
    return result;
  }

  const Graph& graph_;
  const std::vector<Formula>& formulas_;
  std::map<int, std::vector<Group>> levels_;
};

}  // namespace

Partition partition(const Graph& graph, const jit::Target& target, int capacity) {
  const std::vector<Formula> formulas = assign_levels(graph, target, capacity);
  Partition result;
  for (const Formula& formula : formulas) result.levels.push_back(formula.level);
  result.reasons = choose_stored(graph, formulas);

  Grouping grouping(graph, formulas);
  for (const bool anchored : {true, false}) {  // reductions first, so that maps can join them
    for (ValueId id = 0; id < graph.size(); ++id) {
      if (result.reasons[id] != Reason::NotStored && (formulas[id].anchor != no_value) == anchored) grouping.add(id);
    }
  }
  result.groups = std::move(grouping).in_order();
  return result;
}

std::string_view to_string(Reason reason) {
  switch (reason) {
    case Reason::NotStored: break;
    case Reason::Wanted: return "a result";
    case Reason::Kept: return "kept, as the program still holds it";
    case Reason::Unfused: return "fusion is off";
    case Reason::Routine: return "a library computes it";
    case Reason::RoutineOperand: return "a library reads its operands from memory";
    case Reason::InPlace: return "a small write or a scatter runs in place";
    case Reason::Overwritten: return "part of it is then overwritten in place";
    case Reason::Overlap: return "it reads the array that it is written to";
    case Reason::Incomplete: return "the reduction spans many blocks, and must finish before it is used";
    case Reason::AcrossRows: return "its reduction is used outside its own row";
    case Reason::Broadcast: return "it is costly, and is broadcast or gathered";
    case Reason::Reindexed: return "it is costly, and is read at several indices";
    case Reason::Stencil: return "a stencil pass ends here";
    case Reason::NeededLater: return "a later kernel needs it, and it is costly to compute again";
    case Reason::TooLarge: return "one kernel would be too large";
  }
  return "not stored";
}

}  // namespace fusemat::plan
