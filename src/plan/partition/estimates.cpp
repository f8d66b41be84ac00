#include "plan/partition/estimates.hpp"

#include <limits>
#include <set>

namespace fusemat::plan {

Estimates::Total Estimates::of(const Graph& graph, Partition& parts) {
  Total total;
  std::set<Outline::Totals> compiled;
  std::shared_ptr<const StencilUses> uses;
  for (Group& group : parts.groups) {
    const auto [outline, loaded] = outline_of(graph, parts, group, target_);
    total.bytes += outline.bytes;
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

}  // namespace fusemat::plan
