// On the CPU a block is one long row, or a plane of them, and keeps its stages in the cache.

#include "plan/schedules/sweep_tile.hpp"

namespace fusemat::plan {
namespace {

/// What a block may keep. It lies on the stack, and in the second level of cache.
constexpr double most_kept_bytes = 256 << 10;
/// The points' worth of time that a row takes to start and end its loops.
constexpr double row_overhead = 24;
/// A band that starts afresh is short against this, and cores still have enough of them to share.
constexpr std::int64_t band_rows = 256;

std::optional<Tile> tile_of(const Profile& profile, const SweepNeeds& needs, const jit::Target& target, int lanes,
                            int rows) {
  Split split{profile.axes(), needs.lanes_axis};
  Axis& columns = split.axes[needs.lanes_axis];
  columns.lanes = lanes;
  columns.lead_in = static_cast<int>(round_up(columns.lead_in, jit::chunk_lanes));
  columns.lead_out = static_cast<int>(round_up(columns.lead_out, jit::chunk_lanes));
  if (needs.exchanged >= 0) split.axes[needs.exchanged].lanes = rows;
  double repeated = 1 + row_overhead / lanes;
  double overlap = 1;
  for (int index = 0; index < std::ssize(split.axes); ++index) {
    Axis& axis = split.axes[index];
    if (axis.role == Axis::Role::Nested) run_in_thread(axis);
    if (axis.role == Axis::Role::Nested) continue;
    const std::int64_t extent = axis.extent.literal;
    const int margins = axis.lead_in + axis.lead_out;
    if (index == needs.walked) loop_over(axis, ceil_div(extent, ceil_div(extent, band_rows)));
    const std::int64_t share = index == needs.walked ? axis.share.literal : axis.tile() - margins;
    if (share <= 0) return {};
    const double count = magnitude(ceil_div(extent, share));
    repeated *= count * magnitude(share + margins) / magnitude(extent);
    overlap *= 1 + count * margins / magnitude(extent);
  }

  const double work = needs.work + needs.kept + needs.shuffled + needs.passed + 2 * (needs.loaded + needs.stored);
  const double computing = tuning::microseconds_to_compute(magnitude(profile.rows) * repeated * work, target);
  const double moving = tuning::microseconds_to_move(needs.traffic(profile, overlap), target);
  const double compile_time = 50 + 1.35 * magnitude(std::ssize(profile.instructions())) + 40 * needs.totals;
  // Some of the values that are not kept still last from one loop to another.
  const bool fits = 4 * (needs.kept + needs.work / 4) * lanes * rows <= most_kept_bytes &&
                    compile_time <= tuning::longest_sweep_compile(target);
  return Tile{std::move(split), {computing + moving, compile_time}, fits};
}

}  // namespace

Tile tile_for_cpu(const Profile& profile, const SweepNeeds& needs, const jit::Target& target) {
  Tile best;
  for (int lanes = 32 * jit::chunk_lanes; lanes >= 64; lanes /= 2) {
    for (int rows = needs.exchanged >= 0 ? 64 : 1; rows >= (needs.exchanged >= 0 ? 8 : 1); rows /= 2) {
      if (std::optional<Tile> tile = tile_of(profile, needs, target, lanes, rows)) best.consider(std::move(*tile));
    }
  }
  return best;
}

}  // namespace fusemat::plan
