#pragma once

#include <functional>

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Calls `write` for one turn of `axis`, which must leave `context` as it finds it. A peeled axis takes two calls: one
/// for the turns in which every point is in range, so that they need no masks, and one for the rest. The loops of the
/// axes in `closed` are not open here.
void write_turn(Context& context, int axis, Varies closed, const std::function<void()>& write);

}  // namespace fusemat::jit
