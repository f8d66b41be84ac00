#include "plan/schedules/call.hpp"

namespace fusemat::plan {

RoutineCall CallSchedule::call(const Graph& graph, std::span<const ValueId> outputs) const {
  const Value& value = graph[routine];
  RoutineCall call{routine, {}, std::vector<ValueId>(value.use.routine->results, no_value)};
  for (int k = 0; k < std::ssize(value.operands); ++k) call.operands.push_back(strided_operand(graph, value, k));
  for (const ValueId result : outputs) call.results[graph[result].result] = result;
  return call;
}

}  // namespace fusemat::plan
