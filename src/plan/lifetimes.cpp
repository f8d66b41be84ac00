#include "plan/plan.hpp"

namespace fusemat::plan {
namespace {

/// After a failed launch, nodes take over the stored values that are still needed, and the rest is computed again from
/// those. A value that a pass made has no node, so what it is made from is needed for as long as it is.
void keep_for_recovery(Plan& plan) {
  const Graph& graph = plan.graph;
  std::vector<int> needed_until(graph.size(), -1);
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    if (graph[id].op == Op::Data || (graph[id].recorded && plan.written_by[id] >= 0)) {
      plan.last_read[id] = std::max(plan.last_read[id], needed_until[id]);
      continue;
    }
    const int until = std::max(needed_until[id], plan.last_read[id]);
    for (const ValueId operand : graph[id].operands) needed_until[operand] = std::max(needed_until[operand], until);
  }
}

}  // namespace

std::vector<ValueId> Task::needs(const Graph& graph) const {
  std::vector<ValueId> all = reads;
  const Value& first = graph[writes.front()];
  if (first.in_place && std::ranges::count(reads, first.operands[0]) == 0) all.push_back(first.operands[0]);
  return all;
}

std::vector<ValueId> Task::results(const Graph& graph) const {
  std::vector<ValueId> all = writes;
  for (const ValueId id : writes) {
    if (graph[id].joins) std::erase(all, graph[id].operands[0]);
  }
  return all;
}

void find_lifetimes(Plan& plan) {
  plan.last_read.assign(plan.graph.size(), -1);
  plan.written_by.assign(plan.graph.size(), -1);
  for (int at = 0; at < std::ssize(plan.tasks); ++at) {
    const Task& task = plan.tasks[at];
    for (const ValueId value : task.needs(plan.graph)) plan.last_read[value] = at;
    for (const ValueId value : task.writes) plan.written_by[value] = at;
  }
  keep_for_recovery(plan);
}

bool can_overwrite_base(const Plan& plan, int at) {
  const Value& written = plan.graph[plan.tasks[at].writes.front()];
  const ValueId base = written.operands[0];
  const bool is_another_operand = std::ranges::count(written.operands, base) > 1;
  return written.through || (plan.graph[base].is_expendable() && !is_another_operand && plan.last_read[base] == at);
}

}  // namespace fusemat::plan
