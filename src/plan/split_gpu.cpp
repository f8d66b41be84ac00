// Figures are from an H100, on the workloads in bench/.

#include "plan/split.hpp"
#include "plan/tune.hpp"

namespace fusemat::plan {
namespace {

constexpr int warp = 32;
constexpr int block_threads = 256;
constexpr int wide_block = 512;
constexpr int cluster_blocks = 8;      // the most that every card with clusters allows
constexpr int resident_elements = 32;  // of a row of floats, in one thread's registers
constexpr int heavy_weight = 512;      // unrolling more than this only costs compile time and instruction cache

bool has_clusters(const jit::Target& target) { return target.architecture >= 90; }

class GpuSplit {
 public:
  GpuSplit(const Profile& profile, const jit::Target& target)
      : profile_(profile), target_(target), split_{profile.axes(), profile.fastest} {}

  Split choose() && {
    for (int index = 0; index < std::ssize(split_.axes); ++index) {
      if (axis(index).role == Axis::Role::Nested) run_in_thread(axis(index), lanes_for(index));
    }
    if (profile_.sweep()) {
      sweep();
    } else if (profile_.inner < 0) {
      if (profile_.fastest >= 0) profile_.crossed >= 0 ? transposed_map() : map();
    } else if (profile_.all_pairs && profile_.rows >= 8 * target_.multiprocessors) {
      all_pairs();
    } else {
      profile_.fastest == profile_.inner ? rows() : columns();
    }
    split_.resident_blocks = tune("resident", split_.resident_blocks);
    return std::move(split_);
  }

 private:
  Axis& axis(int index) { return split_.axes[index]; }
  [[nodiscard]] bool is_heavy() const { return profile_.weight > tune("heavy", heavy_weight); }
  [[nodiscard]] int full_lanes(int index) const { return std::min(8, 16 / profile_.widest(index)); }

  /// 16 bytes at a time where addresses allow. Draws take four anyway, the words of one Philox block.
  [[nodiscard]] int lanes_for(int index) const {
    if (is_heavy())
      return profile_.aligned_lanes(
          index, std::min(profile_.weight > 2 * heavy_weight ? 1 : tune("heavy_lanes", 4), full_lanes(index)));
    if (tune("force_lanes", 0)) return tune("force_lanes", 0);
    const int lanes =
        std::max(profile_.aligned_lanes(index, std::min(tune("lanes", 8), full_lanes(index))), profile_.draws ? 4 : 1);
    return profile_.outer.size() == 1 && profile_.inner < 0 ? lanes : power_of_two(profile_.extent(index), lanes);
  }

  /// How many more of `index` there are than its tile covers.
  std::int64_t tiles(int index) { return ceil_div(profile_.extent(index), axis(index).tile()); }

  /// The most threads, up to `limit`, that leave few idle at the end of `index`.
  int fitting_threads(int index, int limit) {
    const std::int64_t wanted = tiles(index);
    int threads = power_of_two(wanted, limit);
    while (threads > warp && round_up(wanted, threads) * 7 > wanted * 8) threads /= 2;
    return threads;
  }

  /// Deals `threads` out to the outer axes that have none yet, fastest first.
  void deal_threads(int threads) {
    std::vector<int> order = profile_.outer;
    std::ranges::stable_partition(order, [&](int index) { return index == split_.vector_axis; });
    for (const int index : order) {
      // The last axis takes all that are left, so that its extent selects no variant of the kernel.
      const int taken =
          index == order.back() ? threads : (axis(index).threads > 1 ? 1 : fitting_threads(index, threads));
      axis(index).threads *= taken;
      threads /= taken;
    }
  }

  /// Has each thread take `repeat` turns along the fastest outer axis that has room for them.
  void deal_repeats(int repeat) {
    const auto has_room = [&](int index) {
      return round_up(tiles(index), repeat * (index == profile_.fastest ? warp : 1)) * 7 <= tiles(index) * 8;
    };
    const auto found = std::ranges::find_if(profile_.outer, has_room);
    if (!profile_.outer.empty()) axis(found == profile_.outer.end() ? profile_.outer.back() : *found).repeat = repeat;
  }

