#include "plan/partition/costs.hpp"

#include "plan/tuning.hpp"

namespace fusemat::plan {

Cost Cost::of_load(const Value& value) { return {tuning::load_cost, value.bytes()}; }

void Cost::add(const Value& user, const Value& operand, const Edge& edge, Cost part) {
  constexpr std::int64_t most_work = 1 << 20;  // counting shared parts again grows exponentially
  constexpr std::int64_t most_reads = std::int64_t{1} << 60;
  if (operand.size() == 1 && user.size() > 1) part.work = std::min(part.work, tuning::load_cost);  // once for a thread
  const std::int64_t ratio = std::max<std::int64_t>(operand.size() / user.size(), 1);
  work = std::min(work + part.work * (user.op == Op::Reduce ? std::min(ratio, most_work) : 1), most_work);
  reads = std::min(reads + part.reads / (edge.kind == Edge::Kind::Remap ? ratio : 1), most_reads);
}

bool Cost::is_small() const { return work <= tuning::cheap_cost; }

bool Cost::beats_storing(const Value& value) const { return is_small() && reads <= tuning::cheap_reads(value.bytes()); }

bool Cost::forbids_broadcast(std::int64_t evaluations) const {
  return !is_small() && evaluations > tuning::launch_cost / work;
}

bool Cost::forbids_reading_at(int indices) const { return work * indices > tuning::remap_cost; }

}  // namespace fusemat::plan
