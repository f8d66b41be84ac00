#pragma once

// Laziness has no price: a loop's turns run together only as far as that costs little more than an `eval` after each.

#include "plan/plan.hpp"

namespace fusemat::plan {

/// If `plan` ends with a loop of several `turns`, `first_turn` is the key of that on its own.
bool is_better_cut(const Plan& plan, Cutting cutting, Key first_turn, int turns, const jit::Target& target);

}  // namespace fusemat::plan