  // A full grid with 16 bytes in each thread: triad takes 266 us, against 292 with 4 bytes and 282 in a loop.
  void map() {
    const int index = profile_.fastest;
    Axis& fastest = axis(index);
    fastest.lanes = lanes_for(index);
    if (profile_.stencil && profile_.outer.size() > 1 && !is_heavy()) {
      // Shifted loads are never all aligned, but the stores may be. Rows that a thread reads again come from the cache.
      fastest.lanes =
          profile_.aligned_lanes(index, std::min(tune("stencil_lanes", 2), full_lanes(index)), /*stores_only=*/true);
      const bool is_small = profile_.rows < std::int64_t{4096} * target_.multiprocessors;
      if (!is_small) axis(profile_.outer[1]).repeat = tune("stencil_rows", 8) / fastest.lanes;
      if (!is_small) fastest.repeat = 2;
    } else if (!is_heavy()) {
      // A gather waits for memory twice, so it needs twice the bytes in flight.
      const int bytes = tune("map_bytes", profile_.gathers ? 32 : 16);
      deal_repeats(std::clamp(bytes / (fastest.lanes * profile_.widest(index)), 1, 8 / std::min(4, fastest.lanes)));
    }
    deal_threads(tune("map_threads", block_threads));
  }

  // Each thread takes a small square, which it reads along whichever axis is contiguous.
  void transposed_map() {
    int threads = lanes_for(profile_.fastest) > 1 ? block_threads : wide_block;
    for (const int index : {profile_.fastest, profile_.crossed}) {
      Axis& side = axis(index);
      side.lanes = std::min(4, lanes_for(index));
      const bool first = index == profile_.fastest;
      if (!is_heavy())
        side.repeat = std::max(
            1, power_of_two(profile_.extent(index), first ? tune("tr_rx", side.lanes > 1 ? 8 : 4) : tune("tr_ry", 4)) /
                   side.lanes);
      const bool narrow = profile_.extent(profile_.crossed) <= 16;
      side.threads = power_of_two(tiles(index), first && !narrow ? 16 : threads);
      threads /= side.threads;
    }
    deal_threads(threads);
  }

  void rows() {
    Axis& inner = axis(profile_.inner);
    const std::int64_t length = inner.extent.literal;
    inner.lanes = lanes_for(profile_.inner);
    const bool fills_device = profile_.rows >= 4 * target_.multiprocessors;
    const bool may_cluster = profile_.feeds_back && !profile_.scans && has_clusters(target_);
    // The elements that a thread can hold, and that it does best with. Few rows take more threads, to finish sooner.
    const int most = is_heavy()
                         ? inner.lanes
                         : std::clamp(2 * resident_elements / profile_.row_words, inner.lanes, resident_elements);
    const int usual = std::min(most, fills_device ? tune("row_usual", 16) : 4);
    const int most_in_cluster = most * (profile_.row_words == 1 && profile_.weight <= 64 ? 2 : 1);

    if (length <= usual * warp && !profile_.outer.empty()) {
      short_rows();
    } else if (length <= std::int64_t{most} * (profile_.feeds_back || !fills_device ? wide_block : block_threads / 2)) {
      const int threads = power_of_two(ceil_div(length, usual), wide_block);
      hold_row(length, std::max(threads, profile_.outer.empty() ? block_threads : warp));
    } else if (may_cluster && length <= std::int64_t{most_in_cluster} * wide_block * cluster_blocks) {
      return cluster_rows(most_in_cluster);
    } else {
      return long_rows(may_cluster);
    }
    deal_threads(std::max(1, block_threads / inner.threads));
  }

