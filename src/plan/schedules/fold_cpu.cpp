#include "plan/schedules/cpu_split.hpp"
#include "plan/schedules/fold.hpp"

namespace fusemat::plan {

void FoldSchedule::split_on_cpu(Split& split, const Profile& profile) {
  Axis& inner = split.axes[profile.inner];
  const std::int64_t length = inner.extent.literal;
  if (profile.key_bytes > 0) {  // a row for each lane
    const auto fills_lanes = [&](int axis) { return std::min<std::int64_t>(profile.extent(axis), vector_lanes); };
    split.vector_axis = std::ranges::max(profile.outer, {}, fills_lanes);
    split.axes[split.vector_axis].lanes = vector_lanes;
    run_in_thread(inner);
    return fill_block(split, profile, core_elements / length);
  }
  if (profile.kernel().folds_across()) {  // a block has whole rows
    Axis& across = split.axes[split.vector_axis = profile.outer.front()];
    across.lanes = cpu_lanes_for(across.extent.literal);
    across.repeat = static_cast<int>(ceil_div(across.extent.literal, across.lanes));
    inner.repeat = 8;
    loop_over(inner, 8 * core_elements / across.extent.literal);
    if (inner.share.literal < length) inner.blocks = Axis::Blocks::Grid;
    return;
  }
  const bool has_nested = split.axes.back().role == Axis::Role::Nested;
  if (profile.fastest == profile.inner && profile.rows >= vector_lanes &&
      (length < vector_lanes || (profile.all_pairs && has_nested))) {
    split.vector_axis = profile.outer.front();
  }
  Axis& vector = split.axes[split.vector_axis];
  if (split.vector_axis == profile.inner) {
    vector.lanes = cpu_lanes_for(inner.run().literal);
  } else if (split.vector_axis == profile.fastest && !profile.all_pairs) {
    // Long runs suit the prefetcher, as long as the thread's stack has few arrays of that length.
    const bool is_simple = profile.weight <= 8 && !profile.feeds_back && profile.widest(profile.fastest) <= 8;
    vector.lanes = std::max(vector_lanes, power_of_two(vector.extent.literal, is_simple ? 2048 : 256));
  } else {
    vector.lanes = vector_lanes;
  }

  if (split.vector_axis != profile.inner && length < vector_lanes) {
    run_in_thread(inner);
  } else {
    // A sum is compensated once a turn, so longer turns make that cheaper, unless too many of them then need masks.
    int repeat = 4;
    if (inner.lanes == 1) repeat = profile.all_pairs ? 16 : 8;
    const std::int64_t run = inner.run().literal / (inner.ends_late() ? 2 : 1);  // at the least
    const std::int64_t turn = std::int64_t{repeat} * inner.lanes;
    const bool fits = inner.lanes > 1 ? (run % turn == 0 && !inner.ends_late()) || run > 3 * turn : run / repeat >= 8;
    inner.repeat = fits && !profile.scans ? repeat : 1;
    inner.peeled = vector.lanes > wide_lanes;
    loop_over(inner, length);
  }

  const std::int64_t tile = split.vector_axis == profile.inner ? 1 : vector.lanes;
  if (!profile.feeds_back && profile.rows < 16 * tile && length * tile > 4 * core_elements) {
    loop_over(inner, std::max<std::int64_t>(128, 2 * core_elements / tile));
    inner.blocks = Axis::Blocks::Grid;
  } else {
    fill_block(split, profile, core_elements / length);
  }
}

}  // namespace fusemat::plan
