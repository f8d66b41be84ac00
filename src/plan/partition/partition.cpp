#include "plan/partition/partition.hpp"

#include <limits>
#include <stdexcept>

#include "plan/partition/groups.hpp"
#include "plan/partition/hazards.hpp"
#include "plan/partition/spare_stores.hpp"

namespace fusemat::plan {
namespace {

/// Walks from the outputs, storing what the levels ask for and whatever costly value two levels would compute.
std::vector<Reason> choose_stored(const Graph& graph, const std::vector<Cone>& cones) {
  struct Demand {
    int first = std::numeric_limits<int>::max(), last = -1;  ///< the levels whose kernels need the value
  };
  std::vector<Demand> demands(graph.size());
  std::vector<Reason> reasons(graph.size(), Reason::NotStored);
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    const Value& value = graph[id];
    const Cone& cone = cones[id];
    if (cone.level < 0) continue;
    Demand demand = demands[id];
    const bool cannot_wait = cone.anchor != no_value || cone.swept || cone.ends_sweep || cone.costly_to_remap;

    if (value.output) {
      reasons[id] = value.wanted ? Reason::Wanted : Reason::Kept;
    } else if (cone.forced != Reason::NotStored) {
      reasons[id] = cone.forced;
    } else if (!cone.cheap && demand.last > cone.level &&
               (cannot_wait || demand.first != demand.last || value.assigned)) {
      reasons[id] = Reason::NeededLater;
    }
    if (reasons[id] != Reason::NotStored) demand = {cone.level, cone.level};
    if (is_routine_result(value.op)) continue;  // what it reads is stored already
    for (const ValueId operand : value.operands) {
      demands[operand] = {std::min(demands[operand].first, demand.first), std::max(demands[operand].last, demand.last)};
    }
  }
  return reasons;
}

Partition try_partition(const Graph& graph, const jit::Target& target, int capacity, const std::vector<bool>& hazards) {
  const std::vector<Cone> cones = assign_levels(graph, target, capacity, hazards);
  Partition result{{}, choose_stored(graph, cones), {}};
  for (ValueId id = 0; id < graph.size(); ++id) {
    result.levels.push_back(cones[id].level);
    if (cones[id].ends_sweep) result.sweep_ends.push_back(id);
  }
  result.groups = form_groups(graph, cones, result, target);
  if (capacity == tuning::level_capacity && spare_stores(graph, result, hazards, target))
    result.groups = form_groups(graph, cones, result, target);
  return result;
}

}  // namespace

Partition outline_partition(const Graph& graph, const jit::Target& target, int capacity) {
  for (std::vector<bool> hazards(graph.size());;) {
    Partition result = try_partition(graph, target, capacity, hazards);
    const std::vector<ValueId> found = find_hazards(graph, result);
    if (found.empty()) return result;
    if (std::ranges::all_of(found, [&](ValueId id) { return hazards[id]; })) {
      throw std::logic_error("fusemat: the operand of a write was not stored, though it races with the write");
    }
    for (const ValueId id : found) hazards[id] = true;
  }
}

bool lay_out_sweep(const Graph& graph, const Partition& parts, Group& group, std::shared_ptr<const StencilUses> uses,
                   const jit::Target& target) {
  const auto loads = [&](ValueId id) { return parts.loads(group, id); };
  std::optional<Strip> strip = lay_out_strip(graph, loads, group.outputs, std::move(uses), target);
  if (strip) std::get<SweepSchedule>(group.schedule).strip = std::make_shared<const Strip>(std::move(*strip));
  return strip.has_value();
}

Partition partition(const Graph& graph, const jit::Target& target, int capacity) {
  Partition parts = outline_partition(graph, target, capacity);
  std::shared_ptr<const StencilUses> uses;
  for (Group& group : parts.groups) {
    if (!std::holds_alternative<SweepSchedule>(group.schedule)) continue;
    if (!uses) uses = std::make_shared<const StencilUses>(graph);
    if (lay_out_sweep(graph, parts, group, uses, target)) continue;
    // Sweeps were chosen before the last passes, and at full capacity.
    Graph unswept = graph;
    for (Value& value : unswept.values) value.most_stages = -1;
    return outline_partition(unswept, target, capacity);
  }
  return parts;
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
    case Reason::Overlap: return "it reads an array that is being overwritten";
    case Reason::Incomplete: return "the reduction spans many blocks, and must finish before it is used";
    case Reason::Board: return "the blocks of a scan will leave their totals here";
    case Reason::AcrossRows: return "its reduction is used outside its own row";
    case Reason::Looped: return "what uses it does not follow the turns of its loop";
    case Reason::Matrices: return "a thread takes each small matrix on one side of it, but not on the other";
    case Reason::Broadcast: return "it is costly, and is broadcast or gathered";
    case Reason::Reindexed: return "it is costly, and is read at several indices";
    case Reason::Stencil: return "a sweep ends here";
    case Reason::Tiled: return "what uses it does not follow the tiles of its product";
    case Reason::Realigned: return "tiles read aligned rows faster";
    case Reason::NeededLater: return "a later kernel needs it, and it is costly to compute again";
    case Reason::TooLarge: return "one kernel would be too large";
  }
  return "not stored";
}

}  // namespace fusemat::plan
