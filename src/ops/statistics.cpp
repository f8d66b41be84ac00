// The reductions that are compositions. None overflows or underflows on the way to a result that fits.

#include <cmath>
#include <limits>
#include <numbers>

#include "ops/reduction.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr double quiet_nan = std::numeric_limits<double>::quiet_NaN();

enum class Nans : bool { Kept, Skipped };

/// The elements that a statistic takes into account.
class Population : public Reduction {
 public:
  Population(const Ref& source, const Over& over, Nans nans, std::string_view what) : Reduction(source, over, what) {
    if (nans == Nans::Kept || !is_inexact(source->type)) return;
    is_counted_ = step(Op::Equal, source, source);  // a variance's second pass has `isnan`, so neither is stored
    size_ = fold(Fold::Sum, cast_to(is_counted_, DType::Int64));
  }

  [[nodiscard]] bool skips() const { return static_cast<bool>(is_counted_); }

  /// Of one term for each element.
  [[nodiscard]] Ref total(Ref terms) const {
    return fold(Fold::Sum, skips() ? step(Op::Where, is_counted_, std::move(terms), 0) : std::move(terms));
  }

  /// How many there are for each result, in these units.
  [[nodiscard]] Ref size(DType type, double unit = 1) const {
    if (!skips()) return scalar(static_cast<double>(count()) / unit, type, "mean");
    return unit == 1 ? cast_to(size_, type) : cast_to(size_, type) * (1 / unit);
  }

  /// What a variance divides by. Where that is not positive, NumPy's `var` divides by 0 and its `nanvar` gives NaN.
  [[nodiscard]] Term freedom(double ddof) const {
    if (!skips()) return std::max(static_cast<double>(count()) - ddof, 0.0);
    const Ref left = size(DType::Float64) - ddof;
    return step(Op::Where, step(Op::Greater, left, 0), left, quiet_nan);
  }

 private:
  Ref is_counted_;  ///< null if all are, and so is the next
  Ref size_;
};

/// One element of each row: the first, or for a `number` from 1 one at a place that no pattern is likely to favour,
/// such as an edge, the middle or a diagonal.
Ref sample(const Ref& source, AxisSet axes, int number) {
  Dims shape = source->shape;
  Picks picks = whole_axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis)) continue;
    const double fraction = std::fmod(number * (std::numbers::phi + axis * std::numbers::sqrt2), 1);
    picks[axis] = {.start = static_cast<std::int64_t>(fraction * static_cast<double>(shape[axis]))};
    shape[axis] = 1;
  }
  return view(source, shape, picks);
}

/// A value among the elements. Sums in double leave a float digits to spare wherever it lies; a double has none, so
/// it takes a median, which one outlier cannot drag away.
Ref typical_element(const Ref& source, AxisSet axes) {
  if (mean_type(source->type) == DType::Float32) return sample(source, axes, 0);
  const Ref a = sample(source, axes, 1);
  const Ref b = sample(source, axes, 2);
  return step(Op::Maximum, step(Op::Minimum, a, b),
              step(Op::Minimum, step(Op::Maximum, a, b), sample(source, axes, 3)));
}

/// A sum of squares, in double: `total * unit * unit`.
struct Squares {
  Ref total;
  Ref unit;  ///< null for 1

  [[nodiscard]] Ref times_unit(Ref value) const { return unit ? std::move(value) * unit : value; }
};

Ref part_of(Op part, const Ref& x) { return is_complex(x->type) ? step(part, x) : x; }

/// `squares_of(part, scale)` for each real part of `source`, added up. The squares of other types fit a double. Those
/// of doubles are summed at three scales, in one pass, of which one is sure to suit.
template <class SquaresOf>
Squares squares_in_range(const Ref& source, const SquaresOf& squares_of) {
  const auto at = [&](double scale) {
    if (!is_complex(source->type)) return squares_of(Op::Real, scale);
    return squares_of(Op::Real, scale) + squares_of(Op::Imag, scale);
  };
  const Ref plain = at(1);
  if (real_type(source->type) != DType::Float64) return {plain, {}};

  constexpr double up = 0x1p600;
  const Ref fits = step(Op::IsFinite, plain);
  const Ref is_tiny = step(Op::Less, plain, 0x1p-900);
  const auto choose = [&](Term usual, Term if_huge, Term if_tiny) {
    return step(Op::Where, fits, step(Op::Where, is_tiny, std::move(if_tiny), std::move(usual)), std::move(if_huge));
  };
  return {choose(plain, at(1 / up), at(up)), choose(1.0, up, 1 / up)};
}

