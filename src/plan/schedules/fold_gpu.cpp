// A row in a thread, a warp, a block, a cluster or the whole grid.

#include <numeric>

#include "devices/backend.hpp"
#include "plan/schedules/fold.hpp"
#include "plan/schedules/gpu_split.hpp"

namespace fusemat::plan {
namespace {

class FoldSplit {
 public:
  explicit FoldSplit(GpuSplit& gpu)
      : gpu_(gpu), profile_(gpu.profile), inner_(gpu.axis(profile_.inner)), length_(inner_.extent.literal) {}

  /// The inner axis is the contiguous one.
  void rows() {
    inner_.lanes = gpu_.lanes_for(profile_.inner);
    const bool fills_device = gpu_.has_rows(4);
    const bool may_cluster = profile_.feeds_back && !profile_.scans && cluster_blocks() > 1;
    // The elements that a thread can hold, and that it does best with. Few rows take more threads, to finish sooner.
    const int limit = gpu_.is_heavy() ? inner_.lanes : resident_elements;
    const std::int64_t most = std::clamp(2 * resident_elements / profile_.row_words, inner_.lanes, limit);
    const std::int64_t usual = std::min<std::int64_t>(most, fills_device ? 16 : 4);
    const std::int64_t most_in_cluster = most * (profile_.row_words == 1 && is_light() && gpu_.unrolls ? 2 : 1);

    if (length_ <= usual * warp && !profile_.outer.empty()) {
      short_rows();
    } else if (length_ <= most * (profile_.feeds_back || !fills_device ? wide_block : block_threads / 2)) {
      const int threads = power_of_two(ceil_div(length_, usual), wide_block);
      hold(length_, std::max(threads, profile_.outer.empty() ? block_threads : warp));
    } else if (may_cluster && length_ <= most_in_cluster * wide_block * cluster_blocks()) {
      return rows_in_clusters(most_in_cluster);
    } else {
      return long_rows(may_cluster);
    }
    gpu_.deal_threads(std::max(1, block_threads / inner_.threads));
  }

  /// An outer axis is the contiguous one.
  void columns() {
    Axis& across = gpu_.axis(profile_.fastest);
    const bool fills_device = gpu_.has_rows(4096);
    across.lanes = profile_.scans && !fills_device ? 1 : gpu_.lanes_for(profile_.fastest);
    if (length_ <= 8) {
      gpu_.keep_in_thread(profile_.inner);
      return gpu_.deal_threads(block_threads);
    }
    const int narrowness = across.lanes == 1 ? 2 : 1;  // narrow accesses need twice as many in flight
    if (!gpu_.is_heavy()) inner_.repeat = 4 * narrowness;
    int threads = block_threads;
    if (!profile_.scans && !fills_device) {
      threads *= narrowness;
      across.threads = power_of_two(gpu_.tiles(profile_.fastest), warp * narrowness);
      inner_.threads = power_of_two(gpu_.tiles(profile_.inner), threads / across.threads);
    }
    gpu_.deal_threads(threads / across.threads / inner_.threads);
    // A mean and a deviation, with their rounding errors, come within a few registers of leaving room for one block.
    if (profile_.reductions >= 4 && profile_.reductions <= 6 && is_light())
      gpu_.split.resident_blocks = wide_block / threads;
    // With few columns one block gathers every part of every sum, so there must be few parts.
    const int few = profile_.reductions > 1 ? 2 : 4;
    spread(profile_.rows <= 256 ? few : 16);
  }

  /// Each block takes whole rows, which its threads fold together before they add them to their columns.
  void crossed() {
    const int outer = gpu_.split.vector_axis = profile_.outer.front();
    Axis& across = gpu_.axis(outer);
    across.lanes = gpu_.lanes_for(outer);
    const int packs = static_cast<int>(gpu_.tiles(outer));
    across.threads = power_of_two(ceil_div(packs * across.lanes, packs > warp ? 8 : 4), wide_block);
    across.repeat = static_cast<int>(ceil_div(packs, across.threads));
    inner_.threads = std::max(block_threads, across.threads) / across.threads;
    inner_.repeat = gpu_.is_heavy() ? 1 : std::max(1, 32 / (across.lanes * across.repeat));
    spread(2);  // one block gathers the parts of every column
  }

