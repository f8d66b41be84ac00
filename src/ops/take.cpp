// Reading and writing at the positions that an index array gives.

#include "ops/take.hpp"

#include "fusemat/detail/evaluate.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr Indexing taking{"take", false}, taking_along_axis{"take_along_axis", false};
constexpr Indexing putting{"put", true}, putting_along_axis{"put_along_axis", true}, adding{"scatter_add", true};
constexpr Indexing lowering{"scatter_min", true}, raising{"scatter_max", true};

/// The indices of `take` or `put` in a line along `axis`, which makes them indices for `take_along_axis`.
Ref lined_up(Ref indices, int axis, int rank) {
  const Dims shape = replace_axis(Dims::filled(rank, 1), axis, {element_count(indices->shape)});
  return reshape(std::move(indices), shape);
}

/// The shape of the elements that `indices` addresses along `axis`.
Dims addressed_shape(const Dims& array, const Dims& indices, int axis, const char* what) {
  Dims shape = replace_axis(array, axis, {1});
  if (!broadcast_into(shape, indices)) {
    fail<ShapeError>(what, "the shape {} and indices of the shape {} do not broadcast off axis {}", shape_text(array),
                     shape_text(indices), axis);
  }
  require_valid(shape, what);
  if (array[axis] == 0 && element_count(shape) > 0) {
    fail<IndexError>(what, "every index is out of range for axis {} of the shape {}", axis, shape_text(array));
  }
  return shape;
}

Ref gather_along(Ref source, Ref indices, int axis, const Indexing& operation) {
  const Dims shape = addressed_shape(source->shape, indices->shape, axis, operation.name);
  if (element_count(shape) == 0) return uniform_like(source, source->type, shape, false);
  return gather(std::move(source), std::move(indices), axis, &operation, current_mode());
}

Ref scatter_along(Fold fold, Ref base, Ref indices, Ref values, int axis, const Indexing& operation) {
  const char* const what = operation.name;
  const Dims indexed = merged_to_rank(base->shape, axis, indices->shape.size());
  const Dims shape = addressed_shape(indexed, indices->shape, axis, what);
  if (shape != replace_axis(indexed, axis, {shape[axis]})) {
    fail<ShapeError>(what, "indices of the shape {} do not broadcast to the shape {} off axis {}",
                     shape_text(indices->shape), shape_text(base->shape), axis);
  }
  // Reading spans first leaves a write that can reuse the memory of `base`.
  values = broadcast_to(detach(std::move(values)), shape, what);
  if (element_count(shape) == 0) return base;
  indices = detach(std::move(indices));
  if (is_among(fold, Fold::Last, Fold::Replace))
    return scattered(fold, base, std::move(indices), std::move(values), axis, &operation, current_mode());

  const FiniteCheck checked(what, base, values);
  const DType type = base->type;
  Ref folded = scattered(fold, cast_to(std::move(base), widened(type)), std::move(indices),
                         cast_to(std::move(values), widened(type)), axis, &operation, current_mode());
  return checked(cast_to(std::move(folded), type, current_mode()));
}

Ref scatter_by(Fold fold, Ref base, Ref indices, Ref values, AxisOrFlat axis, const Indexing& operation) {
  const Dims whole = base->shape;
  const int along = axis ? checked_axis(*axis, whole, operation.name) : 0;
  if (whole.empty()) base = flattened(std::move(base));
  return reshape(scatter_at(fold, std::move(base), std::move(indices), std::move(values), along,
                            axis ? whole.size() : 1, operation),
                 whole);
}

}  // namespace

Ref scatter_at(Fold fold, Ref base, Ref indices, Ref values, int axis, int rank, const Indexing& operation) {
  const Dims indexed = merged_to_rank(base->shape, axis, rank);
  values = broadcast_to(detach(std::move(values)), replace_axis(indexed, axis, indices->shape), operation.name);
  values = reshape(std::move(values), replace_axis(indexed, axis, {element_count(indices->shape)}));
  indices = lined_up(std::move(indices), axis, rank);
  return scatter_along(fold, std::move(base), std::move(indices), std::move(values), axis, operation);
}

Ref gather_at(Ref source, Ref indices, AxisOrFlat axis, const Indexing& operation) {
  const int along = axis_or_flatten(source, axis, operation.name);
  const Dims shape = replace_axis(source->shape, along, indices->shape);
  indices = lined_up(std::move(indices), along, source->shape.size());
  return reshape(gather_along(std::move(source), std::move(indices), along, operation), shape);
}

Ref take(Ref source, Ref indices, AxisOrFlat axis) {
  return gather_at(std::move(source), std::move(indices), axis, taking);
}

Ref take_along_axis(Ref source, Ref indices, std::int64_t axis) {
  const int along = checked_axis(axis, source->shape, "take_along_axis");
  return gather_along(std::move(source), std::move(indices), along, taking_along_axis);
}

Ref put(Ref base, Ref indices, Ref values, AxisOrFlat axis) {
  return scatter_by(Fold::Last, std::move(base), std::move(indices), std::move(values), axis, putting);
}

Ref scatter_add(Ref base, Ref indices, Ref values, AxisOrFlat axis) {
  return scatter_by(Fold::Sum, std::move(base), std::move(indices), std::move(values), axis, adding);
}

Ref scatter_min(Ref base, Ref indices, Ref values, AxisOrFlat axis) {
  return scatter_by(Fold::Min, std::move(base), std::move(indices), std::move(values), axis, lowering);
}

Ref scatter_max(Ref base, Ref indices, Ref values, AxisOrFlat axis) {
  return scatter_by(Fold::Max, std::move(base), std::move(indices), std::move(values), axis, raising);
}

Ref put_along_axis(Ref base, Ref indices, Ref values, std::int64_t axis) {
  const int along = checked_axis(axis, base->shape, "put_along_axis");
  return scatter_along(Fold::Last, std::move(base), std::move(indices), std::move(values), along, putting_along_axis);
}

}  // namespace fusemat::detail::ops
