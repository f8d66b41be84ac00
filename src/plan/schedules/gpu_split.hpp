#pragma once

// What the GPU's splits have in common. Figures in these files are from an H100, on the workloads in bench/.

#include "plan/schedules/split.hpp"

namespace fusemat::plan {

using tuning::block_threads, tuning::resident_elements, tuning::warp, tuning::wide_block;

/// A split in the making.
struct GpuSplit {
  const Profile& profile;
  const jit::Target& target;
  bool unrolls = true;  ///< otherwise a thread has one point at a time
  Split split{profile.axes(), profile.fastest};

  Axis& axis(int index) { return split.axes[index]; }

  /// Unrolling such a kernel any further only costs compile time and instruction cache.
  [[nodiscard]] bool is_heavy() const { return profile.weight > tuning::heavy_weight || !unrolls; }
  /// Whether there are so many rows for each multiprocessor.
  [[nodiscard]] bool has_rows(int each) const { return profile.rows >= std::int64_t{each} * target.multiprocessors; }

  /// The lanes that make 16 bytes.
  [[nodiscard]] int full_lanes(int index) const { return unrolls ? std::min(8, 16 / profile.widest(index)) : 1; }
  /// As many of those as addresses allow.
  [[nodiscard]] int lanes_for(int index) const;
  /// How many times longer `index` is than its tile so far.
  [[nodiscard]] std::int64_t tiles(int index) const {
    return ceil_div(profile.extent(index), split.axes[index].tile());
  }

  /// Runs all of `index` inside one thread.
  void keep_in_thread(int index, int lanes = 1) {
    unrolls ? run_in_thread(axis(index), lanes) : loop_over(axis(index), profile.extent(index));
  }

  /// Deals `threads` out to the outer axes that have none yet, fastest first.
  void deal_threads(int threads) { deal_threads(threads, profile.outer); }
  /// Likewise to only some of them.
  void deal_threads(int threads, std::vector<int> order);
};

/// Keeps nested axes inside threads, and leaves the rest to `split_axes`. If that unrolls too much, it tries again.
Split split_for_gpu(const Profile& profile, const jit::Target& target, void (*split_axes)(GpuSplit&));

}  // namespace fusemat::plan
