#include "plan/partition/estimates.hpp"

#include <limits>
#include <set>

namespace fusemat::plan {

Estimate Estimates::of(const Graph& graph, Partition& parts) {
  Estimate total;
  std::set<Outline> compiled;
  std::shared_ptr<const StencilUses> uses;
  for (Group& group : parts.groups) {
    const Outline outline = outline_of(graph, parts, group);
    if (!std::holds_alternative<SweepSchedule>(group.schedule)) {
      // Index arithmetic and masks about double the work.
      const double computing = tuning::microseconds_to_compute(2 * outline.work, target_);
      total.microseconds += tuning::launch_microseconds(target_) +
                            std::max(computing, tuning::microseconds_to_move(outline.bytes, target_));
      continue;
    }
    const auto [known, is_new] = sweeps_.try_emplace(outline, Estimate{std::numeric_limits<double>::infinity()});
    if (is_new && !uses) uses = std::make_shared<const StencilUses>(graph);
    if (is_new && lay_out_sweep(graph, parts, group, uses, target_)) {
      known->second = std::get<SweepSchedule>(group.schedule)
                          .estimate(graph, [&](ValueId id) { return parts.loads(group, id); }, target_);
    }
    total.microseconds += known->second.microseconds;
    if (compiled.insert(outline).second) total.compile_time += known->second.compile_time;
  }
  return total;
}

Estimates::Outline Estimates::outline_of(const Graph& graph, const Partition& parts, const Group& group) const {
  Outline outline;
  struct Demand {
    double elements = 0;  ///< that are read, at most
    double repeats = 1;   ///< of the work on each, as the CPU computes a patch wherever it might lie
  };
  std::map<ValueId, Demand> pending;
  for (const ValueId output : group.outputs) {
    const Value& value = graph[output];
    const Value& written = value.in_place && value.op == Op::Paste ? graph.operand(value, 1) : value;
    outline.bytes += magnitude(written.bytes());
    pending[&written == &value ? output : value.operands[1]] = {magnitude(written.size())};
  }
  while (!pending.empty()) {
    const auto entry = pending.extract(std::prev(pending.end()));
    const Value& value = graph[entry.key()];
    const double read = std::min(entry.mapped().elements, magnitude(value.size()));
    const double evaluations = read * entry.mapped().repeats;
    ++outline.values;
    if (parts.loads(group, entry.key())) {
      outline.bytes += read * size_of(value.type);
      continue;
    }
    const std::int64_t work = detail::is_view(value.op) ? tuning::load_cost : cost_of(value.op, value.type);
    outline.work +=
        evaluations * magnitude(is_awkward_shift(graph, value) ? tuning::awkward_shift_cost(target_) : work);
    const bool reads_all = value.op == Op::Reduce || is_routine_result(value.op);
    for (const ValueId operand : value.operands) {
      const double size = magnitude(graph[operand].size());
      Demand& demand = pending[operand];
      demand.elements += reads_all ? size : read;
      const double repeats =
          value.op == Op::Paste && !target_.is_gpu() ? evaluations / std::min(read, size) : entry.mapped().repeats;
      if (size > 1) demand.repeats = std::max(demand.repeats, repeats);
    }
  }
  return outline;
}

}  // namespace fusemat::plan
