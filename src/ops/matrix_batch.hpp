#pragma once

// What the dense factorisations and solvers share.

#include "graph/routine_nodes.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {

/// The matrices in the last two axes of an array, with the other axes made one, as the routines take them.
class MatrixBatch {
 public:
  /// Throws ShapeError if a library could not count their elements.
  MatrixBatch(Ref source, DType type, std::string_view what);
  /// Likewise, and if they are not square.
  static MatrixBatch of_squares(Ref source, DType type, std::string_view what);

  Dims batch;
  std::int64_t count, rows, columns;
  DType type;
  Ref matrices;  ///< {count, rows, columns}

  [[nodiscard]] std::int64_t shorter_side() const { return std::min(rows, columns); }
  [[nodiscard]] bool is_empty() const { return count * rows * columns == 0; }
  [[nodiscard]] ResultForm status_form() const { return {DType::Int32, {count}}; }

  /// `flat`, with the batch axes in place of its first.
  [[nodiscard]] Ref unflattened(Ref flat) const;
  /// Likewise, and with NaN for the matrices that are `lost`, which has a bool for each.
  [[nodiscard]] Ref result(Ref flat, Ref lost) const;
  /// `failed`, once it has been checked for the sake of a LinAlgError.
  [[nodiscard]] Ref reported(Ref failed, const Indexing& operation) const;

  /// Results with the batch axes, and then `extents` or a square.
  [[nodiscard]] Ref filled(DType element, const Dims& extents, int value = 0) const;
  [[nodiscard]] Ref identities(DType element, std::int64_t side) const;
};

/// A batch, scaled by powers of two so that a library can square its elements, and with zeros for the matrices that are
/// not finite, on which an iteration might never end.
struct TamedMatrices {
  explicit TamedMatrices(const Ref& flat);

  Ref matrices;
  Ref unit;         ///< {count, 1}: what 1 in `matrices` is worth
  Ref is_infinite;  ///< {count}, or holds a NaN
};

/// These two act on the last two axes.
Ref matrices_transposed(Ref matrices);
Ref matrices_adjoint(Ref matrices);

/// The {count, side} diagonals of {count, rows, columns}.
inline Ref diagonals_of(Ref flat) { return diagonal(std::move(flat), 0, {1, 2}); }

/// Folds all the axes but the first.
Ref fold_each(Fold fold, Ref flat);

inline Ref is_failure(Ref status) { return step(Op::NotEqual, std::move(status), 0); }

/// A right-hand side as a batch of matrices.
struct RightSides {
  /// Throws ShapeError unless `b` has the rows of `a`, and batch axes that broadcast with those of `a`.
  RightSides(const Ref& a, Ref b, std::string_view what);

  bool is_vector;
  Ref matrices;
  Dims batch;  ///< of the solution

  [[nodiscard]] std::int64_t columns() const { return matrices->shape[matrices->shape.size() - 1]; }
  /// The shape of a solution with so many `rows`.
  [[nodiscard]] Dims solution_shape(std::int64_t rows) const;
};

/// `batch`, followed by `extents`.
inline Dims with_batch(const Dims& batch, const Dims& extents) {
  Dims shape = batch;
  for (const std::int64_t extent : extents) shape.push_back(extent);
  return shape;
}

}  // namespace fusemat::detail::ops
