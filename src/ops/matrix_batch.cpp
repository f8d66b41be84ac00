#include "ops/matrix_batch.hpp"

#include <climits>
#include <complex>
#include <limits>

namespace fusemat::detail::ops {
namespace {

Dims batch_axes_of(const Dims& shape) { return {shape.begin(), shape.end() - 2}; }

Ref kept_between(Ref x, int low, int high) { return step(Op::Minimum, step(Op::Maximum, std::move(x), low), high); }

}  // namespace

MatrixBatch::MatrixBatch(Ref source, DType type, std::string_view what)
    : batch(batch_axes_of(source->shape)),
      count(element_count(batch)),
      rows(source->shape[batch.size()]),
      columns(source->shape[batch.size() + 1]),
      type(type) {
  if (!is_empty() && std::max(count, rows * columns) > INT_MAX) {
    fail<ShapeError>(what, "the shape {} has 2^31 or more matrices, or elements in each", shape_text(source->shape));
  }
  matrices = reshape(cast_to(std::move(source), type), {count, rows, columns});
}

MatrixBatch MatrixBatch::of_squares(Ref source, DType type, std::string_view what) {
  const Dims shape = source->shape;
  MatrixBatch all(std::move(source), type, what);
  if (all.rows != all.columns) fail<ShapeError>(what, "the shape {} does not end in a square", shape_text(shape));
  return all;
}

Ref MatrixBatch::unflattened(Ref flat) const {
  const Dims shape = replace_axis(flat->shape, 0, batch);
  return reshape(std::move(flat), shape);
}

Ref MatrixBatch::result(Ref flat, Ref lost) const {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const Dims shape = with_batch(batch, Dims::filled(flat->shape.size() - 1, 1));
  Term missing = is_complex(flat->type) ? Term(std::complex(nan, nan)) : Term(nan);
  return last_step(Op::Where, reshape(std::move(lost), shape), std::move(missing), unflattened(std::move(flat)));
}

Ref MatrixBatch::reported(Ref failed, const Indexing& operation) const {
  return reshape(check_matrices(reshape(std::move(failed), batch), operation, inner_mode()), {count});
}

Ref MatrixBatch::filled(DType element, const Dims& extents, int value) const {
  const Dims shape = with_batch(batch, extents);
  require_valid(shape, "a result");
  return uniform_like(matrices, element, shape, value);
}

Ref MatrixBatch::identities(DType element, std::int64_t side) const {
  Ref is_diagonal = step(Op::Equal, positions_along(0, 2, side, matrices->device), iota(side));
  return broadcast_to(cast_to(std::move(is_diagonal), element), with_batch(batch, {side, side}), "a result");
}

TamedMatrices::TamedMatrices(const Ref& flat) {
  // The magnitude of a complex number can overflow where its parts do not.
  const auto size_of_part = [&](Op part) { return step(Op::Abs, step(part, flat)); };
  Ref sizes =
      is_complex(flat->type) ? step(Op::Maximum, size_of_part(Op::Real), size_of_part(Op::Imag)) : step(Op::Abs, flat);
  const Ref largest = fold_each(Fold::Max, std::move(sizes));
  is_infinite = step(Op::LogicalNot, step(Op::IsFinite, largest));

  // It scales no more than it must, so that the smallest elements do not underflow.
  const bool is_float = real_type(flat->type) == DType::Float32;
  const int lowest = is_float ? -126 : -1022;
  const int safe = is_float ? 20 : 200;
  const Ref exponent = step(Op::Maximum, step(Op::Logb, step(Op::Where, is_infinite, 1, largest)), lowest);
  const Ref excess = exponent - kept_between(exponent, -safe, safe);
  const std::int64_t count = flat->shape[0];
  unit = reshape(step(Op::Ldexp, 1, excess), {count, 1});
  matrices = step(Op::Where, reshape(is_infinite, {count, 1, 1}), 0,
                  flat * reshape(step(Op::Ldexp, 1, step(Op::Negate, excess)), {count, 1, 1}));
}

Ref matrices_transposed(Ref matrices) { return move_axis(std::move(matrices), {-1}, {-2}); }

Ref matrices_adjoint(Ref matrices) {
  const bool conjugates = is_complex(matrices->type);
  return matrices_transposed(conjugates ? step(Op::Conj, std::move(matrices)) : std::move(matrices));
}

Ref fold_each(Fold fold, Ref flat) {
  const AxisSet axes = every_axis(flat->shape) - 1;
  return reduce(fold, std::move(flat), axes, inner_mode(), Folded::Dropped);
}

RightSides::RightSides(const Ref& a, Ref b, std::string_view what) : is_vector(b->shape.size() == 1) {
  const Dims given = b->shape;
  matrices = is_vector ? reshape(std::move(b), {given[0], 1}) : std::move(b);
  const Dims& shape = matrices->shape;
  if (shape[shape.size() - 2] != a->shape[a->shape.size() - 2]) {
    fail<ShapeError>(what, "a matrix of the shape {} and a right-hand side of the shape {} differ in their rows",
                     shape_text(a->shape), shape_text(given));
  }
  batch = Dims::filled(std::max(a->shape.size(), shape.size()) - 2, 1);
  if (!broadcast_into(batch, batch_axes_of(a->shape)) || !broadcast_into(batch, batch_axes_of(shape))) {
    fail<ShapeError>(what, "the batch axes of the shapes {} and {} do not broadcast", shape_text(a->shape),
                     shape_text(given));
  }
  require_valid(solution_shape(a->shape[a->shape.size() - 1]), what);
}

Dims RightSides::solution_shape(std::int64_t rows) const {
  Dims shape = with_batch(batch, {rows});
  if (!is_vector) shape.push_back(columns());
  return shape;
}

}  // namespace fusemat::detail::ops
