#pragma once

// Several arrays made into one.

#include <vector>

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/arrange.hpp"

namespace fusemat {
namespace detail {

/// The arguments of `concatenate` or `stack`: arrays, then perhaps an axis.
struct Parts {
  template <class A>
  void add(A&& argument) {
    if constexpr (Expression<A>) {
      nodes.push_back(node_of(std::forward<A>(argument)));
    } else {
      axis = axis_number(argument);
    }
  }

  std::vector<Ref> nodes;
  std::int64_t axis = 0;
};

using Join = Ref (&)(std::vector<Ref>, DType, std::int64_t);

template <class First, class... Rest>
constexpr DType joined_type() {
  DType type = type_in<First>;
  ((type = Expression<Rest> ? promote(type, type_in<Rest>) : type), ...);
  return type;
}

template <int NewAxes, class First, class... Rest>
auto join_arguments(Join join, First&& first, Rest&&... rest) {
  static_assert(((!Expression<Rest> || rank_of<Rest> == rank_of<First>) && ...),
                "fusemat: the parts must have one rank; add axes with a(new_axis) or reshape");
  static_assert((0 + ... + int{!Expression<Rest>}) <= 1, "fusemat: after the arrays write one axis(k)");
  constexpr DType type = joined_type<First, Rest...>();
  Parts parts;
  parts.add(std::forward<First>(first));
  (parts.add(std::forward<Rest>(rest)), ...);
  return Result<TypeOf<type>, rank_of<First> + NewAxes, First, Rest...>(join(std::move(parts.nodes), type, parts.axis));
}

template <int NewAxes, class E>
auto join_vector(Join join, std::vector<E> arrays, std::int64_t axis) {
  Parts parts;
  for (E& array : arrays) parts.add(std::move(array));
  return Like<E, rank_of<E> + NewAxes>(join(std::move(parts.nodes), type_in<E>, axis));
}

}  // namespace detail

/// `concatenate(a, b, ..., axis(k))` joins arrays end to end along an axis, by default the first.
template <Expression First, class... Rest>
[[nodiscard]] auto concatenate(First&& first, Rest&&... rest) {
  return detail::join_arguments<0>(detail::ops::concatenate, std::forward<First>(first), std::forward<Rest>(rest)...);
}
template <Expression E, class Axis = Axes<1>>
[[nodiscard]] auto concatenate(std::vector<E> arrays, const Axis& along = axis(0)) {
  return detail::join_vector<0>(detail::ops::concatenate, std::move(arrays), detail::axis_number(along));
}

/// `stack(a, b, ..., axis(k))` joins arrays of one shape along a new axis, by default the first.
template <Expression First, class... Rest>
[[nodiscard]] auto stack(First&& first, Rest&&... rest) {
  return detail::join_arguments<1>(detail::ops::stack, std::forward<First>(first), std::forward<Rest>(rest)...);
}
template <Expression E, class Axis = Axes<1>>
[[nodiscard]] auto stack(std::vector<E> arrays, const Axis& along = axis(0)) {
  return detail::join_vector<1>(detail::ops::stack, std::move(arrays), detail::axis_number(along));
}

}  // namespace fusemat
