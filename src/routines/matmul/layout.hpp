#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

#include "routines/matmul/call.hpp"

namespace fusemat::routines {

/// A matrix in the terms of a row-major BLAS.
struct BlasLayout {
  bool transposed = false;   ///< its columns are contiguous, not its rows
  std::int64_t leading = 0;  ///< elements from one contiguous line to the next

  static BlasLayout of(const MatmulCall::Matrix& matrix, std::int64_t rows, std::int64_t columns) {
    const bool by_rows = matrix.column_stride == 1 && (matrix.row_stride >= columns || rows == 1);
    if (by_rows) return {false, std::max(matrix.row_stride, columns)};
    return {true, std::max(matrix.column_stride, rows)};
  }

  friend auto operator<=>(const BlasLayout&, const BlasLayout&) = default;
};

}  // namespace fusemat::routines
