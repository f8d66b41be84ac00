#pragma once

// The steps of a sort or a selection. Elements become *keys* in an array that has `loops`, which is then put in order.

#include "jit/emit/context.hpp"

namespace fusemat::jit {

void declare_keys(Context& context, Id order, const Loops& loops);

/// Of the current element.
void take_key(Context& context, Id order, const Loops& loops);

/// Also defines the results.
void order_keys(Context& context, Id order, const Loops& loops);

}  // namespace fusemat::jit
