#pragma once

// Linear recurrences along an axis.

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/recurrence.hpp"

namespace fusemat {
namespace detail {

template <class... Operands>
inline constexpr DType recurrence_type = mean_type(common_type(Op::Add, std::array{operand_type<Operands>...}));

}  // namespace detail

/// `x` through the filter `a(0) y(n) + a(1) y(n - 1) + ... = b(0) x(n) + b(1) x(n - 1) + ...`, which starts at rest.
/// `b` and `a` are vectors, or numbers.
template <Operand B, Operand A, Expression X>
[[nodiscard]] auto lfilter(const B& b, const A& a, const X& x, const Axes<1>& along = axis(-1)) {
  using namespace detail;
  static_assert(rank_of<B> <= 1 && rank_of<A> <= 1, "fusemat: the coefficients are vectors; write lfilter(b, a, x)");
  static_assert(X::rank > 0, "fusemat: a scalar has no axis to filter along; write lfilter(b, a, x)");
  constexpr DType type = recurrence_type<B, A, X>;
  return Array<TypeOf<type>, X::rank>(
      ops::lfilter(node_of(b, type, "lfilter"), node_of(a, type, "lfilter"), x.node(), type, along.numbers[0]));
}

/// Likewise with coefficients in braces, which keep their precision but do not widen the result.
template <Expression X>
[[nodiscard]] auto lfilter(std::initializer_list<double> b, std::initializer_list<double> a, const X& x,
                           const Axes<1>& along = axis(-1)) {
  using namespace detail;
  static_assert(X::rank > 0, "fusemat: a scalar has no axis to filter along; write lfilter(b, a, x)");
  constexpr DType type = recurrence_type<X>;
  return Array<TypeOf<type>, X::rank>(ops::lfilter(std::span(b), std::span(a), x.node(), type, along.numbers[0]));
}

/// The `x` for which `lower(i) x(i - 1) + middle(i) x(i) + upper(i) x(i + 1) = right(i)` along an axis. It does not
/// pivot. The diagonals broadcast to `right`, and a vector runs along that axis.
template <Operand Lower, Operand Middle, Operand Upper, Expression Right>
[[nodiscard]] auto solve_tridiagonal(const Lower& lower, const Middle& middle, const Upper& upper, const Right& right,
                                     const Axes<1>& along = axis(-1)) {
  using namespace detail;
  static_assert(Right::rank >= std::max({1, rank_of<Lower>, rank_of<Middle>, rank_of<Upper>}),
                "fusemat: the right-hand side has all the axes; write broadcast_to(right, shape)");
  constexpr DType type = recurrence_type<Lower, Middle, Upper, Right>;
  constexpr std::string_view what = "solve_tridiagonal";
  return Array<TypeOf<type>, Right::rank>(
      ops::solve_tridiagonal(node_of(lower, type, what), node_of(middle, type, what), node_of(upper, type, what),
                             right.node(), type, along.numbers[0]));
}

}  // namespace fusemat
