#pragma once

// A tile is a part of an operand that a block computes once, and that its threads then read many times: from shared
// memory on a GPU, and from the stack on the CPU.

#include "jit/emit/context.hpp"
#include "jit/tiles.hpp"

namespace fusemat::jit {

inline int fetched_along(const Kernel& kernel, const Instruction& tile) {
  return fetched_along(kernel.axes, tile, kernel.dialect);
}

/// Puts the memory for all tiles before line `position`. Returns the bytes that a launch has to give each block.
int declare_tiles(Context& context, std::size_t position);

/// Defines the thread's place along the staging axes.
void locate_tile(Context& context, Id tile);

/// Whether the hardware can fill it from memory, with no thread waiting.
bool is_plain_copy(const Kernel& kernel, const Instruction& tile);
void copy_to_tile(Context& context, Id id);
/// Otherwise this stores the operand's element at the current point of the staging axes.
void put_in_tile(Context& context, Id id);

/// Has later code read it at the current point of the axes that it follows.
void define_tile(Context& context, Id id);
/// All of it, as a `fm::TileView` whose side is the axis that it follows beside `depth`.
Expression view_of(Context& context, Id tile, int depth);

inline bool uses_matrix_units(const Kernel& kernel, const Instruction& instruction) {
  return instruction.code == Code::Reduce && kernel.axes[instruction.axis].on_matrix_units;
}
/// One turn of such a sum.
void multiply_tiles(Context& context, Id id);

}  // namespace fusemat::jit
