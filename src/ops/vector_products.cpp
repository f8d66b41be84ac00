// `outer` and `cross`, which are element-wise products of views.

#include "fusemat/detail/ops/arrange.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// `vectors` at the rank of a cross product, with its components where the product has them.
Ref components_aligned(Ref vectors, std::int64_t axis, int rank) {
  const Dims shape = vectors->shape;
  const int own = checked_axis(axis, shape, "cross");
  if (shape[own] != 3) {
    fail<ShapeError>("cross", "axis {} of the shape {} has {} components, not 3", own, shape_text(shape), shape[own]);
  }
  return move_axis(with_rank(std::move(vectors), rank), {own + rank - shape.size()}, {axis});
}

}  // namespace

Ref outer(Ref a, Ref b) {
  const FiniteCheck checked("outer", a, b);
  const std::int64_t rows = element_count(a->shape);
  require_valid(Dims{rows, element_count(b->shape)}, "outer");
  return checked(last_step(Op::Multiply, reshape(std::move(a), {rows, 1}), flattened(std::move(b))));
}

Ref cross(Ref a, Ref b, std::int64_t axis) {
  const FiniteCheck checked("cross", a, b);
  const int rank = std::max(a->shape.size(), b->shape.size());
  a = components_aligned(std::move(a), axis, rank);
  b = components_aligned(std::move(b), axis, rank);
  const int along = checked_axis(axis, broadcast_shapes(a->shape, b->shape, "cross"), "cross");
  const auto product = [&](int from_a, int from_b) { return rolled(a, -from_a, along) * rolled(b, -from_b, along); };
  return checked(last_step(Op::Subtract, product(1, 2), product(2, 1)));
}

}  // namespace fusemat::detail::ops
