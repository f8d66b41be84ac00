#pragma once

// Sparse matrices.

#include <memory>

#include "fusemat/detail/graph.hpp"
#include "fusemat/shape.hpp"

namespace fusemat::detail::ops {

struct CompressedRows;

/// Three vectors, with an element for each entry of a matrix.
struct Triplets {
  Ref rows, cols, values;
};

/// It never changes, so copies share all that it holds, and so does its transpose. A new or moved-from one is 0 x 0.
class SparseMatrix {
 public:
  explicit SparseMatrix(DType type) : type_(type) {}

  /// These wait for their checks.
  static SparseMatrix from_triplets(Triplets entries, const Shape<2>& shape);
  static SparseMatrix from_csr(Ref row_starts, Ref cols, Ref values, const Shape<2>& shape);

  [[nodiscard]] Shape<2> shape() const;
  [[nodiscard]] std::int64_t entry_count() const;
  [[nodiscard]] Device device() const;

  /// Indices are int64.
  [[nodiscard]] Ref row_starts() const;
  [[nodiscard]] Ref row_indices() const;
  [[nodiscard]] Ref col_indices() const;
  [[nodiscard]] Ref values() const;

  [[nodiscard]] SparseMatrix transposed() const;
  [[nodiscard]] SparseMatrix on(Device device) const;
  [[nodiscard]] Ref diagonal(std::int64_t offset) const;
  [[nodiscard]] Ref to_dense() const;

  /// With a vector or a matrix on the right, and on the left.
  [[nodiscard]] Ref times(Ref dense) const;
  [[nodiscard]] Ref after(Ref dense) const;

 private:
  class Forms;

  explicit SparseMatrix(CompressedRows rows);

  /// The first call for a transpose sorts its entries.
  [[nodiscard]] std::shared_ptr<const CompressedRows> by_rows() const;
  /// In whichever order needs no sorting.
  [[nodiscard]] Triplets unordered_entries() const;

  DType type_;
  std::shared_ptr<Forms> forms_;
  bool is_transposed_ = false;
};

}  // namespace fusemat::detail::ops
