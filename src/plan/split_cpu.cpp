// On the CPU a "block" is a piece of work for one core, and lanes are a loop that the compiler vectorises. The pieces
// depend only on the shapes, so results do not depend on the number of threads.

#include "plan/split.hpp"

namespace fusemat::plan {
namespace {

constexpr int vector_lanes = 16;
constexpr int wide_lanes = 64;
constexpr std::int64_t block_elements = 1 << 15;

/// Four vectors of floats hide each other's latency, and fill one of bytes, but leave too much of a short row idle.
int lanes_for(std::int64_t extent) { return extent >= 192 || extent % wide_lanes == 0 ? wide_lanes : vector_lanes; }

/// Loops over the outer axes, fastest first, until a block has about `elements`.
void fill_block(Split& split, const Profile& profile, std::int64_t elements) {
  std::vector<int> order = profile.outer;
  std::ranges::stable_partition(order, [&](int axis) { return axis == split.vector_axis; });
  for (const int index : order) {
    Axis& axis = split.axes[index];
    if (!axis.looped && (axis.tile() < profile.extent(index) || axis.lanes > 1)) loop_over(axis, elements);
    elements = std::max<std::int64_t>(
        1, elements / std::min(profile.extent(index), axis.looped ? axis.share.literal : axis.tile()));
  }
}

void split_map(Split& split, const Profile& profile) {
  // Too short a row leaves most lanes idle, so it is unrolled and the lanes go down the column.
  if (profile.outer.size() > 1 && profile.fastest == profile.outer[0] && profile.extent(profile.fastest) <= 4) {
    run_in_thread(split.axes[profile.fastest]);
    split.vector_axis = profile.outer[1];
  }
  // One kernel serves a flat array of any size.
  split.axes[split.vector_axis].lanes =
      profile.outer.size() == 1 ? wide_lanes : lanes_for(profile.extent(split.vector_axis));
  if (profile.crossed >= 0 && profile.crossed != split.vector_axis) {
    loop_over(split.axes[split.vector_axis], 64);
    loop_over(split.axes[profile.crossed], 256);
  }
  fill_block(split, profile, block_elements);
}

void split_fold(Split& split, const Profile& profile) {
  Axis& inner = split.axes[profile.inner];
  const std::int64_t length = inner.extent.literal;
  const bool has_nested = split.axes.back().role == Axis::Role::Nested;
  if (profile.fastest == profile.inner && profile.rows >= vector_lanes &&
      (length < vector_lanes || (profile.all_pairs && has_nested))) {
    split.vector_axis = profile.outer.front();
  }
  Axis& vector = split.axes[split.vector_axis];
  if (split.vector_axis == profile.inner) {
    vector.lanes = lanes_for(length);
  } else if (split.vector_axis == profile.fastest && !profile.all_pairs) {
    vector.lanes = std::max(vector_lanes, power_of_two(vector.extent.literal, 256));  // long runs suit the prefetcher
  } else {
    vector.lanes = vector_lanes;
  }

  if (split.vector_axis != profile.inner && length < vector_lanes) {
    run_in_thread(inner);
  } else {
    // A sum is compensated once a turn, so longer turns make that cheaper, unless their loads then need masks.
    const int repeat = inner.lanes == 1 && profile.all_pairs ? 16 : 4;
    const bool fits = inner.lanes > 1 ? length % (std::int64_t{repeat} * inner.lanes) == 0 : length / repeat >= 16;
    inner.repeat = fits && !profile.scans ? repeat : 1;
    loop_over(inner, length);
  }

  const std::int64_t tile = split.vector_axis == profile.inner ? 1 : vector.lanes;
  if (!profile.feeds_back && profile.rows < 16 * tile && length * tile > 4 * block_elements) {
    loop_over(inner, 2 * block_elements / tile);
    inner.blocks = Axis::Blocks::Grid;
  } else {
    fill_block(split, profile, block_elements / length);
  }
}

}  // namespace

Split split_for_cpu(const Profile& profile) {
  Split split{profile.axes(), profile.fastest};
  for (Axis& axis : split.axes) {
    if (axis.role == Axis::Role::Nested) run_in_thread(axis);
  }
  if (profile.inner >= 0) {
    split_fold(split, profile);
  } else if (!profile.outer.empty()) {
    split_map(split, profile);
  }
  return split;
}

}  // namespace fusemat::plan
