#include "plan/partition/outline.hpp"

#include <map>

namespace fusemat::plan {

GroupOutline outline_of(const Graph& graph, const Partition& parts, const Group& group, const jit::Target& target) {
  GroupOutline outline;
  struct Demand {
    double elements = 0;  ///< that are read, at most
    double repeats = 1;   ///< of the work on each, as the CPU computes a patch wherever it might lie
  };
  std::map<ValueId, Demand> pending;
  for (const ValueId output : group.outputs) {
    const Value& value = graph[output];
    const Value& written = value.in_place && value.op == Op::Paste ? graph.operand(value, 1) : value;
    outline.totals.bytes += magnitude(written.bytes());
    pending[&written == &value ? output : value.operands[1]] = {magnitude(written.size())};
  }
  while (!pending.empty()) {
    const auto entry = pending.extract(std::prev(pending.end()));
    const Value& value = graph[entry.key()];
    const double read = std::min(entry.mapped().elements, magnitude(value.size()));
    const double evaluations = read * entry.mapped().repeats;
    ++outline.totals.values;
    if (parts.loads(group, entry.key())) {
      outline.totals.bytes += read * size_of(value.type);
      outline.loaded.push_back(entry.key());
      continue;
    }
    const std::int64_t work = detail::is_view(value.op) ? tuning::load_cost : cost_of(value.op, value.type);
    outline.totals.work +=
        evaluations * magnitude(is_awkward_shift(graph, value) ? tuning::awkward_shift_cost(target) : work);
    const bool reads_all =
        is_among(value.op, Op::Reduce, Op::Attend, Op::Loop, Op::Solve) || is_routine_result(value.op);
    for (const ValueId operand : value.operands) {
      const double size = magnitude(graph[operand].size());
      Demand& demand = pending[operand];
      demand.elements += reads_all ? size : read;
      const double repeats =
          value.op == Op::Paste && !target.is_gpu() ? evaluations / std::min(read, size) : entry.mapped().repeats;
      if (size > 1) demand.repeats = std::max(demand.repeats, repeats);
    }
  }
  return outline;
}

}  // namespace fusemat::plan
