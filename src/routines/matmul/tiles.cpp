#include "routines/matmul/tiles.hpp"

#include <algorithm>

#include "base/rounding.hpp"
#include "routines/matmul/layout.hpp"

namespace fusemat::routines {
namespace {

const std::byte* advanced(const void* data, DType type, std::int64_t elements) {
  return static_cast<const std::byte*>(data) + elements * size_of(type);
}

}  // namespace

ProductTiles::ProductTiles(const MatmulCall& call, Shape wanted, std::int64_t limit) : call_(call), limit_(limit) {
  // A power of two keeps each piece as well aligned as the whole.
  const std::int64_t longest = power_of_two_in(limit);
  tile_ = {std::min(wanted.batches, longest), std::min(wanted.m, longest), std::min(wanted.n, longest)};
  terms_ = std::min(call.k, longest);

  // Lines that lie too far apart are taken one at a time. There can be only a few, or they would not fit in memory.
  if (const auto a = BlasLayout::of(call.a, call.m, call.k); a.leading > limit) (a.transposed ? terms_ : tile_.m) = 1;
  if (const auto b = BlasLayout::of(call.b, call.k, call.n); b.leading > limit) (b.transposed ? tile_.n : terms_) = 1;
  if (call.n > limit) tile_.m = 1;

  counts_ = {(call.batches - 1) / tile_.batches + 1, (call.m - 1) / tile_.m + 1, (call.n - 1) / tile_.n + 1};
}

ProductPiece ProductTiles::piece(std::int64_t tile, std::int64_t first_term) const {
  const std::int64_t batch = tile / counts_.n / counts_.m * tile_.batches;
  const std::int64_t row = tile / counts_.n % counts_.m * tile_.m;
  const std::int64_t column = tile % counts_.n * tile_.n;

  ProductPiece piece{call_};
  piece.batches = std::min(tile_.batches, call_.batches - batch);
  piece.m = std::min(tile_.m, call_.m - row);
  piece.n = std::min(tile_.n, call_.n - column);
  piece.k = std::min(terms_, call_.k - first_term);

  // The stride of a lone line is never followed, so its length will do.
  const auto crop = [&](MatmulCall::Matrix& matrix, std::int64_t top, std::int64_t left, std::int64_t rows,
                        std::int64_t columns) {
    matrix.data = advanced(matrix.data, call_.operand_type,
                           batch * matrix.batch_stride + top * matrix.row_stride + left * matrix.column_stride);
    if (matrix.row_stride > limit_) matrix.row_stride = columns;
    if (matrix.column_stride > limit_) matrix.column_stride = rows;
  };
  crop(piece.a, row, first_term, piece.m, piece.k);
  crop(piece.b, first_term, column, piece.k, piece.n);
  piece.result_row_stride = call_.n > limit_ ? piece.n : call_.n;
  piece.result_batch_stride = call_.batch_spacing * call_.m * call_.n;

  const std::int64_t corner = batch * piece.result_batch_stride + row * call_.n + column;
  piece.result = static_cast<std::byte*>(call_.result) + corner * size_of(call_.result_type);
  if (first_term > 0) {
    piece.addend_kind = MatmulCall::Addend::Matrix;
    piece.addend = piece.result;
  } else if (call_.addend_kind != MatmulCall::Addend::None) {
    piece.addend =
        advanced(call_.addend, call_.result_type, call_.addend_kind == MatmulCall::Addend::Row ? column : corner);
  }
  return piece;
}

}  // namespace fusemat::routines