  /// Two short outer axes, each with operands of its own. A thread takes a rectangle, and so loads little twice.
  void small_product() {
    gpu_.split.vector_axis = profile_.inner;
    const bool is_along_rows = profile_.fastest == profile_.inner;
    for (const int index : profile_.outer) {
      const auto extent = static_cast<int>(profile_.extent(index));
      Axis& side = gpu_.axis(index);
      const int points =
          extent * profile_.extent(profile_.outer.front()) > 36 && index == profile_.outer.back() ? 4 : extent;
      side.lanes = is_along_rows ? 1 : std::gcd(points, gpu_.lanes_for(index));
      side.repeat = points / side.lanes;
    }
    inner_.lanes = is_along_rows ? gpu_.lanes_for(profile_.inner) : 1;
    inner_.repeat = std::max(1, 4 / inner_.lanes);
    inner_.threads = block_threads / 2;
    spread(profile_.rows > 16 ? 2 : 4);
  }

  /// Arithmetic is the limit, so each thread takes several rows and uses every load for all of them.
  void all_pairs() {
    const bool row_a_thread = gpu_.has_rows(2048) || length_ < 128;
    const bool has_nested = gpu_.split.axes.back().role == Axis::Role::Nested;
    gpu_.split.vector_axis = row_a_thread ? profile_.outer.front() : profile_.inner;
    if (row_a_thread) {
      inner_.repeat = 2;
    } else {
      if (!has_nested) {
        inner_.lanes = profile_.aligned_lanes(profile_.inner, 4);
        const bool has_whole_turns = inner_.lanes > 1 && length_ % 2048 == 0;  // otherwise the body is written twice
        inner_.repeat = (has_whole_turns ? 16 : 8) / inner_.lanes;
      }
      inner_.threads = power_of_two(std::max<std::int64_t>(1, gpu_.tiles(profile_.inner) / 4), 128);
    }
    if (profile_.weight <= 128) gpu_.axis(profile_.outer.front()).repeat = has_nested || row_a_thread ? 2 : 4;
    loop_over(inner_, length_);
    gpu_.deal_threads(std::max(1, 128 / inner_.threads));
  }

  /// A sort needs all of a row at once: in one thread, or in neighbours.
  void ordered_rows() {
    const bool is_contiguous = profile_.fastest == profile_.inner;
    const int widest = std::max(4, profile_.widest(profile_.inner));
    // Threads whose stores lie further apart take five times as long.
    const bool stores_together = profile_.sorts && is_contiguous && length_ * widest > 64;
    if (length_ <= tuning::unrolled_length && !stores_together) {
      run_in_thread(inner_, is_contiguous ? profile_.aligned_lanes(profile_.inner, 16 / widest) : 1);
      return gpu_.deal_threads(block_threads / 2);
    }
    gpu_.split.vector_axis = profile_.inner;
    inner_.lanes = 4;  // whether or not they load together, as lanes meet without shuffles
    std::int64_t each = gpu_.has_rows(4) ? std::max(8, 4 * resident_elements / profile_.key_bytes) : 8;
    if (stores_together) each = std::clamp<std::int64_t>(ceil_div(length_, 4), 4, each);
    hold(length_, power_of_two(ceil_div(length_, each), wide_block));
    gpu_.deal_threads(inner_.threads > warp ? 1 : block_threads / 2 / inner_.threads);
  }

  /// A block holds one chunk, and has a warp for each level of its board. While it waits, memory fetches a later chunk:
  /// cummax of 2^26 takes 214 us, against 231 without that and 225 with twice the distance.
  void linked_chunks() {
    const std::int64_t chunk = inner_.share.literal;
    const int threads = profile_.scatters ? tuning::packing_threads : block_threads;
    int lines = 1;  // of which a pack takes equally many elements
    for (const Instruction& scan : profile_.instructions()) {
      if (scan.links_blocks()) lines = std::lcm(lines, scan.width);
    }
    inner_.lanes = lines * static_cast<int>(std::gcd(points_in_pack(lines), chunk / threads / lines));
    hold(chunk, threads);
    inner_.blocks = Axis::Blocks::Grid;
    inner_.prefetched = static_cast<int>(chunk) * (gpu_.target.multiprocessors / 2);
    gpu_.split.vector_axis = profile_.inner;
    gpu_.split.resident_blocks = 1024 / threads;
  }

 private:
  [[nodiscard]] int cluster_blocks() const { return gpu_.target.cluster_blocks; }

  /// So little arithmetic that a thread needs few registers beside those for its part of the row.
  [[nodiscard]] bool is_light() const { return profile_.inner_weight <= 64; }

