#pragma once

// The primitives that combine many elements, made accurate. Each takes what its primitive does.

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

/// A floating-point product overflows or underflows only if its result does.
Ref reduced(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded);

/// Likewise.
Ref scanned(Fold fold, Ref source, int axis, Mode mode);

/// The product of two batches of matrices, as `routines::matmul` takes them.
Ref multiplied(Ref a, Ref b, Mode mode);

/// `indices` broadcasts to `values`. It costs what it writes, however large `base` is.
Ref scattered(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode);

}  // namespace fusemat::detail::ops
