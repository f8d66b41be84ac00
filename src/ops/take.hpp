#pragma once

// `take` and `put` for other operations, whose names their errors then bear.

#include "fusemat/detail/ops/arrange.hpp"

namespace fusemat::detail::ops {

Ref gather_at(Ref source, Ref indices, AxisOrFlat axis, const Indexing& operation);

/// The new value of `base`. With `Fold::Last` it is `put`.
Ref scatter_at(Fold fold, Ref base, Ref indices, Ref values, AxisOrFlat axis, const Indexing& operation);

}  // namespace fusemat::detail::ops
