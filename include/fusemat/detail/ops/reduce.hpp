#pragma once

// Reductions, scans, products and searches. Their result types are in promote.hpp.

#include <optional>
#include <vector>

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
Ref logaddexp(Ref a, Ref b, DType type);
Ref softmax(Ref source, const Over& over);
Ref log_softmax(Ref source, const Over& over);
Ref allclose(Ref a, Ref b, double rtol, double atol);

Ref nansum(Ref source, const Over& over);
Ref nanmean(Ref source, const Over& over);
Ref nanvar(Ref source, const Over& over);
Ref nanstddev(Ref source, const Over& over);
Ref nanmin(Ref source, const Over& over);
Ref nanmax(Ref source, const Over& over);

/// The one or two `parts` are vectors or matrices, and `over` has the one axis of their observations. Both give a
/// matrix.
Ref cov(std::vector<Ref> parts, DType type, const Over& over);
Ref corrcoef(std::vector<Ref> parts, DType type, const Over& over);

Ref cumsum(Ref source, AxisOrFlat axis);
Ref cumprod(Ref source, AxisOrFlat axis);
Ref cummin(Ref source, AxisOrFlat axis);
Ref cummax(Ref source, AxisOrFlat axis);

Ref diff(Ref source, std::int64_t order, std::int64_t axis);

/// What `interp` gives outside its points, if not the nearest value.
struct Outside {
  Number left;
  Number right;
};

Ref interp(Ref x, const Ref& points, const Ref& values, DType type, const std::optional<Outside>& outside);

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
