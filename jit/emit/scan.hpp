#pragma once

// The steps of a scan. It has a *carry*, the fold of the elements so far. A floating-point sum along a looped axis
// moves that into a *base* after each turn, so that its error does not grow with the number of turns.

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Whether `instruction` is a scan whose elements are first gathered in packs, for lanes and threads to scan together.
bool is_scan_of_packs(const Kernel& kernel, const Instruction& instruction);

/// Before the first element of a row.
void declare_carry(Context& context, Id scan);

/// Takes in the current element, and gives the result there.
Expression scan_element(Context& context, Id scan);

/// Replaces the elements in the array of `scan`, which has these loops, by the results.
void scan_packs(Context& context, Id scan, const Loops& loops);

void end_turn_of_scan(Context& context, Id scan);

}  // namespace fusemat::jit
