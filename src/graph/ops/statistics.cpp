// The reductions that are compositions.

#include <limits>

#include "graph/ops/reduction.hpp"

namespace fusemat::detail::ops {
namespace {

/// The element that lies `halves` halves of the way along each reduced axis.
Ref sample(const Ref& source, AxisSet axes, int halves) {
  Dims shape = source->shape;
  Picks picks = whole_axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis)) continue;
    picks[axis] = {.start = (shape[axis] - 1) * halves / 2};
    shape[axis] = 1;
  }
  return view(source, shape, picks);
}

/// A value among the elements. Sums in double leave a float digits to spare wherever it lies; a double has none, so
/// it takes a median, which one outlier cannot drag away.
Ref typical_element(const Ref& source, AxisSet axes) {
  Ref first = sample(source, axes, 0);
  if (mean_type(source->type) == DType::Float32) return first;
  const Ref last = sample(source, axes, 2);
  return step(Op::Maximum, step(Op::Minimum, first, last),
              step(Op::Minimum, step(Op::Maximum, first, last), sample(source, axes, 1)));
}

/// The sum of squared distances from the mean, in double and in one pass. Measuring from a typical element keeps the
/// two sums from cancelling.
Ref squared_deviations(const Reduction& reduction, const Ref& source) {
  if (is_complex(source->type)) {
    return squared_deviations(reduction, step(Op::Real, source)) +
           squared_deviations(reduction, step(Op::Imag, source));
  }
  const Ref distance =
      cast_to(source, DType::Float64) - cast_to(typical_element(source, reduction.axes()), DType::Float64);
  const Ref total = reduction.fold(Fold::Sum, distance);
  const Ref squares = reduction.fold(Fold::Sum, distance * distance);
  return step(Op::Maximum, squares - total * (total / reduction.count()), 0);
}

enum class Spread : bool { Variance, Deviation };

Ref spread(Spread kind, const Ref& source, const Over& over, std::string_view what) {
  const Reduction reduction(source, over, what);
  const DType type = real_type(mean_type(source->type));
  if (reduction.count() == 0) return reduction.finish_with(std::numeric_limits<double>::quiet_NaN(), type);

  const double freedom = std::max(static_cast<double>(reduction.count()) - over.ddof, 0.0);
  Ref result = squared_deviations(reduction, source) / freedom;
  if (kind == Spread::Deviation) result = step(Op::Sqrt, std::move(result));
  return reduction.finish(cast_to(std::move(result), type, current_mode()));
}

Ref as_inexact(Ref source, DType (&type_for)(DType)) {
  const DType type = type_for(source->type);
  return cast_to(std::move(source), type);
}

}  // namespace

Ref mean(Ref source, const Over& over) {
  const Reduction reduction(source, over, "mean");
  Ref total = reduction.fold(Fold::Sum, as_inexact(std::move(source), mean_type));
  return reduction.finish(last_step(Op::Divide, std::move(total), reduction.count()));
}

// NOLINTBEGIN(performance-unnecessary-value-param): every reduction has one signature
Ref var(Ref source, const Over& over) { return spread(Spread::Variance, source, over, "var"); }
Ref stddev(Ref source, const Over& over) { return spread(Spread::Deviation, source, over, "stddev"); }
// NOLINTEND(performance-unnecessary-value-param)

Ref norm(Ref source, const Over& over) {
  const Reduction reduction(source, over, "norm");
  const Ref x = as_inexact(std::move(source), mean_type);
  const auto squared = [](const Ref& part) { return part * part; };
  Ref squares = is_complex(x->type) ? squared(step(Op::Real, x)) + squared(step(Op::Imag, x)) : squared(x);
  return reduction.finish(last_step(Op::Sqrt, reduction.fold(Fold::Sum, std::move(squares))));
}

Ref logsumexp(Ref source, const Over& over) {
  const Reduction reduction(source, over, "logsumexp");
  const Ref x = as_inexact(std::move(source), inexact_type);
  if (reduction.count() == 0) return reduction.finish_with(-std::numeric_limits<double>::infinity(), x->type);

  // Subtracting an infinite maximum would turn it into NaN; left in place, it gives the right infinity.
  const Ref largest = reduction.fold_to_broadcast(Fold::Max, x);
  const Ref shift = step(Op::Where, step(Op::IsFinite, largest), largest, 0);
  Ref total = reduction.fold_to_broadcast(Fold::Sum, step(Op::Exp, x - shift));
  return reduction.finish(last_step(Op::Add, step(Op::Log, std::move(total)), shift));
}

Ref softmax(Ref source, const Over& over) {
  const Reduction reduction(source, over, "softmax");
  const FiniteCheck checked("softmax", source);
  Ref x = as_inexact(std::move(source), inexact_type);
  if (reduction.count() == 0) return x;
  const Ref weights = step(Op::Exp, x - reduction.fold_to_broadcast(Fold::Max, x));
  return checked(last_step(Op::Divide, weights, reduction.fold_to_broadcast(Fold::Sum, weights)));
}

Ref allclose(Ref a, Ref b, double rtol, double atol) {
  broadcast_shapes(a->shape, b->shape, "allclose");
  const DType type = mean_type(promote(a->type, b->type));
  const Ref x = cast_to(std::move(a), type);
  const Ref y = cast_to(std::move(b), type);
  Ref near = step(Op::LessEqual, step(Op::Abs, x - y), atol + rtol * step(Op::Abs, y));
  return all_of(step(Op::Where, step(Op::IsFinite, y), std::move(near), step(Op::Equal, x, y)), {});
}

}  // namespace fusemat::detail::ops
