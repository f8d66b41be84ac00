#pragma once

// A packing is a linked scan that counts flags, and a store of the elements whose flags are set, one after another.

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Whether it is such a scan, which has no results but for that store.
bool counts_flags(const Kernel& kernel, const Instruction& scan);
/// Whether it is such a store. Its second operand is the scan, and its index is where the count goes.
bool packs(const Instruction& store);

/// Finds the places of the flags in the array of `scan`, which has these loops.
void count_flags(Context& context, Id scan, const Loops& loops);
/// For the current pack.
void store_flagged(Context& context, const Instruction& store);

}  // namespace fusemat::jit
