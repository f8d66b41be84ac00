#include "plan/schedules/gpu_split.hpp"

namespace fusemat::plan {
namespace {

/// The most threads, up to `limit`, that leave few idle at the end of `wanted`, or no more than warps would. A row is
/// best kept in one block: 64 parts of 101 columns are joined in 191 us, against 274 with a block for each warp.
int fitting_threads(std::int64_t wanted, int limit) {
  const std::int64_t most = std::max(wanted * 8 / 7, round_up(wanted, warp));
  int threads = power_of_two(wanted, limit);
  while (threads > warp && round_up(wanted, threads) > most) threads /= 2;
  return threads;
}

Split make_split(GpuSplit gpu, void (*split_axes)(GpuSplit&)) {
  const Profile& profile = gpu.profile;
  for (int index = 0; index < std::ssize(profile.axes()); ++index) {
    if (gpu.axis(index).role == Axis::Role::Nested) gpu.keep_in_thread(index, gpu.lanes_for(index));
  }
  split_axes(gpu);
  return std::move(gpu.split);
}

}  // namespace

int GpuSplit::lanes_for(int index) const {
  if (is_heavy())
    return profile.aligned_lanes(index, std::min(profile.weight > 2 * tuning::heavy_weight ? 1 : 4, full_lanes(index)));
  // Draws take four in any case, the words of one Philox block.
  const int lanes = std::max(profile.aligned_lanes(index, full_lanes(index)), profile.draws ? 4 : 1);
  const bool is_flat_map = profile.outer.size() == 1 && profile.inner < 0;  // one kernel serves every length
  return is_flat_map ? lanes : power_of_two(profile.extent(index), lanes);
}

void GpuSplit::deal_threads(int threads, std::vector<int> order) {
  std::ranges::stable_partition(order, [&](int index) { return index == split.vector_axis; });
  for (const int index : order) {
    int taken = threads;  // the last axis takes all that are left, so that its extent selects no variant
    if (index != order.back()) taken = axis(index).threads > 1 ? 1 : fitting_threads(tiles(index), threads);
    axis(index).threads *= taken;
    threads /= taken;
  }
}

Split split_for_gpu(const Profile& profile, const jit::Target& target, void (*split_axes)(GpuSplit&)) {
  Split split = make_split({profile, target}, split_axes);
  if (profile.code_size(split.axes) <= tuning::most_unrolled_code) return split;
  return make_split({profile, target, /*unrolls=*/false}, split_axes);
}

}  // namespace fusemat::plan
