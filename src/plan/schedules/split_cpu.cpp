// On the CPU a "block" is a piece of work for one core, and lanes are a loop that the compiler vectorises. The pieces
// depend only on the shapes, so results do not depend on the number of threads.

#include "plan/schedules/split.hpp"

namespace fusemat::plan {
namespace {

constexpr int vector_lanes = 16;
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
  // One kernel serves a flat array of any size, whose last group of lanes lies in its padding.
  const int flat_lanes =
      std::min(wide_lanes, jit::padding_bytes(jit::Dialect::Cpu) / profile.widest(split.vector_axis));
  split.axes[split.vector_axis].lanes =
      profile.outer.size() == 1 ? flat_lanes : lanes_for(profile.extent(split.vector_axis));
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
    vector.lanes = lanes_for(inner.run().literal);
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
    const std::int64_t run = inner.run().literal;
    const std::int64_t turn = std::int64_t{repeat} * inner.lanes;
    const bool fits = inner.lanes > 1 ? run % turn == 0 || run > 3 * turn : run / repeat >= 8;
    inner.repeat = fits && !profile.scans ? repeat : 1;
    inner.peeled = vector.lanes > wide_lanes;
    loop_over(inner, length);
  }

  const std::int64_t tile = split.vector_axis == profile.inner ? 1 : vector.lanes;
  if (!profile.feeds_back && profile.rows < 16 * tile && length * tile > 4 * block_elements) {
    loop_over(inner, std::max<std::int64_t>(128, 2 * block_elements / tile));
    inner.blocks = Axis::Blocks::Grid;
  } else {
    fill_block(split, profile, block_elements / length);
  }
}

/// Masks halve the speed of a loop, and code without them takes half as long again to compile.
void peel(Axis& vector, const Profile& profile) {
  const bool is_plain_flat_map = profile.outer.size() == 1 && profile.inner < 0 && !profile.stencil;
  vector.peeled = !is_plain_flat_map && vector.lanes <= wide_lanes && vector.run().literal >= 2 * vector.tile();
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
  if (split.vector_axis >= 0) peel(split.axes[split.vector_axis], profile);
  return split;
}

}  // namespace fusemat::plan
