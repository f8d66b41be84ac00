#pragma once

// The primitives that combine many elements, made accurate. Each takes what its primitive does.

#include "fusemat/detail/graph.hpp"
#include "fusemat/detail/promote.hpp"

namespace fusemat::detail::ops {

/// A floating-point product overflows or underflows only if its result does.
Ref reduced(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded);

/// Likewise.
Ref scanned(Fold fold, Ref source, int axis, Mode mode);

/// What a product of the type `result` takes operands of `own` as: 16-bit ones need no widening.
constexpr DType factor_type(DType own, DType result) { return widened(own) == result ? own : result; }

/// The product of two batches of matrices, as `routines::matmul` takes them.
Ref multiplied(Ref a, Ref b, Mode mode);

/// The sum over `axes`, which it drops, by the rules of `matmul`: integers keep their type, and bools add by `||`.
Ref sum_of_terms(Ref terms, AxisSet axes);

/// Likewise of `a * b` over its `last` axes, in the type of a `matmul` of the two. They broadcast, at one rank.
Ref sum_of_products(Ref a, Ref b, int last, std::string_view what);

/// What such sums are if they have no terms.
Ref empty_sums(const Ref& a, const Ref& b, const Dims& shape);

/// `indices` broadcasts to `values`. It costs what it writes, however large `base` is.
Ref scattered(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode);

}  // namespace fusemat::detail::ops
