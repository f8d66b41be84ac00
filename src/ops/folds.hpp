#pragma once

// The primitives that combine many elements, made accurate, ordered and parallel. Each takes what its primitive does.

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

/// A floating-point product overflows or underflows only if its result does.
Ref reduced(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded);

/// Likewise. A real sum whose terms have one sign moves only that way, and stays where it is at a zero.
Ref scanned(Fold fold, Ref source, int axis, Mode mode);

/// By `Fold::Replace`, where the last index wins, or by `Fold::Sum`, as accurately as a reduction. `indices` broadcasts
/// to `values`.
Ref scattered(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode);

}  // namespace fusemat::detail::ops
