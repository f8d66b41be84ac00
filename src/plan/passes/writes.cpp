// A small write is cheapest in place, if its array has to be in memory anyway. Between two operations on the whole
// array it would be the only reason to store that, and is better done by selecting between the patch and the rest.

#include "plan/passes/passes.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// Whether the kernel that computes `value` could go on to do more with each element.
bool is_computed_by_element(const Value& value) {
  return value.mode.fused && !value.in_place && (is_elementwise(value.op) || value.op == Op::Paste);
}

/// Whether something goes on through most of each value, and could do so in the kernel that computes it.
std::vector<bool> find_continued(const Graph& graph) {
  std::vector<bool> continued(graph.size());
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    continued[id] = std::ranges::any_of(graph[id].users, [&](ValueId next) {
      const Value& user = graph[next];
      if (has_frame(user.op)) return user.mode.fused;
      if (detail::is_small_part(user.size(), graph[id].size())) return false;
      return detail::is_view(user.op) ? static_cast<bool>(continued[next]) : is_computed_by_element(user);
    });
  }
  return continued;
}

/// The first few cheap writes that follow `array` one upon another, with nothing else reading in between.
std::vector<ValueId> writes_after(const Graph& graph, ValueId array, const std::vector<int>& costs) {
  std::vector<ValueId> writes;
  while (graph[array].users.size() == 1 && std::ssize(writes) < tuning::most_fused_writes) {
    const ValueId next = graph[array].users[0];
    const Value& write = graph[next];
    const bool is_small_write =
        write.op == Op::Paste && write.in_place && !write.through && write.mode.fused && !has_late_length(write.slices);
    if (!is_small_write || write.operands[0] != array || costs[write.operands[1]] > tuning::fused_patch_cost) break;
    writes.push_back(next);
    array = next;
  }
  return writes;
}

}  // namespace

std::vector<int> costs_from_memory(const Graph& graph) {
  constexpr int too_costly = tuning::fused_patch_cost + 1;
  std::vector<int> costs;
  costs.reserve(graph.values.size());
  for (const Value& value : graph.values) {
    int cost = value.in_place ? too_costly : cost_of(value.op, value.type);
    for (const ValueId operand : value.operands) cost += costs[operand];
    costs.push_back(std::min(cost, too_costly));
  }
  return costs;
}

bool can_run_in_place(const Graph& graph, const Value& value) {
  if (value.op == Op::Routine) return value.use.routine->overwrites;
  if (!value.writes || value.batch != 0) return false;
  if (has_late_length(value.slices)) return true;  // which only a write in place keeps within
  return value.through || value.joins || detail::is_local_write(value.op, graph.operand(value, 1).size(), value.size());
}

Graph place_writes(Graph graph, const jit::Target& /*target*/) {
  for (Value& value : graph.values) value.in_place = can_run_in_place(graph, value);
  const std::vector<int> costs = costs_from_memory(graph);
  const std::vector<bool> continued = find_continued(graph);
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    if (!is_computed_by_element(graph[id])) continue;
    const std::vector<ValueId> writes = writes_after(graph, id, costs);
    if (writes.empty() || !continued[writes.back()]) continue;
    for (const ValueId write : writes) graph[write].in_place = false;
  }
  return graph;
}

}  // namespace fusemat::plan
