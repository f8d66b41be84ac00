// `searchsorted`, `nonzero` and `compress`.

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
  const std::int64_t length = vector->shape[0];
  if (length == 0) return uniform_like(vector, DType::Int64, {0}, 0);

  const Ref mask = detach(cast_to(std::move(vector), DType::Bool));
  const Ref running = scanned(Fold::Sum, cast_to(mask, DType::Int64), 0, current_mode());
  evaluate(std::array{mask, running});
  const auto count = read_scalar<std::int64_t>(slice_of(running, 0, length - 1, 1));

  // Each position goes to the slot numbered by the true ones before it. The last to reach a slot is the true one, and
  // the false ones at the end reach a spare slot.
  static constexpr Indexing placing{"nonzero", true};
  Ref slots = scattered(Fold::Last, uniform_like(running, DType::Int64, {count + 1}, 0), running - mask, iota(length),
                        0, &placing, current_mode());
  return slice_of(std::move(slots), 0, 0, count);
}

Ref compress(Ref mask, Ref source, AxisOrFlat axis) {
  const int along = axis_or_flatten(source, axis, "compress");
  if (mask->shape[0] != source->shape[along]) {
    fail<ShapeError>("compress", "a mask of the shape {} does not fit axis {} of the shape {}", shape_text(mask->shape),
                     along, shape_text(source->shape));
  }
  return take(std::move(source), nonzero(std::move(mask)), along);
}

}  // namespace fusemat::detail::ops
