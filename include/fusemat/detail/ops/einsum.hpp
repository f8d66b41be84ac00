#pragma once

// Contractions of labelled axes.

#include <array>
#include <span>
#include <string_view>

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

/// Every order of contraction is weighed, which takes three times as long with each operand.
inline constexpr int most_einsum_operands = 12;

/// A character for each axis of an array: a letter, or a digit for one that `...` stands for.
struct Labels {
  std::array<char, max_rank> characters{};
  int rank = 0;

  [[nodiscard]] constexpr std::string_view text() const { return {characters.data(), static_cast<std::size_t>(rank)}; }
};

/// Converts `operands` to `type`, and gives `widened(type)`.
Ref einsum(std::span<const Ref> operands, std::span<const Labels> inputs, const Labels& output, DType type);

Ref tensordot(const Ref& a, const Ref& b, const Dims& axes_of_a, const Dims& axes_of_b);

}  // namespace fusemat::detail::ops