Ref scaled(Ref value, double scale) {
  value = cast_to(std::move(value), DType::Float64);
  return scale == 1 ? value : std::move(value) * scale;
}

/// `(x - from) * scale`, in double and with one rounding.
Ref scaled_distance(const Ref& x, const Ref& from, double scale) {
  if (is_integer(x->type) && size_of(x->type) == 8) {
    const Ref size =
        cast_to(cast_to(step(Op::Maximum, x, from) - step(Op::Minimum, x, from), DType::UInt64), DType::Float64);
    return step(Op::Where, step(Op::Less, x, from), step(Op::Negate, size), size);
  }
  // Huge elements shrink before they are subtracted, and tiny distances grow afterwards.
  const double before = std::min(scale, 1.0);
  return scaled(scaled(x, before) - scaled(from, before), scale / before);
}

/// Beside the plain sum goes one of elements so shrunk that it cannot overflow, which stands in if the first has.
Ref real_mean(const Population& population, const Ref& x, Mode mode) {
  const double unit = std::ldexp(2.0, std::ilogb(static_cast<double>(population.count()) + 1) + 1);
  const Ref plain = population.total(x);
  const Ref fits = step(Op::IsFinite, plain);
  const Ref total = step(Op::Where, fits, plain, population.total(x * (1 / unit)));
  Ref divisor = step(Op::Where, fits, population.size(x->type), population.size(x->type, unit));
  // The mean of finite numbers is finite, even if rounding has taken it past the largest.
  const double largest =
      x->type == DType::Float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const Ref size = step(Op::Abs, total);
  return step_with(mode, Op::CopySign, step(Op::Minimum, size / std::move(divisor), step(Op::Maximum, size, largest)),
                   total);
}

Ref as_inexact(Ref source, DType (&type_for)(DType)) {
  const DType type = type_for(source->type);
  return cast_to(std::move(source), type);
}

Ref mean_of(const Population& population, Ref source, Mode mode) {
  const bool may_overflow = is_inexact(source->type);
  const Ref x = as_inexact(std::move(source), mean_type);
  if (!may_overflow) return step_with(mode, Op::Divide, population.total(x), population.count());
  if (!is_complex(x->type)) return real_mean(population, x, mode);
  const auto of_part = [&](Op part) { return real_mean(population, step(part, x), inner_mode()); };
  return step_with(mode, Op::MakeComplex, of_part(Op::Real), of_part(Op::Imag));
}

Ref average(Ref source, const Over& over, Nans nans, std::string_view what) {
  const Population population(source, over, nans, what);
  return population.finish(mean_of(population, std::move(source), current_mode()));
}

/// The sum of squared distances from the mean, in one pass. Measuring from a `typical` value keeps the two sums from
/// cancelling.
Ref squared_deviations(const Population& population, const Ref& x, const Ref& typical, double scale) {
  const Ref distance = scaled_distance(x, typical, scale);
  const Ref total = population.fold(Fold::Sum, distance);
  const Ref squares = population.fold(Fold::Sum, distance * distance);
  return squares - total * (total / population.size(DType::Float64));
}

enum class Spread : bool { Variance, Deviation };

Ref spread(Spread kind, Ref source, const Over& over, Nans nans, std::string_view what) {
  const Population population(source, over, nans, what);
  const DType type = real_type(mean_type(source->type));
  if (population.count() == 0) return population.finish_with(quiet_nan, type);

  // Among NaNs no sample is sure to be typical, so it takes a pass for the mean. In their place that adds nothing.
  Ref centre;
  if (population.skips()) {
    centre = reshape(mean_of(population, source, inner_mode()), folded_shape(source->shape, population.axes()));
    source = step(Op::Where, step(Op::IsNan, source), centre, source);
  }
  const Squares squares = squares_in_range(source, [&](Op part, double scale) {
    const Ref x = part_of(part, source);
    return squared_deviations(population, x, centre ? part_of(part, centre) : typical_element(x, population.axes()),
                              scale);
  });
  Ref result = step(Op::Maximum, squares.total, 0) / population.freedom(over.ddof);
  result = kind == Spread::Deviation ? step(Op::Sqrt, std::move(result)) : squares.times_unit(std::move(result));
  return population.finish(cast_to(squares.times_unit(std::move(result)), type, current_mode()));
}

