// Sums of products, and NumPy's rules for `matmul` on top of the routine.

#include "fusemat/detail/ops/reduce.hpp"
#include "graph/routine_nodes.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/narrowing.hpp"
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

}  // namespace

Ref sum_of_terms(Ref terms, AxisSet axes) {
  const DType type = widened(terms->type);
  const Fold fold = type == DType::Bool ? Fold::Max : Fold::Sum;
  return reduce(fold, cast_to(std::move(terms), type), axes, current_mode(), Folded::Dropped);
}

Ref sum_of_products(Ref a, Ref b, int last, std::string_view what) {
  const Dims shape = broadcast_shapes(a->shape, b->shape, what);
  const AxisSet axes = ((1U << last) - 1) << (shape.size() - last);
  const Mode mode = folded_count(shape, axes) == 1 ? current_mode() : inner_mode();
  return sum_of_terms(step_with(mode, Op::Multiply, std::move(a), std::move(b)), axes);
}

Ref empty_sums(const Ref& a, const Ref& b, const Dims& shape) {
  return uniform_like(a, widened(promote(a->type, b->type)), shape, false);
}

Ref multiplied(Ref a, Ref b, Mode mode) {
  const int last = a->shape.size() - 1;
  const Dims shape =
      broadcast_shapes(replace_axis(a->shape, last, {1}), replace_axis(b->shape, last - 1, {1}), "matmul");
  const ResultForm result{widened(a->type), shape};
  if (a->shape[last] == 0 || element_count(shape) == 0) return uniform_like(a, result.type, shape, false);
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

  if (left.cols == 0 || element_count(shape) == 0) return empty_sums(a, b, shape);

  const FiniteCheck checked(what, a, b);
  if (left_vector && right_vector) return checked(sum_of_products(std::move(a), std::move(b), 1, what));
  if (!left_vector && !right_vector) {  // or else it is a sum, which widens as it reads
    a = narrowed_for(std::move(a), b->type);
    b = narrowed_for(std::move(b), a->type);
  }
  const DType common = promote(a->type, b->type);
  const DType counted = common == DType::Bool ? DType::Int64 : common;
  Ref product = multiplied(as_matrices(cast_to(std::move(a), counted), left, batch_rank),
                           as_matrices(cast_to(std::move(b), counted), right, batch_rank), current_mode());
  return checked(reshape(cast_to(std::move(product), widened(common)), shape));
}

}  // namespace fusemat::detail::ops
