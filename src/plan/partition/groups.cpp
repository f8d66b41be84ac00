#include "plan/partition/groups.hpp"

#include <algorithm>
#include <map>

#include "plan/partition/outline.hpp"

namespace fusemat::plan {
namespace {

Schedule schedule_for(const Graph& graph, ValueId id, const Cone& cone) {
  const Value& value = graph[id];
  if (is_routine_result(value.op)) return CallSchedule{value.op == Op::Result ? value.operands[0] : id};
  if (value.batch != 0) return MatrixSchedule{value.batch};
  if (value.in_place && cone.anchor == no_value) return WriteSchedule{id};
  if (!cone.products.empty()) {
    if (cone.anchor == no_value) return TileSchedule{MapSchedule(value.shape), cone.products.sums};
    return TileSchedule{FoldSchedule(graph, cone.anchor), cone.products.sums};
  }
  if (cone.anchor != no_value && is_loop_state(graph[cone.anchor].op)) return LoopSchedule(graph, cone.anchor);
  if (cone.anchor != no_value) return FoldSchedule(graph, cone.anchor, cone.crosses);
  if (cone.in_sweep) return SweepSchedule{graph[swept_for(graph, id)].shape};
  return MapSchedule(value.shape);
}

bool can_join(const Graph& graph, const Group& group, const Value& value, const Schedule& own) {
  if (value.op == Op::Result) return group.schedule == own;
  const Value& first = graph[group.outputs[0]];
  if (value.in_place || first.in_place) return false;
  const bool are_fused = value.mode.fused && first.mode.fused;
  if (std::holds_alternative<MapSchedule>(own)) {
    return are_fused && std::visit([&](const auto& schedule) { return schedule.admits(value); }, group.schedule);
  }
  const bool are_steps_of_one = (value.mode.inner && first.mode.inner) || value.op == Op::State;
  return (are_fused || are_steps_of_one) && group.schedule == own;
}

}  // namespace

std::vector<Group> form_groups(const Graph& graph, const std::vector<Cone>& cones, const Partition& parts,
                               const jit::Target& target) {
  std::map<int, std::vector<Group>> levels;
  for (const bool maps : {false, true}) {  // which come last, so that they can join any other kind
    for (ValueId id = 0; id < graph.size(); ++id) {
      if (parts.reasons[id] == Reason::NotStored) continue;
      Schedule own = schedule_for(graph, id, cones[id]);
      if (std::holds_alternative<MapSchedule>(own) != maps) continue;
      std::vector<Group>& groups = levels[cones[id].level];
      std::vector<Group*> hosts;
      for (Group& group : groups) {
        if (can_join(graph, group, graph[id], own)) hosts.push_back(&group);
      }
      const auto extra_bytes = [&](const Group* host) {
        Group joined = *host;
        joined.outputs.push_back(id);
        return outline_of(graph, parts, joined, target).totals.bytes -
               outline_of(graph, parts, *host, target).totals.bytes;
      };
      if (hosts.empty()) {
        groups.push_back({cones[id].level, std::move(own), {id}});
      } else {
        std::ranges::min(hosts, {}, extra_bytes)->outputs.push_back(id);
      }
    }
  }
  // In-place writes come last in their level, after everything that reads what they overwrite.
  std::vector<Group> ordered;
  for (auto& [level, groups] : levels) {
    std::vector<Group*> writes;
    for (Group& group : groups)
      graph[group.outputs[0]].in_place ? writes.push_back(&group) : ordered.push_back(std::move(group));
    std::ranges::sort(writes, {}, [&](const Group* write) { return cones[write->outputs[0]].place; });
    for (Group* write : writes) ordered.push_back(std::move(*write));
  }
  return ordered;
}

}  // namespace fusemat::plan
