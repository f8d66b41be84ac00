#pragma once

// A key is four words (device kind, device index, narrow index limit, whether it may be cut) and then, for each value:
//   header, extents..., operand positions..., attribute words...
// Attribute words, by operation:
//   Data, if foreign              alignment, strides...
//   Const                         word
//   View, Paste, extensions       for each pick: axis, start, step,
//                                 or `late_pick` + axis, word, step, alignment, length
//   Folds, Gather, Scatter        axes, fold, operation
//   Call                          function
//   Routine                       routine, options...
//   Result, State                 number
//   Argument                      operand, axes
//   Loop                          its first word, the length of the rest, turns, axis, backwards, its own state,
//                                 how many states, the position of the next value of each and of the condition,
//                                 and the key of the body, whose words count from that first
// A view or a paste ends with its `apart`, and a fold over late lengths with the word for each axis of its terms.

#include <cstdint>

#include "fusemat/detail/dtype.hpp"
#include "fusemat/detail/op.hpp"

namespace fusemat::plan {

/// The first word of a value.
struct Header {
  enum Flag : std::uint32_t {
    // What a value is.
    Fused = 1U << 0,
    Fast = 1U << 1,
    Inner = 1U << 2,
    Writes = 1U << 3,
    Through = 1U << 4,
    Zero = 1U << 5,
    Foreign = 1U << 6,
    LateLengths = 1U << 7,
    Spaced = 1U << 8,  ///< a late length leaves gaps between its rows, so no node can take its memory
    // What becomes of it.
    Wanted = 1U << 16,
    Kept = 1U << 17,
    Dying = 1U << 18,
    Assigned = 1U << 19,
  };

  detail::Op op;
  detail::DType type;
  std::uint8_t rank, operand_count;
  std::uint32_t flags;
};

/// Added to the axis of a pick whose start is bound at launch.
inline constexpr int late_pick = 64;

}  // namespace fusemat::plan
