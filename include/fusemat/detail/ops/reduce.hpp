#pragma once

// Reductions, scans, products and searches. Their result types are in promote.hpp.

#include <optional>

#include "fusemat/detail/graph.hpp"
#include "fusemat/detail/ops/arrange.hpp"

namespace fusemat {

/// Which end of a run of equal elements `searchsorted` finds.
enum class side : std::uint8_t { left, right };

namespace detail::ops {

/// The options of a reduction.
struct Over {
  std::optional<Dims> axes;  ///< none for all
  bool keep_dims = false;
  double ddof = 0;
};

Ref sum(Ref source, const Over& over);
Ref prod(Ref source, const Over& over);
Ref min(Ref source, const Over& over);
Ref max(Ref source, const Over& over);
Ref argmin(Ref source, const Over& over);
Ref argmax(Ref source, const Over& over);
Ref all_of(Ref source, const Over& over);
Ref any_of(Ref source, const Over& over);
Ref count_nonzero(Ref source, const Over& over);
Ref trace(Ref source, std::int64_t offset, const Dims& axes);

Ref mean(Ref source, const Over& over);
Ref var(Ref source, const Over& over);
Ref stddev(Ref source, const Over& over);
Ref norm(Ref source, const Over& over);
Ref logsumexp(Ref source, const Over& over);
Ref softmax(Ref source, const Over& over);
Ref allclose(Ref a, Ref b, double rtol, double atol);

Ref cumsum(Ref source, AxisOrFlat axis);
Ref cumprod(Ref source, AxisOrFlat axis);

/// NumPy's `matmul`, which for two vectors is `dot`.
Ref matrix_product(Ref a, Ref b, std::string_view what);
Ref outer(Ref a, Ref b);
Ref cross(Ref a, Ref b, std::int64_t axis);

Ref searchsorted(Ref sorted, Ref values, side which);

/// These two wait for the count of true elements, which their shapes depend on.
Ref nonzero(Ref vector);
Ref compress(Ref mask, Ref source, AxisOrFlat axis);

}  // namespace detail::ops
}  // namespace fusemat