  /// Of a linked scan. Narrow elements go together even if they load one by one, as each pack has a total of its own.
  [[nodiscard]] int points_in_pack(int lines) const {
    if (profile_.scatters) return lines > 1 ? 1 : 4;  // a packing's flag then serves the whole pack of a row
    const int widest = profile_.widest(profile_.inner);
    if (lines > 1) return std::min(4, 16 / widest);
    return widest < 4 ? 16 / widest : profile_.aligned_lanes(profile_.inner, 16 / widest);
  }

  /// Keeps `elements` of a row in the registers of `threads`.
  void hold(std::int64_t elements, int threads) {
    inner_.threads = threads;
    inner_.repeat = static_cast<int>(ceil_div(elements, std::int64_t{threads} * inner_.lanes));
  }

  // Few threads to a row keep the shuffles few, and several rows to a thread keep enough loads in flight. The cache
  // joins up the short pieces: softmax of rows of 10 runs at the speed of a copy.
  void short_rows() {
    const int repeat = inner_.lanes == 1 ? 8 : 4;
    hold(length_, power_of_two(ceil_div(gpu_.tiles(profile_.inner), gpu_.unrolls ? repeat : 1), warp));
    const int elements = profile_.widest(profile_.inner) == 1 ? 16 : 8;
    if (!gpu_.is_heavy())
      gpu_.axis(profile_.outer.front()).repeat = std::max(1, elements / (inner_.lanes * inner_.repeat));
  }

  // Blocks that wait for each other leave memory idle, so as many must fit a multiprocessor as can without spilling.
  // Softmax of rows of 2^17 takes 211 us with two blocks of 256 threads, 216 with two of 512 and 226 with three of 128.
  void rows_in_clusters(std::int64_t most) {
    const int blocks = std::max(2, power_of_two(ceil_div(length_, most * block_threads), cluster_blocks()));
    const std::int64_t share = ceil_div(length_, blocks);
    hold(share, share <= most * block_threads ? block_threads : wide_block);
    inner_.blocks = Axis::Blocks::Cluster;
    inner_.count = {blocks};
    const int registers = inner_.repeat * inner_.lanes * profile_.row_words + (is_light() ? 24 : 48);
    gpu_.split.resident_blocks = std::clamp(65536 / (inner_.threads * registers), 1, 1024 / inner_.threads);
  }

  void long_rows(bool may_cluster) {
    const bool is_small = profile_.rows * length_ <= std::int64_t{8192} * gpu_.target.multiprocessors;
    inner_.threads = profile_.feeds_back ? wide_block : block_threads;
    if (!gpu_.is_heavy()) inner_.repeat = std::max(1, (is_small ? 2 : 16) / inner_.lanes);
    if (!may_cluster) return spread(profile_.draws ? 64 : 32);  // several waves, so that the last one matters little
    loop_over(inner_, ceil_div(length_, cluster_blocks()));
    inner_.blocks = Axis::Blocks::Cluster;
    inner_.count = {cluster_blocks()};
  }

  /// Cuts the inner axis so that each multiprocessor gets about `blocks_each`, if its results allow that.
  void spread(int blocks_each) {
    std::int64_t outer_blocks = 1;
    for (const int index : profile_.outer) outer_blocks *= gpu_.tiles(index);
    // Each outer block of a cut axis takes one of the device's counters.
    const std::int64_t wanted =
        std::min(blocks_each * gpu_.target.multiprocessors, 2 * devices::Backend::counter_count);
    const std::int64_t pieces = profile_.feeds_back ? 1 : std::max<std::int64_t>(1, wanted / outer_blocks);
    loop_over(inner_, ceil_div(length_, pieces));
    if (inner_.share.literal < length_) inner_.blocks = Axis::Blocks::Grid;
    inner_.looped = inner_.share.literal > inner_.tile();
  }

  GpuSplit& gpu_;
  const Profile& profile_;
  Axis& inner_;
  std::int64_t length_;
};

}  // namespace

void FoldSchedule::split_on_gpu(GpuSplit& gpu) {
  FoldSplit fold(gpu);
  if (gpu.profile.links) return fold.linked_chunks();
  if (gpu.profile.key_bytes > 0) return fold.ordered_rows();
  if (gpu.profile.kernel().folds_across()) return fold.crossed();
  if (gpu.profile.is_small_product() && gpu.unrolls) return fold.small_product();
  if (gpu.profile.all_pairs && gpu.unrolls && gpu.has_rows(8)) return fold.all_pairs();
  gpu.profile.fastest == gpu.profile.inner ? fold.rows() : fold.columns();
}

}  // namespace fusemat::plan
