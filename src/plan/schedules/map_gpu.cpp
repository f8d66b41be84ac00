#include "plan/schedules/flat_rows.hpp"
#include "plan/schedules/gpu_split.hpp"
#include "plan/schedules/map.hpp"

namespace fusemat::plan {
namespace {

// A full grid with 16 bytes in each thread: triad takes 264 us, against 292 with 4 bytes and 282 in a loop.
void split_plain(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  Axis& fastest = gpu.axis(profile.fastest);
  const int element = profile.widest(profile.fastest);
  // Rows of floats that are not aligned still go faster in pairs: 182 us against 192.
  if (fastest.lanes == 1 && element == 4 && !profile.gathers && profile.outer.size() > 1 &&
      fastest.extent.literal > 256) {
    fastest.lanes = 2;
  }
  // A gather waits for memory twice, so it needs twice the bytes in flight.
  const int bytes = profile.gathers ? 32 : 16;
  const int repeat = std::clamp(bytes / (fastest.lanes * element), 1, 8 / std::min(4, fastest.lanes));
  const auto found = std::ranges::find_if(profile.outer, [&](int index) {
    const int at_once = repeat * (index == profile.fastest ? warp : 1);
    return round_up(gpu.tiles(index), at_once) * 7 <= gpu.tiles(index) * 8;
  });
  gpu.axis(found == profile.outer.end() ? profile.outer.back() : *found).repeat = repeat;
}

// Shifted loads are never all aligned, but the stores may be. Rows that a thread reads again come from the cache.
void split_stencil(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  Axis& columns = gpu.axis(profile.fastest);
  columns.lanes =
      profile.aligned_lanes(profile.fastest, std::min(2, gpu.full_lanes(profile.fastest)), /*stores_only=*/true);
  if (!gpu.has_rows(4096)) return;
  columns.repeat = 2;
  gpu.axis(profile.outer[1]).repeat = 8 / columns.lanes;
}

// Each thread takes a small rectangle, which it reads along whichever axis is contiguous. That comes within 1% of a
// tile in shared memory.
void split_transposed(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  const bool is_aligned = gpu.lanes_for(profile.fastest) > 1;
  const int most_lanes = profile.widest(profile.fastest) == 1 ? 8 : 4;
  int threads = is_aligned ? block_threads : wide_block;
  for (const int index : {profile.fastest, profile.crossed}) {
    Axis& side = gpu.axis(index);
    const int elements = power_of_two(profile.extent(index), !is_aligned                ? 4
                                                             : index == profile.fastest ? 8
                                                                                        : most_lanes);
    side.lanes = std::min(most_lanes, gpu.lanes_for(index));
    side.repeat = gpu.is_heavy() ? 1 : std::max(1, elements / side.lanes);
  }
  // A block takes a short axis whole, or it would use only a part of each sector.
  const int across = profile.extent(profile.crossed) > 16 ? threads / 16 : power_of_two(gpu.tiles(profile.crossed), 4);
  for (const int index : {profile.fastest, profile.crossed}) {
    gpu.axis(index).threads = power_of_two(gpu.tiles(index), index == profile.fastest ? threads / across : threads);
    threads /= gpu.axis(index).threads;
  }
  gpu.deal_threads(threads);
}

}  // namespace

void MapSchedule::split_on_gpu(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  if (profile.outer.empty()) return;
  if (gpu.axis(profile.outer.front()).period > 0) return split_flat_rows(gpu);
  if (profile.crossed >= 0) return split_transposed(gpu);
  gpu.axis(profile.fastest).lanes = gpu.lanes_for(profile.fastest);
  const bool is_stencil = profile.stencil && profile.outer.size() > 1 && !profile.gathers;
  if (!gpu.is_heavy()) is_stencil ? split_stencil(gpu) : split_plain(gpu);
  gpu.deal_threads(block_threads);
}

}  // namespace fusemat::plan
