// NumPy's rules for `matmul`, on top of the primitive.

#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/steps.hpp"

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

/// BLAS adds the terms of a product one after another, so its error grows with their number. A long inner axis is cut
/// into a batch of pieces, whose results are a small part of the operands and add up as in `sum`.
Ref product_in_pieces(const Ref& a, const Ref& b) {
  const int last = a->shape.size() - 1;
  const std::int64_t rows = a->shape[last - 1];
  const std::int64_t cols = b->shape[last];
  const std::int64_t length = a->shape[last];
  const std::int64_t piece = 8192 * ((std::min(rows, cols) + 511) / 512);
  const std::int64_t pieces = length / piece;
  if (pieces < 4 || std::min(rows, cols) == 1 || is_integer(a->type)) return matmul(a, b, current_mode());

  const auto cut = [&](const Ref& factor, int axis) {
    return reshape(slice_of(factor, axis, 0, pieces * piece), replace_axis(factor->shape, axis, {pieces, piece}));
  };
  Picks pieces_first = whole_axes(last + 2);
  std::swap(pieces_first[last - 1], pieces_first[last]);
  const Dims left_shape = replace_axis(replace_axis(a->shape, last, {piece}), last - 1, {pieces, rows});
  Ref parts = matmul(view(cut(a, last), left_shape, pieces_first), cut(b, last - 1), inner_mode());

  const std::int64_t rest = length % piece;
  Ref total = reduce(Fold::Sum, std::move(parts), 1U << (last - 1), current_mode(), Folded::Dropped);
  if (rest == 0) return total;
  Ref tail = matmul(slice_of(a, last, length - rest, rest), slice_of(b, last - 1, length - rest, rest), inner_mode());
  return last_step(Op::Add, std::move(total), std::move(tail));
}

}  // namespace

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
  Ref product = left_vector && right_vector
                    ? reduce(Fold::Sum, std::move(a) * std::move(b), 1, current_mode(), Folded::Dropped)
                    : product_in_pieces(as_matrices(std::move(a), left, batch_rank),
                                        as_matrices(std::move(b), right, batch_rank));
  return checked(reshape(cast_to(std::move(product), widened(common)), shape));
}

}  // namespace fusemat::detail::ops
