#pragma once

// How a sweep delays and shifts its stages. A GPU has them in registers, and passes rows between warps through shared
// memory. The CPU has them on the stack, and moves only pointers.

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Before the first turn.
void declare_stages(Context& context);
/// After each turn.
void advance_delays(Context& context);

/// Whether `instruction` is a shift from one warp to another.
inline bool is_exchange(const Kernel& kernel, const Instruction& instruction) {
  return instruction.code == Code::Shift && instruction.axis != kernel.vector_axis && kernel.dialect == Dialect::Cuda;
}

/// The array of each of `shifts` holds its operand, and afterwards its result. They share as few barriers as they can.
void exchange_rows(Context& context, const std::vector<Id>& shifts);

/// On the CPU: defines a shift, whose operand is complete.
void point_beside(Context& context, Id shift);
/// On the CPU: writes the current element of a `Code::Keep`.
void keep(Context& context, Id id);

}  // namespace fusemat::jit
