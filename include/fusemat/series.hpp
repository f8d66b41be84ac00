#pragma once

// Functions of neighbouring samples.

#include <array>
#include <optional>

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/reduce.hpp"

namespace fusemat {

/// Each element less the one before it, `order` times over. Of bools, whether the two differ.
template <Expression E>
[[nodiscard]] auto diff(const E& a, Extent order = 1, const Axes<1>& along = axis(-1)) {
  using namespace detail;
  return Result<TypeOf<widened(type_in<E>)>, E::rank, E>(ops::diff(a.node(), order.value, along.numbers[0]));
}
template <Expression E>
[[nodiscard]] auto diff(const E& a, const Axes<1>& along) {
  return fusemat::diff(a, 1, along);
}

namespace detail {

template <class X, class P, class V>
auto interpolated(const X& x, const P& points, const V& values, const std::optional<ops::Outside>& outside) {
  static_assert(P::rank == 1 && V::rank == 1, "fusemat: the points and their values are vectors; write a(i) for a row");
  require_order<type_in<X>, type_in<P>>();
  constexpr DType type = mean_type(common_type(Op::Add, std::array{operand_type<X>, operand_type<P>, operand_type<V>}));
  return Result<TypeOf<type>, rank_of<X>, X, P, V>(
      ops::interp(node_of(x, real_type(type), "interp"), points.node(), values.node(), type, outside));
}

}  // namespace detail

/// At each `x`, the line through `values` at the ascending `points`. Outside them it is the nearest value.
template <Operand X, Expression P, Expression V>
[[nodiscard]] auto interp(const X& x, const P& points, const V& values) {
  return detail::interpolated(x, points, values, std::nullopt);
}

/// Likewise, but `left` below the points and `right` above them.
template <Operand X, Expression P, Expression V, Element Left, Element Right>
[[nodiscard]] auto interp(const X& x, const P& points, const V& values, Left left, Right right) {
  using namespace detail;
  static_assert(is_complex(type_in<V>) || !(is_complex(dtype_of<Left>) || is_complex(dtype_of<Right>)),
                "fusemat: this would drop the imaginary part; cast the values to a complex type");
  return interpolated(x, points, values, ops::Outside{left, right});
}

}  // namespace fusemat
