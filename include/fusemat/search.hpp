#pragma once

// Finding elements.

#include "fusemat/arrange.hpp"
#include "fusemat/detail/ops/reduce.hpp"

namespace fusemat {

/// Where each value would go in an ascending vector to keep it in order. NaN sorts last.
template <Expression S, Operand V>
[[nodiscard]] auto searchsorted(S&& sorted, V&& values, side which = side::left) {
  using namespace detail;
  static_assert(rank_of<S> == 1,
                "fusemat: searchsorted searches a vector; for rows write count_nonzero(rows < v, axis(1))");
  require_order<type_in<S>, type_in<V>>();
  // An integer keeps its own type, because it need not fit the vector's.
  constexpr DType common = common_type(Op::Less, std::array{operand_type<S>, operand_type<V>});
  constexpr DType scalar_type = is_inexact(common) ? common : type_in<V>;
  return Result<std::int64_t, rank_of<V>, S, V>(ops::searchsorted(
      node_of(std::forward<S>(sorted)), node_of(std::forward<V>(values), scalar_type, "searchsorted"), which));
}

/// The positions of the true or non-zero elements. It waits for their count.
template <Expression E>
[[nodiscard]] Vector<std::int64_t> nonzero(E&& vector) {
  static_assert(detail::rank_of<E> == 1, "fusemat: nonzero takes a vector; write nonzero(reshape(a, -1))");
  return Vector<std::int64_t>(detail::ops::nonzero(detail::node_of(std::forward<E>(vector))));
}

/// The parts of `a` along an axis, or of the flattened array, where `mask` is true. It waits for their count.
template <Expression M, Expression E, class Axis = detail::Flat>
[[nodiscard]] auto compress(M&& mask, E&& a, const Axis& along = {}) {
  using namespace detail;
  static_assert(rank_of<M> == 1, "fusemat: compress takes a vector as its mask; write compress(reshape(mask, -1), a)");
  return Like<E, rank_along<E, Axis>>(
      ops::compress(node_of(std::forward<M>(mask)), node_of(std::forward<E>(a)), axis_or_flat(along)));
}

}  // namespace fusemat
