// NumPy's rules for `matmul`, on top of the routine.

#include "fusemat/detail/ops/reduce.hpp"
#include "graph/routine_nodes.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"
#include "routines/matmul/matmul.hpp"

namespace fusemat::detail::ops {
namespace {

/// One side of a product, with a vector taken as a matrix.
struct Factor {
  Dims batch;
  std::int64_t rows;
  std::int64_t cols;
};

Factor factor_of(const Dims& shape) {
  return {Dims(shape.begin(), shape.end() - 2), shape[shape.size() - 2], shape[shape.size() - 1]};
}

Ref as_matrices(Ref source, const Factor& factor, int batch_rank) {
  Dims shape = Dims::filled(batch_rank - factor.batch.size(), 1);
  for (const std::int64_t extent : factor.batch) shape.push_back(extent);
  shape.push_back(factor.rows);
  shape.push_back(factor.cols);
  return reshape(std::move(source), shape);
}

/// Of vectors with one type and length.
Ref dot_of(Ref a, Ref b, Mode mode) {
  const DType type = widened(a->type);
  const std::int64_t length = a->shape[0];
  std::array factors{std::move(a), std::move(b)};
  return reduce(Fold::Sum, apply({Op::Multiply, type, type, mode.as_inner()}, {&length, 1}, factors), 1, mode,
                Folded::Dropped);
}

}  // namespace

Ref multiplied(Ref a, Ref b, Mode mode) {
  const int last = a->shape.size() - 1;
  const Dims shape =
      broadcast_shapes(replace_axis(a->shape, last, {1}), replace_axis(b->shape, last - 1, {1}), "matmul");
  const ResultForm result{widened(a->type), shape};
  if (a->shape[last] == 0) return uniform_like(a, result.type, shape, false);
  if (a->shape[last] == 1) return step_with(mode, Op::Multiply, cast_to(a, result.type), cast_to(b, result.type));
  std::array operands{std::move(a), std::move(b)};
  return std::move(record_routine(routines::matmul, operands, {&result, 1}, mode)[0]);
}

Ref matrix_product(Ref a, Ref b, std::string_view what) {
  const bool left_vector = a->shape.size() == 1;
  const bool right_vector = b->shape.size() == 1;
  const Factor left = factor_of(left_vector ? Dims{1, a->shape[0]} : a->shape);
  const Factor right = factor_of(right_vector ? Dims{b->shape[0], 1} : b->shape);
  if (left.cols != right.rows) {
    fail<ShapeError>(what, "the inner extents of the shapes {} and {} differ", shape_text(a->shape),
                     shape_text(b->shape));
  }
  const int batch_rank = std::max(left.batch.size(), right.batch.size());
  Dims shape = Dims::filled(batch_rank, 1);
  if (!broadcast_into(shape, left.batch) || !broadcast_into(shape, right.batch)) {
    fail<ShapeError>(what, "the batch axes of the shapes {} and {} do not broadcast", shape_text(a->shape),
                     shape_text(b->shape));
  }
  if (!left_vector) shape.push_back(left.rows);
  if (!right_vector) shape.push_back(right.cols);
  require_valid(shape, what);

  const DType common = promote(a->type, b->type);
  if (left.cols == 0 || element_count(shape) == 0) return uniform_like(a, widened(common), shape, false);

  const FiniteCheck checked(what, a, b);
  const DType counted = common == DType::Bool ? DType::Int64 : common;
  a = cast_to(std::move(a), counted);
  b = cast_to(std::move(b), counted);
  const Mode mode = current_mode();
  Ref product = left_vector && right_vector ? dot_of(std::move(a), std::move(b), mode)
                                            : multiplied(as_matrices(std::move(a), left, batch_rank),
                                                         as_matrices(std::move(b), right, batch_rank), mode);
  return checked(reshape(cast_to(std::move(product), widened(common)), shape));
}

}  // namespace fusemat::detail::ops
