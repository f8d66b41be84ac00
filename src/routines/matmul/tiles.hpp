#pragma once

// Cuts a matrix product into calls that a BLAS can take, as those count in 32 bits.

#include <cstdint>
#include <limits>

#include "routines/matmul/call.hpp"

namespace fusemat::routines {

/// A part of a product. Its result, and an addend of the result's shape, lie inside those of the whole.
struct ProductPiece : MatmulCall {
  std::int64_t result_row_stride = 0;
  std::int64_t result_batch_stride = 0;
};

/// A tile is a block of the result, which does not depend on any other.
class ProductTiles {
 public:
  struct Shape {
    std::int64_t batches, m, n;
  };

  /// Tiles are no larger than `wanted`, and no extent or stride between lines of a piece passes `limit`.
  ProductTiles(const MatmulCall& call, Shape wanted, std::int64_t limit = std::numeric_limits<std::int32_t>::max());

  [[nodiscard]] std::int64_t count() const { return counts_.batches * counts_.m * counts_.n; }

  /// The pieces of a tile must run in this order: each adds to the result of the one before.
  template <class Visit>
  void for_each_piece(std::int64_t tile, const Visit& visit) const {
    for (std::int64_t term = 0; term < call_.k; term += terms_) visit(piece(tile, term));
  }

 private:
  [[nodiscard]] ProductPiece piece(std::int64_t tile, std::int64_t first_term) const;

  const MatmulCall& call_;
  std::int64_t limit_;
  Shape tile_{};
  Shape counts_{};
  std::int64_t terms_ = 0;  ///< of each sum that one piece adds up
};

}  // namespace fusemat::routines
