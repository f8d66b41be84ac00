// The reductions and scans that are little more than one primitive.

#include "ops/reduction.hpp"

#include <limits>

#include "ops/folds.hpp"

namespace fusemat::detail::ops {

Reduction::Reduction(const Ref& source, const Over& over, std::string_view what)
    : what_(what),
      checked_(what, source),
      device_(source->device),
      axes_(over.axes ? checked_axes(*over.axes, source->shape, what) : every_axis(source->shape)),
      count_(folded_count(source->shape, axes_)),
      folded_(over.keep_dims ? Folded::Unit : Folded::Dropped),
      result_shape_(folded_shape(source->shape, axes_, folded_)) {}

Ref Reduction::fold(Fold how, Ref value, Mode mode) const {
  if (count_ == 0 && how != Fold::Sum && how != Fold::Product) {
    fail<ShapeError>(what_, "there is no answer over an empty axis of the shape {}", shape_text(value->shape));
  }
  return reduced(how, std::move(value), axes_, mode, folded_);
}

Ref Reduction::finish_with(const Number& value, DType type) const {
  return finish(constant(type, to_bits(value, type, what_), result_shape_, device_));
}

namespace {

Ref fold_as(DType (&type_for)(DType), Fold how, Ref source, const Over& over, std::string_view what) {
  const Reduction reduction(source, over, what);
  const DType type = type_for(source->type);
  return reduction.finish(reduction.fold(how, cast_to(std::move(source), type), current_mode()));
}

Ref fold_truth(Fold how, Ref source, const Over& over, std::string_view what) {
  const Reduction reduction(source, over, what);
  if (reduction.count() == 0) return reduction.finish_with(how == Fold::Min, DType::Bool);
  return reduction.finish(reduction.fold(how, cast_to(std::move(source), DType::Bool), current_mode()));
}

Ref with_nans_as(double number, Ref source) {
  if (!is_inexact(source->type)) return source;
  Ref is_nan = step(Op::IsNan, source);
  return step(Op::Where, std::move(is_nan), number, std::move(source));
}

Ref extreme_number(Fold how, Ref source, const Over& over, std::string_view what) {
  if (!is_inexact(source->type)) return fold_as(widened, how, std::move(source), over, what);
  using Limits = std::numeric_limits<double>;
  const Reduction reduction(source, over, what);
  Ref extreme = reduction.fold(how, with_nans_as(how == Fold::Min ? Limits::infinity() : -Limits::infinity(), source));
  // A fold of bools would keep the CPU's lanes from going together.
  Ref has_none =
      cast_to(reduction.fold(Fold::Min, cast_to(step(Op::IsNan, std::move(source)), DType::Int32)), DType::Bool);
  return reduction.finish(last_step(Op::Where, std::move(has_none), Limits::quiet_NaN(), std::move(extreme)));
}

Ref running(DType (&type_for)(DType), Fold how, Ref source, AxisOrFlat axis, std::string_view what) {
  const FiniteCheck checked(what, source);
  const int along = axis_or_flatten(source, axis, what);
  const DType type = type_for(source->type);
  return checked(scanned(how, cast_to(std::move(source), type), along, current_mode()));
}

}  // namespace

Ref sum(Ref source, const Over& over) { return fold_as(sum_type, Fold::Sum, std::move(source), over, "sum"); }
Ref prod(Ref source, const Over& over) { return fold_as(sum_type, Fold::Product, std::move(source), over, "prod"); }
Ref min(Ref source, const Over& over) { return fold_as(widened, Fold::Min, std::move(source), over, "min"); }
Ref max(Ref source, const Over& over) { return fold_as(widened, Fold::Max, std::move(source), over, "max"); }
Ref argmin(Ref source, const Over& over) { return fold_as(widened, Fold::ArgMin, std::move(source), over, "argmin"); }
Ref argmax(Ref source, const Over& over) { return fold_as(widened, Fold::ArgMax, std::move(source), over, "argmax"); }
Ref all_of(Ref source, const Over& over) { return fold_truth(Fold::Min, std::move(source), over, "all_of"); }
Ref any_of(Ref source, const Over& over) { return fold_truth(Fold::Max, std::move(source), over, "any_of"); }

Ref count_nonzero(Ref source, const Over& over) {
  return fold_as(sum_type, Fold::Sum, cast_to(std::move(source), DType::Bool), over, "count_nonzero");
}

Ref nansum(Ref source, const Over& over) {
  return fold_as(sum_type, Fold::Sum, with_nans_as(0, std::move(source)), over, "nansum");
}
Ref nanmin(Ref source, const Over& over) { return extreme_number(Fold::Min, std::move(source), over, "nanmin"); }
Ref nanmax(Ref source, const Over& over) { return extreme_number(Fold::Max, std::move(source), over, "nanmax"); }

Ref trace(Ref source, std::int64_t offset, const Dims& axes) {
  checked_axes(axes, source->shape, "trace");
  return fold_as(sum_type, Fold::Sum, diagonal(std::move(source), offset, axes), {Dims{-1}}, "trace");
}

Ref cumsum(Ref source, AxisOrFlat axis) { return running(sum_type, Fold::Sum, std::move(source), axis, "cumsum"); }
Ref cumprod(Ref source, AxisOrFlat axis) {
  return running(sum_type, Fold::Product, std::move(source), axis, "cumprod");
}
Ref cummin(Ref source, AxisOrFlat axis) { return running(widened, Fold::Min, std::move(source), axis, "cummin"); }
Ref cummax(Ref source, AxisOrFlat axis) { return running(widened, Fold::Max, std::move(source), axis, "cummax"); }

}  // namespace fusemat::detail::ops
