#include "plan/partition/estimates.hpp"

#include <limits>
#include <set>

namespace fusemat::plan {

std::vector<Estimate> Estimates::of(const Graph& graph, Partition& parts) {
  std::vector<Estimate> estimates;
  std::set<GroupOutline::Totals> compiled;
  std::shared_ptr<const StencilUses> uses;
  for (Group& group : parts.groups) {
    const GroupOutline::Totals outline = outline_of(graph, parts, group, target_).totals;
    if (!std::holds_alternative<SweepSchedule>(group.schedule)) {
      // Index arithmetic and masks about double the work.
      const double computing = tuning::microseconds_to_compute(2 * outline.work, target_);
      const double moving = tuning::microseconds_to_move(outline.bytes, target_);
      estimates.push_back({tuning::launch_microseconds(target_) + std::max(computing, moving)});
      continue;
    }
    const auto [known, is_new] = sweeps_.try_emplace(outline, Estimate{std::numeric_limits<double>::infinity()});
    if (is_new && !uses) uses = std::make_shared<const StencilUses>(graph);
    if (is_new && lay_out_sweep(graph, parts, group, uses, target_)) {
      known->second = std::get<SweepSchedule>(group.schedule)
                          .estimate(graph, [&](ValueId id) { return parts.loads(group, id); }, target_);
    }
    estimates.push_back(known->second);
    if (!compiled.insert(outline).second) estimates.back().compile_time = 0;
  }
  return estimates;
}

}  // namespace fusemat::plan
