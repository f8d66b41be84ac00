#pragma once

// Linear recurrences, whose results have the given type.

#include <span>

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

Ref lfilter(Ref b, Ref a, Ref x, DType type, std::int64_t axis);
Ref lfilter(std::span<const double> b, std::span<const double> a, Ref x, DType type, std::int64_t axis);
Ref solve_tridiagonal(Ref lower, Ref middle, Ref upper, Ref right, DType type, std::int64_t axis);

}  // namespace fusemat::detail::ops
