#pragma once

// A key is four words (device kind, device index, narrow index limit, whether it may be cut) and then, for each value:
//   header, extents..., operand positions..., attribute words...
// Attribute words, by operation:
//   Data, if foreign              alignment, strides...
//   Const                         word
//   View, Paste, extensions       for each pick: axis, step, start, word, alignment
//   Reduce, Scan, Gather, Scatter axes, fold, operation
//   Call                          function
//   Routine                       routine, options...
//   Result                        number

#include <cstdint>

namespace fusemat::plan::header {

// The low bytes hold these fields.
inline constexpr int op = 0, type = 8, rank = 16, operand_count = 24;

// What a value is.
inline constexpr std::int64_t fused = 1LL << 32, fast = 1LL << 33, inner = 1LL << 34, writes = 1LL << 35,
                              through = 1LL << 36, zero = 1LL << 37, foreign = 1LL << 38;

// What becomes of it.
inline constexpr std::int64_t wanted = 1LL << 40, kept = 1LL << 41, dying = 1LL << 42, assigned = 1LL << 43;

}  // namespace fusemat::plan::header