  // Blocks that wait for each other leave memory idle, so as many as possible must fit a multiprocessor: softmax of
  // rows of 2^17 takes 200 us with three blocks of 256 threads, and 212 with two of 512.
  void cluster_rows(int most) {
    Axis& inner = axis(profile_.inner);
    const std::int64_t length = inner.extent.literal;
    const int blocks = std::max(2, power_of_two(ceil_div(length, std::int64_t{most} * block_threads), cluster_blocks));
    const std::int64_t share = ceil_div(length, blocks);
    hold_row(share, share <= std::int64_t{most} * block_threads ? block_threads : wide_block);
    inner.blocks = Axis::Blocks::Cluster;
    inner.count = {blocks};
    const int registers =
        inner.repeat * inner.lanes * profile_.row_words + (profile_.weight <= 64 ? tune("cluster_spare", 20) : 48);
    split_.resident_blocks = std::max(1, 65536 / (inner.threads * registers));
  }

  /// Keeps `elements` of a row in the registers of `threads`.
  void hold_row(std::int64_t elements, int threads) {
    Axis& inner = axis(profile_.inner);
    inner.threads = threads;
    const std::int64_t repeat = ceil_div(elements, std::int64_t{threads} * inner.lanes);
    inner.repeat = static_cast<int>(repeat);
  }

  // Few threads to a row keep the shuffles few; several rows to a thread keep enough loads in flight.
  void short_rows() {
    Axis& inner = axis(profile_.inner);
    const std::int64_t groups = tiles(profile_.inner);
    hold_row(inner.extent.literal,
             power_of_two(ceil_div(groups, tune("short_groups", inner.lanes == 1 ? 8 : 4)), warp));
    if (!is_heavy())
      axis(profile_.outer.front()).repeat = std::max(1, tune("short_elements", 8) / (inner.lanes * inner.repeat));
  }

  void long_rows(bool may_cluster) {
    Axis& inner = axis(profile_.inner);
    const std::int64_t length = inner.extent.literal;
    const bool is_small = profile_.rows * length <= std::int64_t{8192} * target_.multiprocessors;
    inner.threads = profile_.feeds_back
                        ? wide_block
                        : (is_small ? tune("small_threads", block_threads) : tune("long_threads", block_threads));
    if (!is_heavy() && !is_small) inner.repeat = std::max(1, tune("long_elements", 16) / inner.lanes);
    if (is_small && inner.lanes == 1) inner.repeat = tune("small_repeat", 2);
    if (may_cluster) {
      loop_over(inner, ceil_div(length, cluster_blocks));
      inner.blocks = Axis::Blocks::Cluster;
      inner.count = {cluster_blocks};
    } else {
      spread_inner(profile_.rows, tune("long_blocks", profile_.draws ? 64 : 32));
    }
  }

  /// Cuts the inner axis so that there are about `per_multiprocessor` blocks for each, if its results allow that.
  void spread_inner(std::int64_t outer_blocks, int per_multiprocessor) {
    Axis& inner = axis(profile_.inner);
    const std::int64_t wanted = std::min(per_multiprocessor * target_.multiprocessors, 4096 * 2);
    const std::int64_t pieces = profile_.feeds_back ? 1 : std::max<std::int64_t>(1, wanted / outer_blocks);
    loop_over(inner, ceil_div(inner.extent.literal, pieces));
    if (inner.share.literal < inner.extent.literal) inner.blocks = Axis::Blocks::Grid;
    inner.looped = inner.share.literal > inner.tile();
  }

  std::int64_t outer_blocks() {
    std::int64_t blocks = 1;
    for (const int index : profile_.outer) blocks *= tiles(index);
    return blocks;
  }

  void columns() {
    Axis& inner = axis(profile_.inner);
    Axis& across = axis(profile_.fastest);
    const std::int64_t length = inner.extent.literal;
    const bool fills_device = profile_.rows >= std::int64_t{4096} * target_.multiprocessors;
    across.lanes = profile_.scans && !fills_device ? 1 : lanes_for(profile_.fastest);
    if (length <= 8) {
      run_in_thread(inner);
      deal_threads(block_threads);
      return;
    }
    const int threads = profile_.scans || fills_device
                            ? block_threads
                            : tune("col_threads", across.lanes == 1 ? 2 * block_threads : block_threads);
    if (!is_heavy()) inner.repeat = across.lanes == 1 ? tune("col_odd_repeat", 8) : tune("col_repeat", 4);
    if (!profile_.scans && !fills_device) {
      across.threads = power_of_two(tiles(profile_.fastest), tune("col_x", across.lanes == 1 ? 2 * warp : warp));
      inner.threads = power_of_two(tiles(profile_.inner), threads / across.threads);
    }
    deal_threads(threads / across.threads / inner.threads);
    spread_inner(outer_blocks(), profile_.rows <= 256 ? tune("col_few_blocks", profile_.reductions > 1 ? 2 : 4)
                                                      : tune("col_blocks", 16));
  }

