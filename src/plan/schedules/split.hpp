#pragma once

// How each axis is dealt out to lanes, threads and blocks.

#include <bit>

#include "base/rounding.hpp"
#include "plan/schedules/profile.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {

/// For each axis a split sets `lanes`, `repeat` and `threads`; `looped` with `share` if a block takes several turns;
/// and, for the inner axis, `blocks`. The rest follows from those.
///
/// The emitter relies on these rules. Threads are powers of two, in whole warps if they cooperate. The inner axis is
/// spread over a grid only if nothing feeds back and no outer axis is looped. The threads of a scan or a cluster lie
/// along the inner axis first, and a scan has one block.
struct Split {
  std::vector<Axis> axes;
  int vector_axis = -1;   ///< whose threads are neighbours, and whose lanes make the innermost loop
  int slowest_axis = -1;  ///< if that is not the first
  int resident_blocks = 0;
  jit::Tally tally{};
};

/// The least power of two that reaches `wanted`, or else `limit`.
constexpr int power_of_two(std::int64_t wanted, int limit) {
  return wanted >= limit ? limit : static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
}

/// Gives each block about `elements` of `axis`, in whole tiles, or whole rows if it is walked in those.
inline void loop_over(Axis& axis, std::int64_t elements) {
  const std::int64_t unit = axis.row_length.is(0) ? axis.tile() : axis.row_length.literal;
  axis.looped = true;
  axis.share = {round_up(std::clamp<std::int64_t>(elements, 1, axis.extent.literal), unit)};
}

/// Runs all of `axis` inside one thread, unrolled if it is short.
inline void run_in_thread(Axis& axis, int lanes = 1) {
  const std::int64_t extent = axis.extent.literal;
  const bool is_long = extent > tuning::unrolled_length;
  if ((is_long && !axis.sequential) || axis.turns != Axis::Turns::None) return loop_over(axis, extent);
  axis.lanes = extent % lanes == 0 ? lanes : 1;
  axis.repeat = is_long ? std::max(4, 16 / axis.lanes) : static_cast<int>(extent) / axis.lanes;
  if (is_long) loop_over(axis, extent);
}

}  // namespace fusemat::plan
