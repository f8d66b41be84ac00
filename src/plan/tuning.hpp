#pragma once

// The thresholds at which the planner decides one way or another. None is needed for a right result, and none may
// depend on a timing or on what is cached. Times are an H100's. How one kind of kernel deals its work out to threads
// is tuned in its own file in schedules/.

#include <cstdint>

#include "graph/window.hpp"

namespace fusemat::plan::tuning {

// Blocks of a GPU.

inline constexpr int warp = 32;
inline constexpr int block_threads = 256;
inline constexpr int wide_block = 512;
/// Of a row of floats, in one thread's registers.
inline constexpr int resident_elements = 32;
/// What one block can hold, and so fold without the help of others.
inline constexpr std::int64_t block_elements = std::int64_t{resident_elements} * wide_block;

// Products.

/// A batch of matrices with no side longer than this would waste BLAS's tiles.
inline constexpr std::int64_t tiny_product = 8;
/// The terms that BLAS may add up in one go: enough for the results of the pieces to be a small part of the operands.
constexpr std::int64_t product_piece(std::int64_t shorter_side) { return 8192 * ((shorter_side + 511) / 512); }
/// Any fewer gain too little accuracy for the extra kernel.
inline constexpr std::int64_t fewest_product_pieces = 4;

// Scans.

/// Chunks are read twice, which does not pay for a line of only so many.
inline constexpr std::int64_t fewest_chunks = 8;
/// A block takes each row, and so many fill a device.
inline constexpr std::int64_t enough_scanned_rows = 1024;
/// Otherwise it takes so much of a row, which it holds in registers.
inline constexpr std::int64_t row_chunk = 4096;
/// A thread takes each chunk of a column, and so many fill a device.
inline constexpr std::int64_t column_chunks = 1 << 18;
/// The totals of any shorter chunks would be a large part of the work.
inline constexpr std::int64_t shortest_column_chunk = 64;

// Totals. A kernel whose last block combines the parts takes 3.2 us, which is most of a small iterative solver's time.

/// As many as a thread adds up unrolled.
inline constexpr std::int64_t total_parts = 32;
/// So few blocks would be slow for more.
inline constexpr std::int64_t longest_total_in_parts = 1 << 18;

// Writes. One that is fused costs every element of the array a select and the arithmetic of the patch.

/// The six faces of a box, and two more.
inline constexpr int most_fused_writes = 8;
/// A load and a few cheap operations.
inline constexpr int fused_patch_cost = 7;

}  // namespace fusemat::plan::tuning
