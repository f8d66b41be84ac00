#pragma once

// Matrices that store only some of their elements.

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/sparse.hpp"

namespace fusemat {

/// A matrix in compressed rows, each in order of its columns. It never changes, and copies are O(1).
template <class T>
class Sparse {
  static_assert(Element<T> && !std::same_as<T, bool>,
                "fusemat: the entries of a sparse matrix are numbers; for bools write cast<int>(values)");

 public:
  using value_type = T;

  /// A matrix of no rows and no columns.
  Sparse() = default;
  /// Holds `matrix`, which has this type.
  explicit Sparse(detail::ops::SparseMatrix matrix) : matrix_(std::move(matrix)) {}

  [[nodiscard]] Shape<2> shape() const { return matrix_.shape(); }
  [[nodiscard]] std::int64_t rows() const { return shape()[0]; }
  [[nodiscard]] std::int64_t cols() const { return shape()[1]; }
  /// How many elements it stores, zeros included.
  [[nodiscard]] std::int64_t entry_count() const { return matrix_.entry_count(); }
  [[nodiscard]] Device device() const { return matrix_.device(); }

  /// The position of each row's first entry, and then the number of entries.
  [[nodiscard]] Vector<std::int64_t> row_starts() const { return Vector<std::int64_t>(matrix_.row_starts()); }
  /// These three have an element for each entry.
  [[nodiscard]] Vector<std::int64_t> row_indices() const { return Vector<std::int64_t>(matrix_.row_indices()); }
  [[nodiscard]] Vector<std::int64_t> col_indices() const { return Vector<std::int64_t>(matrix_.col_indices()); }
  [[nodiscard]] Vector<T> values() const { return Vector<T>(matrix_.values()); }

  [[nodiscard]] const detail::ops::SparseMatrix& untyped() const { return matrix_; }

 private:
  detail::ops::SparseMatrix matrix_{detail::dtype_of<T>};
};

namespace detail {

/// A `Shape<2>`, or two integers of any types in braces.
struct MatrixShape {
  MatrixShape(const Shape<2>& shape) : extents(shape) {}
  MatrixShape(Extent rows, Extent cols) : extents{rows.value, cols.value} {}

  Shape<2> extents;
};

template <class Rows, class Cols, class Values>
constexpr void require_sparse_parts() {
  static_assert(Rows::rank == 1 && Cols::rank == 1 && Values::rank == 1,
                "fusemat: a sparse matrix is made of three vectors; write reshape(a, -1)");
  static_assert(is_integer(type_in<Rows>) && is_integer(type_in<Cols>),
                "fusemat: the indices of a sparse matrix must be integers; write cast<int>(indices)");
}

template <class T, class Dense>
auto sparse_product(Ref node) {
  static_assert(Dense::rank == 1 || Dense::rank == 2,
                "fusemat: a sparse matrix multiplies a vector or a matrix; reshape a batch into columns");
  return Result<TypeOf<widened(promote(dtype_of<T>, type_in<Dense>))>, Dense::rank, Dense>(std::move(node));
}

}  // namespace detail

/// The matrix with `values(k)` at `rows(k)` and `cols(k)`, in any order. Repeated entries add up.
/// It waits for the device, and throws IndexError for an index that is negative or too large.
template <Expression Rows, Expression Cols, Expression Values>
[[nodiscard]] auto sparse_from_triplets(const Rows& rows, const Cols& cols, const Values& values,
                                        const detail::MatrixShape& shape) {
  detail::require_sparse_parts<Rows, Cols, Values>();
  return Sparse<detail::ElementOf<Values>>(
      detail::ops::SparseMatrix::from_triplets({rows.node(), cols.node(), values.node()}, shape.extents));
}

/// Likewise, where row i has the entries from `row_starts(i)` up to `row_starts(i + 1)`.
template <Expression Starts, Expression Cols, Expression Values>
[[nodiscard]] auto sparse_from_csr(const Starts& row_starts, const Cols& cols, const Values& values,
                                   const detail::MatrixShape& shape) {
  detail::require_sparse_parts<Starts, Cols, Values>();
  return Sparse<detail::ElementOf<Values>>(
      detail::ops::SparseMatrix::from_csr(row_starts.node(), cols.node(), values.node(), shape.extents));
}

/// The dense product with a vector or a matrix. Elements that are not stored take no part in it.
template <class T, Expression B>
[[nodiscard]] auto matmul(const Sparse<T>& a, const B& b) {
  return detail::sparse_product<T, B>(a.untyped().times(b.node()));
}
template <Expression A, class T>
[[nodiscard]] auto matmul(const A& a, const Sparse<T>& b) {
  return detail::sparse_product<T, A>(b.untyped().after(a.node()));
}
template <class T, class U>
Sparse<T> matmul(const Sparse<T>& /*unused*/, const Sparse<U>& /*unused*/) {
  static_assert(detail::never<T>,
                "fusemat: only one side of matmul may be sparse; write matmul(a, matmul(b, x)) or to_dense(b)");
  return {};
}

/// Its entries are sorted when they are first needed in that order, once for all copies of `a`.
template <class T>
[[nodiscard]] Sparse<T> transpose(const Sparse<T>& a) {
  return Sparse<T>(a.untyped().transposed());
}

/// A positive offset lies above the main diagonal.
template <class T>
[[nodiscard]] Vector<T> diagonal(const Sparse<T>& a, Extent offset = 0) {
  return Vector<T>(a.untyped().diagonal(offset.value));
}

template <class T>
[[nodiscard]] Matrix<T> to_dense(const Sparse<T>& a) {
  return Matrix<T>(a.untyped().to_dense());
}

template <class T>
[[nodiscard]] Sparse<T> to_device(const Sparse<T>& a, Device device) {
  return Sparse<T>(a.untyped().on(device));
}

}  // namespace fusemat
