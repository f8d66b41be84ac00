// `searchsorted`, `nonzero` and `compress`.

#include <cstdlib>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// Whether `element` belongs before the place of `value`, with NaN greater than every number.
Ref comes_before(const Ref& element, const Ref& value, side which) {
  Ref before = step(which == side::left ? Op::Less : Op::LessEqual, element, value);
  if (!is_inexact(value->type)) return before;
  Ref before_nan = step(Op::IsNan, value);
  if (which == side::left) before_nan = step(Op::LogicalAnd, std::move(before_nan), step(Op::Equal, element, element));
  return step(Op::LogicalOr, std::move(before), std::move(before_nan));
}

/// The elements of the vector `values` where `mask` is true. It waits for their count.
Ref packed(Ref mask, Ref values) {
  const std::int64_t length = mask->shape[0];
  if (length == 0) return values;
  mask = detach(cast_to(std::move(mask), DType::Bool));
  const DType type = fits(length, DType::Int32) ? DType::Int32 : DType::Int64;
  Ref running = scanned(Fold::Sum, cast_to(mask, type), 0, inner_mode());
  // The sign holds the mask, so that only one array is stored.
  const Ref ordinals = last_step(Op::Where, std::move(mask), running, step(Op::Negate, running));
  running = {};
  evaluate(std::array{ordinals});
  const Ref last = slice_of(ordinals, 0, length - 1, 1);
  const Dims shape{std::abs(type == DType::Int32 ? read_scalar<std::int32_t>(last) : read_scalar<std::int64_t>(last))};
  Ref zeros = uniform_like(ordinals, values->type, shape, false);
  if (shape[0] == 0) return zeros;
  return scatter(Fold::Replace, zeros, step(Op::Maximum, ordinals, 0) - 1, detach(std::move(values)), 0, nullptr,
                 current_mode());
}

}  // namespace

Ref searchsorted(Ref sorted, Ref values, side which) {  // NOLINT(performance-unnecessary-value-param)
  const Dims shape = values->shape;
  if (sorted->shape[0] == 0 || element_count(shape) == 0) return uniform_like(sorted, DType::Int64, shape, 0);
  values = flattened(std::move(values));
  const auto is_before = [&](const Ref& position) {
    return comes_before(gather(sorted, position, 0, nullptr, inner_mode()), values, which);
  };

  // A binary search whose lengths do not depend on the data, so that it is the same chain of steps for every value.
  Ref low = constant(DType::Int64, {}, values->shape);
  for (std::int64_t length = sorted->shape[0]; length > 1; length -= length / 2) {
    const Ref middle = low + length / 2;
    low = step(Op::Where, is_before(middle), middle, low);
  }
  return reshape(last_step(Op::Add, low, is_before(low)), shape);
}

Ref nonzero(Ref vector) {
  Ref positions = iota(vector->shape[0], vector->device);
  return packed(std::move(vector), std::move(positions));
}

Ref compress(Ref mask, Ref source, AxisOrFlat axis) {
  const int along = axis_or_flatten(source, axis, "compress");
  if (mask->shape[0] != source->shape[along]) {
    fail<ShapeError>("compress", "a mask of the shape {} does not fit axis {} of the shape {}", shape_text(mask->shape),
                     along, shape_text(source->shape));
  }
  if (source->shape.size() == 1) return packed(std::move(mask), std::move(source));
  return take(std::move(source), nonzero(std::move(mask)), along);
}

}  // namespace fusemat::detail::ops
