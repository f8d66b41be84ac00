#pragma once

// Contractions. Their results have the type of a `matmul` of the same operands.

#include "fusemat/detail/einsum_text.hpp"
#include "fusemat/product.hpp"

namespace fusemat {
namespace detail {

template <EinsumFault fault>
constexpr void require_good_text() {
  static_assert(fault != EinsumFault::Syntax,
                "fusemat: the text has letters and at most one ... for each array, commas between the operands, and "
                "-> before the result, as in ij,jk->ik");
  static_assert(fault != EinsumFault::OperandCount,
                "fusemat: einsum takes one array for each term before the arrow, and at most 12");
  static_assert(fault != EinsumFault::Rank,
                "fusemat: a term has one letter for each axis of its array; write ... for any others");
  static_assert(fault != EinsumFault::Output,
                "fusemat: each letter of the result must come from an operand, and stand there only once");
  static_assert(fault != EinsumFault::LostEllipsis,
                "fusemat: the result must keep the axes that ... stands for; write ... after the arrow too");
  static_assert(fault != EinsumFault::TooManyAxes, "fusemat: an array has at most 8 axes; merge some with reshape");
}

template <class First, class... Others>
constexpr DType promote_all() {
  DType type = type_in<First>;
  ((type = promote(type, type_in<Others>)), ...);
  return type;
}

template <Text text, int... ranks>
inline constexpr EinsumText einsum_text{{text.characters, sizeof text.characters - 1}, {ranks...}};

}  // namespace detail

/// NumPy's `einsum`, as `einsum<"ij,jk,kl->il">(a, b, c)`. It multiplies pairs, in the order with the fewest terms.
template <detail::Text text, Expression... Es>
  requires(sizeof...(Es) > 0)
[[nodiscard]] auto einsum(const Es&... operands) {
  using namespace detail;
  constexpr const EinsumText& parsed = einsum_text<text, Es::rank...>;
  require_good_text<parsed.fault()>();
  constexpr DType type = promote_all<Es...>();
  const std::array<Ref, sizeof...(Es)> nodes{operands.node()...};
  return Result<TypeOf<widened(type)>, parsed.output().rank, Es...>(
      ops::einsum(nodes, parsed.inputs(), parsed.output(), type));
}

/// Sums the products along each of `axes_of_a` and its partner in `axes_of_b`. The other axes of `a` come first.
template <Expression A, Expression B, std::size_t Count>
[[nodiscard]] auto tensordot(const A& a, const B& b, const Axes<Count>& axes_of_a, const Axes<Count>& axes_of_b) {
  using namespace detail;
  constexpr int summed = static_cast<int>(Count);
  static_assert(summed <= std::min(A::rank, B::rank), "fusemat: more axes than the array has; name each at most once");
  return Product<std::max(A::rank + B::rank - 2 * summed, 0), A, B>(
      ops::tensordot(a.node(), b.node(), to_dims(axes_of_a.numbers), to_dims(axes_of_b.numbers)));
}

}  // namespace fusemat
