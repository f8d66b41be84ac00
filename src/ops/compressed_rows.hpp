#pragma once

// How a sparse matrix is stored.

#include "fusemat/detail/ops/sparse.hpp"

namespace fusemat::detail::ops {

/// Its arrays are stored. They are handles so that pending work is not taken to be what keeps them alive.
struct CompressedRows {
  /// `entries` are within the shape and in row-major order, with no place twice. It waits for the rows' lengths.
  CompressedRows(const Triplets& entries, const Shape<2>& extents);

  /// In row-major order.
  [[nodiscard]] Triplets entries() const;
  [[nodiscard]] CompressedRows transposed() const;
  [[nodiscard]] CompressedRows on(Device device) const;
  /// `dense` has a row for each column.
  [[nodiscard]] Ref times(Ref dense) const;

  Shape<2> shape;
  std::int64_t count;
  std::int64_t longest_row = 0;
  Handle row_starts;

  // The operands of `routines::sparse_product`, which knows only of the rows that are filled.
  Handle values, cols;
  Handle filled_starts, rows_before, row_ends;
  /// The number of each row among those, or -1. Null if all are filled.
  Handle filled_numbers;
};

/// The row of each of `count` entries.
Ref rows_of_entries(const Ref& row_starts, std::int64_t count);

/// Those at `positions`, which are in range.
Triplets entries_at(const Triplets& entries, const Ref& positions);

/// A vector of `count` sums, of the `terms` whose `places` name each. The places are in range.
Ref sums_by_place(const Ref& places, Ref terms, std::int64_t count);

}  // namespace fusemat::detail::ops
