#pragma once

// The thresholds at which the planner decides one way or another. None may depend on a timing or on what is cached,
// as some change the order of a sum. Costs are those of `cost_of`. Times are an H100's. How one kind of kernel deals
// its work out to threads is tuned in its own file in schedules/.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/rounding.hpp"
#include "graph/window.hpp"
#include "jit/target.hpp"

namespace fusemat::plan::tuning {

// Blocks of a GPU.

inline constexpr int warp = 32;
inline constexpr int block_threads = 256;
inline constexpr int wide_block = 512;
/// Of a row of floats, in one thread's registers.
inline constexpr int resident_elements = 32;
/// What one block can hold, and so fold without the help of others.
inline constexpr std::int64_t block_elements = std::int64_t{resident_elements} * wide_block;

/// So many turns of a loop add up without compensation, and lose no more than the tree that follows.
constexpr std::int64_t plain_turns(const jit::Target& target) { return target.is_gpu() ? 32 : 16; }

// Cores of a CPU.

/// One vector of floats. Any shorter a row leaves lanes idle.
inline constexpr int vector_lanes = 16;
/// The most lanes that stay in registers. With more, the loop over them is a real one.
inline constexpr int wide_lanes = 64;
/// A piece of work that is long against the time to hand it out, and stays in cache.
inline constexpr std::int64_t core_elements = 1 << 15;
/// Twice what waking a core costs.
inline constexpr double core_work = 1 << 19;
/// Storing a value and loading it again beats computing so much: a division.
inline constexpr int worth_parking = 8;

// The size of a kernel.

/// The weight of the values in one level. Any one window fits.
inline constexpr int level_capacity = 3 * detail::Window::weight_budget / 2;
/// About the milliseconds that an operation adds to a compile, apart from its arithmetic.
constexpr int compile_time(detail::Op op, int accesses, const jit::Target& target) {
  if (op == detail::Op::Order) return 200;
  if (op == detail::Op::Loop) return 150;
  if (op == detail::Op::Scan) return target.is_gpu() ? 45 : 200;
  return (op == detail::Op::Reduce ? (target.is_gpu() ? 40 : 65) : 0) + (op == detail::Op::Paste ? 6 : 0) +
         accesses * (is_extension(op) ? 20 : 10);
}
/// The most of those in one kernel, which ends with the statement in which it reaches half.
inline constexpr int longest_compile = 800;
/// Lowering recurses along a chain of operands.
inline constexpr int deepest = 400;
/// Of indices, one after another. NVRTC takes 0.7 s for a hundred, and a minute for some chains of a thousand.
inline constexpr int most_divisions = 64;
/// The longest axis that is unrolled inside a thread.
inline constexpr std::int64_t unrolled_length = 32;
/// Unrolling a kernel that costs more for each element only takes compile time and instruction cache.
inline constexpr int heavy_weight = 512;
/// NVRTC takes about a second for so many instructions, and minutes for eight times as many.
inline constexpr double most_unrolled_code = 8192;

// Computing again against storing. An H100 runs about 40 instructions in the time that one float takes to read.

inline constexpr std::int64_t load_cost = row(detail::Op::Data).cost;
inline constexpr std::int64_t cheap_cost = 32;
/// Storing a value and loading it again moves twice its bytes, and a few thousand do not show.
constexpr std::int64_t cheap_reads(std::int64_t bytes) { return bytes / 2 * 3 + 4096; }
/// For all the indices at which a value is read.
inline constexpr std::int64_t remap_cost = 64;
/// Costly values that are read at other indices, one inside another. Each may double the code of those inside it.
inline constexpr int most_remaps = 2;
/// Of their bytes, the most that kernels may still move if they compute a value that they could load.
inline constexpr double gain_worth_computing_again = 0.95;
/// So much work in all takes less time than another launch.
inline constexpr std::int64_t launch_cost = 1 << 22;

// Folds.

/// Each phase over a long row repeats the work of those before it.
inline constexpr int most_phases = 6;
/// Each element of so short a row may fold all of it for itself.
inline constexpr std::int64_t repeated_row = 4;
/// So may each of a longer one, if that reads so many times less than it would store.
inline constexpr std::int64_t repeated_row_saving = 8;
/// A block holds whole rows of up to this length while it folds their columns, and so can fold the rows too.
inline constexpr std::int64_t longest_crossed_row = 4096;
/// Fewer elements stay in the cache for a second kernel.
inline constexpr std::int64_t fewest_crossed_elements = 1 << 16;
/// So many columns fill a device with a thread, or a lane, for each.
constexpr std::int64_t enough_whole_columns(const jit::Target& target) {
  return target.is_gpu() ? 256 * target.multiprocessors : 4096;
}
/// So many long rows fill it with a cluster, or a core, for each.
constexpr std::int64_t enough_whole_rows(const jit::Target& target) {
  return target.is_gpu() ? ceil_div(std::max(16, 2 * target.multiprocessors), target.cluster_blocks) : 16;
}

// Loops with a body.

/// Small blocks end soon after their slowest line, and spread few lines over all multiprocessors.
inline constexpr int loop_threads = 128;
/// With less work for each element, a loop is bound by memory like a map.
inline constexpr double short_loop = 256;
/// Against so much work, counting the turns does not show.
inline constexpr int unrolled_turns = 256;
/// The most work in the turns for which a thread loads at once.
inline constexpr int unrolled_walk = 2048;
/// A thread takes a line of the cache from each of its own.
inline constexpr int line_bytes = 128;
/// Of all its lines, in one thread's registers.
inline constexpr int held_line_bytes = 384;

// Small matrices.

/// With a right-hand side as large, a matrix of floats takes half the registers of a thread.
inline constexpr std::int64_t small_side = 8;
/// Of their instructions, a compiler gets through so many.
inline constexpr int unrolled_each_millisecond = 6;

// Slices.

/// A slice that trims no more off an axis is a stencil's shift. There are few of those, so each may have its own plan.
inline constexpr std::int64_t longest_trim = 16;
/// So may what lies this near the end of a stencil's result, which is a wall or what it is made from, and so short a
/// roll.
inline constexpr std::int64_t wall_depth = 4;
/// A stencil moves along axes of at least this length. Shorter ones hold channels, or a batch.
inline constexpr std::int64_t long_axis = 32;
/// The rows of a matrix are channels only if they are so few, as loops often run over rows.
inline constexpr std::int64_t line_channels = 8;
/// A channel of so many elements is worth a plan of its own.
inline constexpr std::int64_t channel_elements = 1024;
/// Wide accesses to a slice of so many elements are worth a plan for each alignment of its start.
inline constexpr std::int64_t aligned_slice = 4096;

// Sweeps.

/// A smaller grid has too few strips to walk down, and is cut into tiles instead.
constexpr std::int64_t walked_points(const jit::Target& target) {
  return target.is_gpu() ? std::int64_t{16384} * target.multiprocessors : 0;
}
/// A smaller one stays in the CPU's cache from one kernel to the next.
constexpr std::int64_t fewest_swept_bytes(const jit::Target& target) { return target.is_gpu() ? 0 : 1 << 20; }
/// Of stencils, one after another.
inline constexpr int most_stages = 15;
/// Writes to one grid, one upon another.
inline constexpr int most_walls = 16;
/// A sweep stores a box that is so many times smaller than its grid on its own. For a larger one it stores the grid.
inline constexpr std::int64_t probe_share = 16;
/// The most neighbouring points of a row that a thread takes.
inline constexpr int swept_lanes = 4;
/// Both together, along one axis. The narrowest strip has 32 columns.
inline constexpr std::int64_t swept_margins = 30;
/// In milliseconds.
constexpr double longest_sweep_compile(const jit::Target& target) { return target.is_gpu() ? 600 : 900; }
/// How many times faster a plan has to be, if its sweeps take so many milliseconds to compile. A loop has plans for its
/// start, its middle and its end, and should spend no more than two seconds on them all.
inline double gain_to_pay_for(double compile_time) { return std::sqrt(std::max(1.0, compile_time / 600)); }
/// Of elements, while a sweep is lowered. Any that needs more computes its values over and over.
inline constexpr int most_swept_requests = 20'000;
/// Of the estimate, that one more stage has to leave.
inline constexpr double gain_worth_compiling = 0.97;

// Estimates of time.

/// With this a step of Life goes to a sweep, which takes half the time, and one of periodic heat stays a map.
constexpr std::int64_t awkward_shift_cost(const jit::Target& target) { return target.is_gpu() ? 5 : 2; }
constexpr double launch_microseconds(const jit::Target& target) { return target.is_gpu() ? 2 : 0.5; }
/// For work as in `cost_of`. The CPU's figures are those of one core with AVX2.
constexpr double microseconds_to_compute(double work, const jit::Target& target) {
  return work / (target.is_gpu() ? 192'000 : 40'000) / target.multiprocessors;
}
constexpr double microseconds_to_move(double bytes, const jit::Target& target) {
  return bytes / (target.is_gpu() ? 21'500 : 15'000) / target.multiprocessors;
}

// Turns that run together.

/// No plan is cut up to save so little.
inline constexpr std::int64_t negligible_scratch = 8 << 20;
/// What the turns of a loop may take together, if so much outlives them. Any one may need two large temporaries.
constexpr std::int64_t allowed_memory(std::int64_t lasting, std::int64_t largest_temporary) {
  return lasting + std::max(lasting, 2 * largest_temporary) + (30 << 20);
}
/// The bytes that turns may move together, if each would move so many alone. Short ones gain by any saving in launches.
constexpr std::int64_t allowed_traffic(std::int64_t turns, std::int64_t each) {
  return turns * std::max<std::int64_t>(each + each / 16, 1 << 20);
}
/// In milliseconds. A loop should spend no more than two seconds beyond what one turn would, nor one on any kernel.
inline constexpr double extra_compiles_of_loop = 2000;
inline constexpr double extra_compiles_of_plan = 1900;  ///< if it is the whole loop
inline constexpr double longest_compile_of_turns = 950;
/// A long loop has plans for its start, its middle and its end, and now and then another.
inline constexpr double plans_of_loop = 3.5;

// Replay.

/// With so many a graph saves about 8 us, if few of their arguments change.
inline constexpr std::int64_t fewest_replayed_tasks = 4;
/// About 10 us of memory traffic, against which a launch no longer shows.
inline constexpr std::int64_t short_task_bytes = 32 << 20;
/// State no larger than this stays among the temporaries, whose addresses need no update from run to run.
inline constexpr std::int64_t scratch_state_bytes = 1 << 20;
/// A larger temporary may still lie where an input or a result does, as its launches hide their updates.
inline constexpr std::int64_t shared_slot_bytes = 8 << 20;

// Products.

/// A batch of matrices with no side longer than this would waste BLAS's tiles.
inline constexpr std::int64_t tiny_product = 8;
/// So would a tall product of such short rows: 2^22 rows of 8 take 91 us as a sum on an H100, and of 9 take 249 in
/// BLAS.
inline constexpr std::int64_t thin_product_rows = 1024;
/// Batches that no one stride goes through take several calls of BLAS. Each costs about as much as copying this.
constexpr std::int64_t product_call_bytes(bool on_gpu) { return on_gpu ? 4 << 20 : 64 << 10; }
/// A broadcast batch is never copied to save so few calls, as the copy could be many times the operand's size.
inline constexpr std::int64_t few_product_calls = 16;
/// Tensor cores reach their speed only on rows that are multiples of 16 bytes. Padding pays if no side is shorter:
/// on an H100, 18 us against 34 at 1538 x 769 x 769, and 314 against 930 at 16382 x 1023 x 4095.
inline constexpr std::int64_t padded_product = 768;
/// The terms that BLAS may add up in one go: enough for the results of the pieces to be a small part of the operands.
constexpr std::int64_t product_piece(std::int64_t shorter_side) { return 8192 * ((shorter_side + 511) / 512); }
/// Any fewer gain too little accuracy for the extra kernel.
inline constexpr std::int64_t fewest_product_pieces = 4;

/// A map takes a library's result of so many bytes from its end, which is all that is still in the cache.
inline constexpr std::int64_t outlasts_cache = 32 << 20;
/// Whether a product is so short that a thread may compute each element from memory, as it would any formula.
constexpr bool is_slight_product(std::int64_t shorter_side, std::int64_t depth) {
  return (depth <= unrolled_length && shorter_side <= 4) || std::max(shorter_side, depth) <= tiny_product;
}

// Tiles.

/// Of a product, and of a fold that follows it in the same kernel.
inline constexpr std::int64_t shortest_side = 16;
constexpr bool are_sides_of_tiles(std::int64_t shorter, std::int64_t longer) {
  return shorter > 1 && longer > tiny_product;
}
/// So many terms may be added one after another where `sum` is asked for. The CPU stages no longer a depth at once.
inline constexpr std::int64_t longest_sequential_sum = 1024;
/// Whether so many results, each of so many terms, are work enough, and can fill a device with no help from the depth.
constexpr bool is_worth_tiles(std::int64_t results, std::int64_t depth, const jit::Target& target) {
  if (results < 256 || results < (1 << 15) / depth) return false;
  return target.is_gpu() ? results >= std::min<std::int64_t>(4 * depth, std::int64_t{512} * target.multiprocessors)
                         : depth <= longest_sequential_sum;
}
/// With both sides so long, a large 16-bit operand is staged often enough to pay for a copy with aligned rows.
inline constexpr std::int64_t realigned_side = 512;
inline constexpr std::int64_t fewest_realigned_bytes = 128 << 10;
/// A sum of so many shifted slices, of so many elements, is a filter. With fewer it may be one stencil of a sweep.
inline constexpr int fewest_taps = 32;
inline constexpr std::int64_t fewest_filtered = 4096;
/// Fewer terms come from the cache quickly enough.
inline constexpr std::int64_t shortest_tiled_depth = 8;
inline constexpr int most_tiled_operands = 6;
/// Of the products, or the places in one, that a kernel has sums for.
inline constexpr int most_tiled_products = 2;
/// A fold that feeds back computes a longer side again in each phase, as separate kernels do with more blocks.
inline constexpr std::int64_t longest_held_side = 128;
/// A user that takes one element in so many, or fewer, computes those again without tiles, and so many times as slowly.
inline constexpr std::int64_t sampled_share = 32;
inline constexpr double cost_of_sampling = 16;
inline constexpr std::int64_t usual_term_cost = 2;
/// A larger product is not stored only to save time, if computing it again takes less than twice as long.
inline constexpr double huge_product_bytes = 1 << 30;
/// `work` is that for one element in one of the `passes`.
constexpr bool prefers_repeating(double passes, double work, std::int64_t bytes, detail::DType type) {
  constexpr double work_for_byte = 10;
  return (passes - 1) * work <= (1 + passes) * size_of(type) * work_for_byte ||
         (static_cast<double>(bytes) > huge_product_bytes && passes <= 2);
}

/// Of one term of a product, as in `cost_of`.
struct TermCosts {
  double in_tiles, in_library;
};
constexpr TermCosts costs_of_term(detail::DType type, bool is_fast, const jit::Target& target) {
  const double parts = is_complex(type) ? 4 : 1;
  const double words = size_of(type) / (is_complex(type) ? 8.0 : 4.0);
  if (!target.is_gpu()) return {0.85 * parts * parts * std::max(words, 1.0), 0.65 * parts * std::max(words, 1.0)};
  if (is_half(type) && target.has_matrix_units()) return {0.17, 0.075};
  return {(words > 1 ? 2.8 : 1.25) * parts * parts, (is_fast && words <= 1 ? 0.15 : 1) * parts};
}
/// Of computing an element of an operand on its way into each of the tiles along the other side.
constexpr double cost_of_staging(std::int64_t other_side) { return 8 * static_cast<double>(ceil_div(other_side, 64)); }
/// How many times longer than a copy the library takes to move the elements of a product with so short a side.
constexpr double slowness_of_library(std::int64_t shorter_side, const jit::Target& target) {
  return target.is_gpu() && shorter_side < 32 ? 1.7 : 1;
}
/// The CPU neither computes while it stores a temporary, nor finds a large one in its cache.
constexpr double microseconds_for_temporary(double bytes, const jit::Target& target) {
  return target.is_gpu() || bytes < (16 << 20) ? 0 : microseconds_to_move(3 * bytes, target);
}
/// How many times longer tiles take for their idle parts, and for the multiprocessors that they leave idle.
constexpr double waste_of_tiles(std::int64_t rows, std::int64_t columns, std::int64_t results,
                                const jit::Target& target) {
  const auto padding = [](std::int64_t side) {
    return static_cast<double>(round_up(side, side < 32 ? 8 : 32)) / static_cast<double>(side);
  };
  const double filling = (target.is_gpu() ? 8192.0 : 1024.0) * target.multiprocessors / static_cast<double>(results);
  return padding(rows) * padding(columns) * (1 + filling);
}
/// Into how many pieces a depth is cut, for so few results to fill a GPU. Their sums stay small beside the operands.
constexpr std::int64_t pieces_of_depth(std::int64_t results, std::int64_t depth, std::int64_t shorter_side,
                                       const jit::Target& target) {
  std::int64_t pieces = 1;
  while (target.is_gpu() && results * pieces < std::int64_t{16384} * target.multiprocessors &&
         depth % (32 * pieces) == 0 && depth / pieces >= std::max<std::int64_t>(512, 16 * shorter_side))
    pieces *= 2;
  return pieces;
}
/// Tiles have to be compiled, so they must gain clearly. The library would store so many bytes more.
constexpr bool prefers_tiles(double in_tiles, double in_library, double extra_bytes, const jit::Target& target) {
  if (extra_bytes > huge_product_bytes) return in_tiles < 2 * in_library;
  return in_tiles < 0.9 * in_library - 2 * launch_microseconds(target);
}

// Scans.

/// Chunks are read twice, which does not pay for a line of only so many.
inline constexpr std::int64_t fewest_chunks = 8;
/// A block takes each row, and so many fill a device.
inline constexpr std::int64_t enough_scanned_rows = 1024;
/// Otherwise a row is cut into chunks of so many elements.
inline constexpr std::int64_t row_chunk = 4096;
/// In one pass on a GPU, each thread holds so many bytes in registers while it waits for the blocks before it.
inline constexpr int linked_bytes = 128;
/// Or so many of interleaved lines, in groups of four points. With 96, points of three floats take up to a fifth
/// longer.
inline constexpr int linked_bytes_of_points = 144;
/// Four points of any more lines would not fit those.
inline constexpr std::int64_t most_linked_lines = 8;
/// Of a block that packs. Three blocks of 384 are 2% quicker, but spill once the mask has an array of its own.
inline constexpr int packing_threads = 512;
/// A thread takes each chunk of a column, and so many fill a device.
inline constexpr std::int64_t column_chunks = 1 << 18;
/// The totals of any shorter chunks would be a large part of the work.
inline constexpr std::int64_t shortest_column_chunk = 64;

// Sorting and selection.

/// What the keys of a row may take, if a sort is to fuse. They pass between warps through shared memory.
inline constexpr std::int64_t sorted_row_bytes = 32 << 10;
/// Longer columns are sorted into rows, and a second kernel transposes those, if so many elements make up for its
/// launch.
inline constexpr std::int64_t longest_sorted_column = 128;
inline constexpr std::int64_t fewest_transposed_for_sort = 1 << 18;
/// On the CPU each lane takes a row, and only a short one fuses.
inline constexpr std::int64_t fewest_sorted_rows = 8;

// Scatters.

/// Of shared memory for a block's tally. A kernel may declare 48 KiB.
inline constexpr int tally_bytes = 32 << 10;
/// Of a tally for more places than fit. With a Zipf law over 2^20 places, 256 take twice as long as 1,024.
inline constexpr int tagged_slots = 2048;
/// With so many for each place, most change no minimum or maximum, and a load costs less than an atomic update.
inline constexpr std::int64_t values_worth_a_look = 4;
/// Fewer values than this take no longer than a launch, even if all go to one place.
inline constexpr std::int64_t fewest_tallied = 4096;
/// Each place costs a block one more atomic update, so it should take so many values for each.
inline constexpr std::int64_t tallied_for_each_place = 4;
/// Loading an index and a value, checking the one and converting the other.
inline constexpr int scalar_scatter_weight = 12;
/// So many rows fill a device with a warp for each.
constexpr std::int64_t enough_scattered_rows(const jit::Target& target) {
  return std::int64_t{32} * target.multiprocessors;
}
/// Rows of so many elements are worth listing for each place.
inline constexpr std::int64_t listed_row = 16;
/// With more rows for each place, most lists would overflow.
inline constexpr std::int64_t listed_for_each_place = 4;
/// With at least so many for each place, they are sorted and added up so many at a time, if the elements make up for
/// the launches of a sort.
inline constexpr std::int64_t bundled_rows = 2 * unrolled_length;
inline constexpr std::int64_t fewest_bundled = 1 << 24;

// Totals. A kernel whose last block combines the parts takes 3.2 us, which is most of a small iterative solver's time.

/// As many as a thread adds up unrolled.
inline constexpr std::int64_t total_parts = 32;
/// So few blocks would be slow for more.
inline constexpr std::int64_t longest_total_in_parts = 1 << 18;

// Joins.

/// A row of up to so many elements gets a kernel of its own, which knows the place of each.
inline constexpr std::int64_t short_row = 16;
/// Every element of a fused join tests each of its parts.
inline constexpr std::int64_t most_fused_parts = 16;
/// Of each row. Shorter pieces are written about so many times as slowly.
inline constexpr std::int64_t narrow_part_bytes = 32;
inline constexpr int narrow_part_cost = 3;
/// What a thread stores in one piece. With 48 bytes a copy takes a third longer.
inline constexpr int run_bytes = 32;
/// A smaller join takes no longer than its launch, and has more to gain from sharing that.
inline constexpr std::int64_t smallest_woven_bytes = 1 << 20;
/// Whether those tests take less time than the launches would that write so many parts to their places.
constexpr bool gains_by_fusing_parts(std::int64_t parts, std::int64_t elements, int element_bytes,
                                     const jit::Target& target) {
  constexpr std::int64_t cost_of_test = 6;
  const auto size = static_cast<double>(elements);
  return microseconds_to_compute(size * static_cast<double>(cost_of_test * parts), target) <=
         microseconds_to_move(size * element_bytes, target) + static_cast<double>(parts) * launch_microseconds(target);
}

// Writes. One that is fused costs every element of the array a select and the arithmetic of the patch.

/// The six faces of a box, and two more.
inline constexpr int most_fused_writes = 8;
/// A load and a few cheap operations.
inline constexpr int fused_patch_cost = 7;

}  // namespace fusemat::plan::tuning
