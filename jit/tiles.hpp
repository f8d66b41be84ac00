#pragma once

// Where a kernel's tiles lie, for the planner, which has to fit them, and for the emitter.

#include <span>

#include "jit/kernel.hpp"

namespace fusemat::jit {

/// The staging axes of `tile`.
inline std::span<const Axis> axes_of(std::span<const Axis> axes, const Instruction& tile) {
  return axes.subspan(tile.axis, tile.axes);
}

/// The innermost looped axis that `tile` moves along, or -1. A GPU fetches it a turn ahead, into a second buffer.
inline int fetched_along(std::span<const Axis> axes, const Instruction& tile, Dialect dialect) {
  int innermost = -1;
  for (const Axis& staging : axes_of(axes, tile)) {
    for (const int followed : staging.follows) {
      if (followed >= 0 && axes[followed].looped && dialect == Dialect::Cuda) innermost = std::max(innermost, followed);
    }
  }
  return innermost;
}

/// Of one buffer, which ends on a multiple of 64 bytes.
inline std::int64_t elements_of(std::span<const Axis> axes, const Instruction& tile) {
  std::int64_t elements = 1;
  for (const Axis& staging : axes_of(axes, tile))
    elements = std::max(elements, std::int64_t{staging.span} * staging.pitch);
  const int line = 64 / size_of(tile.type);
  return (elements + line - 1) / line * line;
}

inline std::int64_t bytes_of_tiles(std::span<const Axis> axes, std::span<const Instruction> instructions,
                                   Dialect dialect) {
  std::int64_t bytes = 0;
  for (const Instruction& tile : instructions) {
    if (tile.code == Code::Tile)
      bytes += elements_of(axes, tile) * size_of(tile.type) * (fetched_along(axes, tile, dialect) < 0 ? 1 : 2);
  }
  return bytes;
}

/// Through which the threads of an attention's rows show each other their weights, as `fm::Attention` lays them out.
inline int bytes_of_weights(const Axis& rows, const Axis& columns, int element_bytes) {
  const int warps = rows.threads * columns.threads / 32;
  return columns.threads * columns.lanes * (rows.tile() * element_bytes + 16 * warps);
}

}  // namespace fusemat::jit
