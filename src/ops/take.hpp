#pragma once

// `take` and `put` for other operations, whose names their errors then bear.

#include "fusemat/detail/ops/arrange.hpp"

namespace fusemat::detail::ops {

Ref gather_at(Ref source, Ref indices, AxisOrFlat axis, const Indexing& operation);

/// The new value of `base`. With `Fold::Last` it is `put` along `axis` of `merged_to_rank(base->shape, axis, rank)`.
Ref scatter_at(Fold fold, Ref base, Ref indices, Ref values, int axis, int rank, const Indexing& operation);

}  // namespace fusemat::detail::ops
