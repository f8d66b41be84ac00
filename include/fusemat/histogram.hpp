#pragma once

// Counting the elements of an array of any rank by their values. With `weighted_by(w)` last, each adds its weight
// instead of 1.

#include <cstdint>
#include <utility>

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/histogram.hpp"
#include "fusemat/expr.hpp"

namespace fusemat {

/// What `weighted_by` returns.
template <Expression W>
struct Weights {
  W values;
};

/// A weight for each element, or an array that broadcasts to that.
template <Expression W>
[[nodiscard]] Weights<W> weighted_by(const W& weights) {
  return {weights};
}

namespace detail {

/// The result of `count(weights)`, which gets null if there are none.
template <class... Es, class Count>
auto counted(const Count& count) {
  return Result<std::int64_t, 1, Es...>(count(Ref{}));
}
template <class... Es, class Count, class W>
auto counted(const Count& count, const Weights<W>& weights) {
  return Result<TypeOf<sum_type(type_in<W>)>, 1, W, Es...>(count(weights.values.node()));
}

}  // namespace detail

/// In `bins` equal bins from `low` to `high`. Each holds its left edge, and the last also its right.
template <Expression E, class... W>
  requires(sizeof...(W) <= 1)
[[nodiscard]] auto histogram(const E& a, std::int64_t bins, double low, double high, const Weights<W>&... weights) {
  detail::require_order<detail::type_in<E>>();
  return detail::counted<E>(
      [&](detail::Ref w) { return detail::ops::histogram(a.node(), bins, low, high, std::move(w)); }, weights...);
}

/// In the bins between ascending `edges`, which it waits for, to check them.
template <Expression E, Expression Edges, class... W>
  requires(sizeof...(W) <= 1)
[[nodiscard]] auto histogram(const E& a, const Edges& edges, const Weights<W>&... weights) {
  static_assert(Edges::rank == 1,
                "fusemat: the edges are a vector; for equal bins write histogram(a, bins, low, high)");
  detail::require_order<detail::type_in<E>, detail::type_in<Edges>>();
  return detail::counted<E, Edges>(
      [&](detail::Ref w) { return detail::ops::histogram(a.node(), edges.node(), std::move(w)); }, weights...);
}

/// How often each of 0, 1, ..., `count` - 1 occurs. Any other key is an IndexError.
template <Expression E, class... W>
  requires(sizeof...(W) <= 1)
[[nodiscard]] auto bincount(const E& keys, std::int64_t count, const Weights<W>&... weights) {
  static_assert(!detail::is_inexact(detail::type_in<E>),
                "fusemat: bincount counts integers; write histogram(a, bins, low, high)");
  return detail::counted<E>([&](detail::Ref w) { return detail::ops::bincount(keys.node(), count, std::move(w)); },
                            weights...);
}

}  // namespace fusemat
