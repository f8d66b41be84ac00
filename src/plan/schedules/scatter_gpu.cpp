#include "plan/schedules/scatter_gpu.hpp"

#include "/tmp/knob.hpp"
#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace fusemat::plan {
namespace {

/// The most digits of a number in fixed point, which one thread makes from one load.
constexpr std::int64_t most_digits = 4;
/// Of a kernel that does little but find its places and make those digits.
constexpr int light_weight = 40;
/// The columns that make a sector.
constexpr int narrowest_strip = 8;
/// For each place. With fewer, the updates of a row are quick enough as they are, as they are neighbours.
constexpr std::int64_t values_for_strips = 256;
/// Of a long row, for one warp.
constexpr std::int64_t row_share = 1024;

/// For rows that go to few places, each block keeps some columns of them all.
jit::Tally strip_tally(const GpuSplit& gpu, const Instruction& store) {
  const Profile& profile = gpu.profile;
  const std::int64_t row = profile.extent(gpu.split.vector_axis);
  const std::int64_t places = profile.array_size(store);
  const auto keeps_columns = [&](const Index::Term& term) {
    const Instruction& place = profile.instructions()[term.value];
    return place.code == Code::Coord && place.axis == gpu.split.vector_axis ? true : term.stride.literal % row == 0;
  };
  const std::int64_t room = std::min(KNOB("K_ROOM", 64) << 10, gpu.target.tile_bytes()) / std::max(4, size_of(store.type));
  const auto width = static_cast<int>(std::bit_floor<std::uint64_t>(std::min<std::int64_t>(room * row / places, power_of_two(row, KNOB("K_SW", warp)))));
  const bool is_whole = store.index.offset.is(0) && std::ranges::all_of(store.index.terms, keeps_columns);
  if (!is_whole || size_of(store.type) < 4 || width < narrowest_strip || profile.rows < values_for_strips * places || !KNOB("K_STRIP", 1)) return {};
  return {.slots = static_cast<int>(places / row) * width, .row = static_cast<int>(row), .width = width};
}

jit::Tally choose_tally(const GpuSplit& gpu, const Instruction& store, bool moves_rows) {
  const Profile& profile = gpu.profile;
  const bool is_exact =
      is_among(store.fold, Fold::Min, Fold::Max) || (store.fold == Fold::Sum && !is_inexact(store.type));
  if (!is_exact || profile.rows < tuning::fewest_tallied) return {};
  const std::int64_t places = profile.array_size(store);
  const int room = tuning::tally_bytes / std::max(4, size_of(store.type));
  if (places <= room) {
    const int slots = power_of_two(std::max<std::int64_t>(places, room / warp), room);
    return {.slots = slots, .copies = std::min(warp, room / slots)};
  }
  if (places > std::numeric_limits<std::int32_t>::max()) return {};
  if (moves_rows) return strip_tally(gpu, store);
  return {.slots = tuning::tagged_slots,
          .tagged = true,
          .looks_first = store.fold != Fold::Sum && profile.rows >= tuning::values_worth_a_look * places};
}

/// Leaves the axes that threads may share, neighbours first.
std::vector<int> keep_some_in_thread(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  std::vector<int> shared;
  bool has_digits = false;
  for (const int index : profile.outer) {
    const bool is_loaded = std::ranges::any_of(profile.instructions(), [&](const Instruction& load) {
      return load.code == Code::Load && (load.varies & jit::axis_bits(index)) != 0;
    });
    if (gpu.axis(index).in_order) {
      loop_over(gpu.axis(index), profile.extent(index));
    } else if (!is_loaded && !has_digits && profile.extent(index) <= most_digits) {
      has_digits = true;
      gpu.keep_in_thread(index);
    } else {
      shared.push_back(index);
    }
  }
  std::ranges::stable_partition(shared, [&](int index) { return index == profile.fastest; });
  return shared;
}

/// A tally is cleared and passed on once for each block, so there are only as many as run together.
void loop_for_tally(GpuSplit& gpu, const Instruction& store, const std::vector<int>& shared) {
  const int longest = std::ranges::max(shared, {}, [&](int index) {
    return gpu.split.tally.width > 0 && index == gpu.split.vector_axis ? 0 : gpu.tiles(index);
  });
  // With three a histogram takes 121 us, against 144 with two. They leave a thread too few registers for more work.
  gpu.split.resident_blocks = gpu.is_heavy() ? 1 : (gpu.profile.weight > light_weight ? 2 : 3);
  std::int64_t blocks = std::int64_t{gpu.split.resident_blocks} * gpu.target.multiprocessors;
  if (int k = KNOB("K_SB", 0); k && gpu.split.tally.width) blocks = (gpu.split.resident_blocks = k) * 132;
  if (!gpu.split.tally.tagged && gpu.split.tally.width == 0)
    blocks = std::min(blocks, gpu.profile.rows / (tuning::tallied_for_each_place * gpu.profile.array_size(store)));
  for (const int index : shared) blocks /= index == longest ? 1 : gpu.tiles(index);
  loop_over(gpu.axis(longest), ceil_div(gpu.profile.extent(longest), std::max<std::int64_t>(blocks, 1)));
}

}  // namespace

void split_scatter(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  const Instruction& store = profile.instructions().back();
  const std::vector<int> shared = keep_some_in_thread(gpu);
  if (shared.empty()) return;
  const int fastest = gpu.split.vector_axis = shared.front();
  // An atomic update moves one element, so along a row it is threads that should be neighbours.
  const bool moves_rows = profile.is_contiguous(store, fastest);
  gpu.split.tally = choose_tally(gpu, store, moves_rows);
  const bool tallies = gpu.split.tally.slots > 0;
  Axis& along = gpu.axis(fastest);
  if (gpu.split.tally.width > 0) {
    const std::vector others(shared.begin() + 1, shared.end());
    along.threads = gpu.split.tally.width;
    gpu.axis(others.back()).repeat = gpu.is_heavy() ? 1 : KNOB("K_SR", 8);
    gpu.deal_threads(wide_block / along.threads, others);
    return loop_for_tally(gpu, store, shared);
  }
  // A thread's updates may wait for each other, so few values get a thread each.
  if (!moves_rows && (tallies || gpu.has_rows(2048))) along.lanes = std::min(4, gpu.lanes_for(fastest));
  int threads = tallies ? wide_block : block_threads;
  if (!gpu.is_heavy() && (tallies || moves_rows)) {
    const int repeat = (tallies ? 4 : 8) / along.lanes;
    const bool fills_warps = shared.size() == 1 || gpu.tiles(fastest) >= std::int64_t{repeat} * warp;
    gpu.axis(fills_warps ? fastest : shared.back()).repeat = repeat;
    // A warp for each of many rows, so that few threads and blocks find out only that theirs are left out.
    const std::int64_t rows = profile.rows / profile.extent(fastest);
    if (fills_warps && !tallies && shared.size() > 1 && rows >= tuning::enough_scattered_rows(gpu.target)) {
      along.threads = warp;
      threads = wide_block / warp;
      loop_over(along, row_share);
    }
  }
  gpu.deal_threads(threads, shared);
  if (tallies) loop_for_tally(gpu, store, shared);
}

}  // namespace fusemat::plan
