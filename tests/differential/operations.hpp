#pragma once

// What each operation means, for single elements. It shares no code with the kernels' prelude.

#include <span>

#include "cells.hpp"

namespace differential {

/// The body of the one `Function` that programs call, on two floats.
inline constexpr const char* function_body = "return a < b ? b - a : a + a;";

/// Whether devices may differ in the last bits of `op` on this type.
bool is_approximate(Op op, DType operand_type);

Cell apply(Op op, DType operand_type, DType result_type, std::span<const Cell> operands);

/// How far a device's `result` of an approximate operation may be from the interpreter's.
double tolerance(Op op, DType operand_type, std::span<const Cell> operands, const Cell& result);

/// Element `index` of a draw.
Cell drawn(const Statement& draw, std::int64_t index);

inline std::uint64_t first_block_of(const Statement& draw) {
  return (draw.seed >> (draw.seed % 61 + 2)) + static_cast<std::uint64_t>(draw.extent);
}
inline std::int64_t blocks_of(const Statement& draw) {
  return (element_count(draw.shape) * size_of(draw.type) + 15) / 16;
}

/// Folds elements one by one, and works out how much another order could change the result.
class Accumulator {
 public:
  /// A reduction's sum must be about as accurate as a pairwise one; other sums may add their terms in turn.
  Accumulator(Fold fold, DType type, bool is_reduction = false);

  void add(const Cell& term);
  [[nodiscard]] Cell result() const;
  [[nodiscard]] double magnitude() const { return magnitude_; }

 private:
  void add_to_sum(const Cell& term);
  void add_to_product(const Cell& term);
  [[nodiscard]] Cell sum() const;
  [[nodiscard]] Cell product() const;

  Fold fold_;
  DType type_;
  bool is_reduction_;
  std::int64_t count_ = 0;
  std::int64_t position_ = 0;  ///< of the least or greatest
  Cell value_;
  long double re_, im_ = 0;
  double magnitude_ = 0;  ///< of the finite terms of a sum; for a product, of the exponents of its factors
  double slack_ = 0;
  bool whole_ = true;
  bool loose_zero_ = false;
};

}  // namespace differential