/// A `logsumexp` in two terms, which broadcast against its source.
struct LogOfSum {
  Ref shift;
  Ref rest;
};

LogOfSum log_of_sum(const Reduction& reduction, const Ref& x) {
  // Subtracting an infinite maximum would turn it into NaN; left in place, it gives the right infinity.
  const Ref largest = reduction.fold_to_broadcast(Fold::Max, x);
  const Ref shift = step(Op::Where, step(Op::IsFinite, largest), largest, 0);
  // The largest element gives 1, which would swallow the digits of the others. So its like are counted apart.
  const Ref is_largest = step(Op::Equal, x, shift);
  Ref others = reduction.fold_to_broadcast(Fold::Sum, step(Op::Where, is_largest, 0, step(Op::Exp, x - shift)));
  Ref ties = reduction.fold_to_broadcast(Fold::Sum, cast_to(is_largest, x->type)) - 1;
  return {shift, step(Op::Log1p, std::move(others) + std::move(ties))};
}

}  // namespace

Ref mean(Ref source, const Over& over) { return average(std::move(source), over, Nans::Kept, "mean"); }
Ref nanmean(Ref source, const Over& over) { return average(std::move(source), over, Nans::Skipped, "nanmean"); }

Ref var(Ref source, const Over& over) { return spread(Spread::Variance, std::move(source), over, Nans::Kept, "var"); }
Ref stddev(Ref source, const Over& over) {
  return spread(Spread::Deviation, std::move(source), over, Nans::Kept, "stddev");
}
Ref nanvar(Ref source, const Over& over) {
  return spread(Spread::Variance, std::move(source), over, Nans::Skipped, "nanvar");
}
Ref nanstddev(Ref source, const Over& over) {
  return spread(Spread::Deviation, std::move(source), over, Nans::Skipped, "nanstddev");
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): every reduction has one signature
Ref norm(Ref source, const Over& over) {
  const Reduction reduction(source, over, "norm");
  const Squares squares = squares_in_range(source, [&](Op part, double scale) {
    const Ref x = scaled(part_of(part, source), scale);
    return reduction.fold(Fold::Sum, x * x);
  });
  const DType type = real_type(mean_type(source->type));
  return reduction.finish(cast_to(squares.times_unit(step(Op::Sqrt, squares.total)), type, current_mode()));
}

Ref logsumexp(Ref source, const Over& over) {
  const Reduction reduction(source, over, "logsumexp");
  const Ref x = as_inexact(std::move(source), inexact_type);
  if (reduction.count() == 0) return reduction.finish_with(-std::numeric_limits<double>::infinity(), x->type);
  const auto [shift, rest] = log_of_sum(reduction, x);
  return reduction.finish(last_step(Op::Add, rest, shift));
}

Ref logaddexp(Ref a, Ref b, DType type) {
  broadcast_shapes(a->shape, b->shape, "logaddexp");
  const Ref x = cast_to(std::move(a), type);
  const Ref y = cast_to(std::move(b), type);
  const Ref larger = step(Op::Maximum, x, y);
  // Equal infinities are no distance apart either.
  Ref distance = step(Op::Where, step(Op::Equal, x, y), 0, step(Op::Minimum, x, y) - larger);
  return last_step(Op::Add, larger, step(Op::Log1p, step(Op::Exp, std::move(distance))));
}

Ref log_softmax(Ref source, const Over& over) {
  const Reduction reduction(source, over, "log_softmax");
  const FiniteCheck checked("log_softmax", source);
  Ref x = as_inexact(std::move(source), inexact_type);
  if (reduction.count() == 0) return x;
  const auto [shift, rest] = log_of_sum(reduction, x);
  return checked(last_step(Op::Subtract, x - shift, rest));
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
  const Ref distance = step(Op::Abs, x - y);
  const Ref size = step(Op::Abs, y);
  // Where one of those overflows, they are compared at a quarter of the size.
  Ref near = step(Op::Where, step(Op::IsFinite, step(Op::Maximum, distance, size)),
                  step(Op::LessEqual, distance, atol + rtol * size),
                  step(Op::LessEqual, step(Op::Abs, x * 0.25 - y * 0.25), atol / 4 + rtol * step(Op::Abs, y * 0.25)));
  Ref are_finite = step(Op::LogicalAnd, step(Op::IsFinite, x), step(Op::IsFinite, y));
  return all_of(step(Op::Where, std::move(are_finite), std::move(near), step(Op::Equal, x, y)), {});
}

}  // namespace fusemat::detail::ops