  // Arithmetic is the limit, so each thread takes several rows and uses every load for all of them.
  void all_pairs() {
    Axis& inner = axis(profile_.inner);
    Axis& rows = axis(profile_.outer.front());
    const bool row_a_thread =
        profile_.rows >= std::int64_t{2048} * target_.multiprocessors || inner.extent.literal < 128;
    const bool has_nested = split_.axes.back().role == Axis::Role::Nested;
    if (row_a_thread) {
      split_.vector_axis = profile_.outer.front();
      inner.repeat = tune("pair_inner_repeat", 2);
    } else {
      split_.vector_axis = profile_.inner;
      inner.lanes = has_nested ? 1 : profile_.aligned_lanes(profile_.inner, 4);
      inner.repeat = has_nested ? 1 : (inner.lanes > 1 && inner.extent.literal % 2048 == 0 ? 16 : 8) / inner.lanes;
      inner.threads = power_of_two(std::max<std::int64_t>(1, tiles(profile_.inner) / 4), tune("pair_threads", 128));
    }
    if (profile_.weight <= 128)
      rows.repeat = has_nested || row_a_thread ? tune("pair_rows", 2) : tune("pair_bodies", 4);
    loop_over(inner, inner.extent.literal);
    deal_threads(std::max(1, 128 / inner.threads));
  }

  // One warp to a block, each on a strip of its own.
  void sweep() {
    const int last = profile_.outer.front();
    Axis& columns = axis(last);
    Axis& rows = axis(last - 1);
    split_.vector_axis = last;
    columns.lanes = std::clamp(16 / profile_.widest(last), 1, 4);
    columns.threads = warp;
    columns.lead_in = static_cast<int>(round_up(columns.lead_in, columns.lanes));
    columns.lead_out = static_cast<int>(round_up(columns.lead_out, columns.lanes));
    const std::int64_t strips =
        profile_.rows / rows.extent.literal / (columns.tile() - columns.lead_in - columns.lead_out);
    const std::int64_t bands = std::max<std::int64_t>(
        1, tune("sweep_blocks", 32) * target_.multiprocessors / std::max<std::int64_t>(1, strips));
    loop_over(rows, std::clamp<std::int64_t>(ceil_div(rows.extent.literal, bands), 32, 256));
    split_.resident_blocks = tune("sweep_resident", profile_.delayed_bytes * columns.lanes <= 18 * 16 ? 16 : 0);
  }

  const Profile& profile_;
  const jit::Target& target_;
  Split split_;
};

}  // namespace

Split split_for_gpu(const Profile& profile, const jit::Target& target) { return GpuSplit(profile, target).choose(); }

bool stays_in_block(const Frame& frame, const jit::Target& target) {
  constexpr std::int64_t block_elements = std::int64_t{resident_elements} * wide_block;
  if (frame.length() <= resident_elements || frame.rows() * frame.length() <= block_elements) return true;
  if (!frame.runs.back().folded) return frame.rows() >= (target.is_gpu() ? 256 * target.multiprocessors : 4096);
  if (frame.length() <= block_elements) return true;
  if (!target.is_gpu()) return frame.rows() >= 16;
  return frame.rows() * (has_clusters(target) ? cluster_blocks : 1) >= std::max(16, 2 * target.multiprocessors);
}

bool suits_sweep(const Dims& shape, const jit::Target& target) {
  const int rank = shape.size();
  return target.is_gpu() && rank >= 2 && shape[rank - 2] >= 32 && shape[rank - 1] >= 64 &&
         element_count(shape) >= std::int64_t{16384} * target.multiprocessors;
}

}  // namespace fusemat::plan
