#pragma once

// Functions that move elements about. Each is an index map inside whichever kernel uses it, and keeps the element type.

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/arrange.hpp"

namespace fusemat {

/// Reverses the order of the axes.
template <Expression E>
[[nodiscard]] auto transpose(E&& a) {
  return detail::Like<E>(detail::ops::transpose(detail::node_of(std::forward<E>(a))));
}

/// Axis k of the result is axis `order[k]` of `a`.
template <Expression E, std::size_t Count>
[[nodiscard]] auto transpose(E&& a, const Axes<Count>& order) {
  static_assert(Count == detail::rank_of<E>, "fusemat: transpose needs every axis once, as in axes(0, 2, 1)");
  return detail::Like<E>(detail::ops::transpose(detail::node_of(std::forward<E>(a)), detail::to_dims(order.numbers)));
}

/// The same elements in row-major order. One extent may be -1, for whatever is left.
template <Expression E, detail::ShapeLike S = Shape<0>>
[[nodiscard]] auto reshape(E&& a, const S& shape) {
  return detail::Like<E, detail::shape_rank<S>>(
      detail::ops::reshape_to(detail::node_of(std::forward<E>(a)), detail::to_dims(shape)));
}
template <Expression E, std::size_t Rank>
[[nodiscard]] auto reshape(E&& a, const detail::Braced<Rank>& shape) {
  return reshape(std::forward<E>(a), detail::to_shape(shape));
}

template <Expression E, detail::ShapeLike S>
[[nodiscard]] auto broadcast_to(E&& a, const S& shape) {
  static_assert(detail::shape_rank<S> >= detail::rank_of<E>,
                "fusemat: broadcasting cannot remove axes; reduce or reshape");
  return detail::Like<E, detail::shape_rank<S>>(
      detail::ops::broadcast_to(detail::node_of(std::forward<E>(a)), detail::to_dims(shape), "broadcast_to"));
}
template <Expression E, std::size_t Rank>
[[nodiscard]] auto broadcast_to(E&& a, const detail::Braced<Rank>& shape) {
  return broadcast_to(std::forward<E>(a), detail::to_shape(shape));
}

/// Replaces two axes by their diagonal, which becomes the last axis. A positive offset lies above the main diagonal.
template <Expression E>
[[nodiscard]] auto diagonal(E&& a, Extent offset = 0, const Axes<2>& plane = axes(0, 1)) {
  static_assert(detail::rank_of<E> >= 2, "fusemat: diagonal needs a matrix; to build one write eye<T>(n) * v");
  return detail::Like<E, detail::rank_of<E> - 1>(
      detail::ops::diagonal(detail::node_of(std::forward<E>(a)), offset.value, detail::to_dims(plane.numbers)));
}

/// Zeros the elements above a diagonal of the last two axes.
template <Expression E>
[[nodiscard]] auto tril(E&& a, Extent offset = 0) {
  static_assert(detail::rank_of<E> >= 2, "fusemat: tril needs a matrix; write broadcast_to(v, {n, n}) first");
  return detail::Like<E>(detail::ops::tril(detail::node_of(std::forward<E>(a)), offset.value));
}

/// Zeros the elements below a diagonal of the last two axes.
template <Expression E>
[[nodiscard]] auto triu(E&& a, Extent offset = 0) {
  static_assert(detail::rank_of<E> >= 2, "fusemat: triu needs a matrix; write broadcast_to(v, {n, n}) first");
  return detail::Like<E>(detail::ops::triu(detail::node_of(std::forward<E>(a)), offset.value));
}

namespace detail {

/// The default for an optional axis: work on the elements in row-major order.
struct Flat {};

template <class Axis>
ops::AxisOrFlat axis_or_flat(const Axis& axis) {
  if constexpr (std::is_same_v<Axis, Flat>) {
    return std::nullopt;
  } else {
    return axis_number(axis);
  }
}

/// The rank of `E` once it has been flattened, if `Axis` asks for that.
template <class E, class Axis>
inline constexpr int rank_along = std::is_same_v<Axis, Flat> ? 1 : rank_of<E>;

template <Expression I>
Ref index_node(I&& indices) {
  static_assert(is_integer(type_in<I>),
                "fusemat: indices are integers; write cast<int>(indices), or for a mask compress(mask, a) or where");
  return node_of(std::forward<I>(indices));
}

}  // namespace detail

/// Moves every element `shift` places on, wrapping around.
template <Expression E, class Axis = detail::Flat>
[[nodiscard]] auto roll(E&& a, Extent shift, const Axis& along = {}) {
  return detail::Like<E>(
      detail::ops::roll(detail::node_of(std::forward<E>(a)), shift.value, detail::axis_or_flat(along)));
}

/// How much `pad` adds at the two ends of one axis.
struct Padding {
  Extent before;
  Extent after;
};

/// Surrounds `a` with `fill`: a value or a `pad_mode`. `widths` has a pair for each axis, or one pair for them all.
template <Expression E, std::size_t Count, class Fill = bool>
[[nodiscard]] auto pad(E&& a, const Padding (&widths)[Count], Fill fill = {}) {
  static_assert(Count == 1 || Count == detail::rank_of<E>, "fusemat: pad takes one {before, after} for each axis");
  static_assert(
      std::is_same_v<Fill, pad_mode> || (Element<Fill> && detail::adapts(detail::dtype_of<Fill>, detail::type_in<E>)),
      "fusemat: pad fills with a pad_mode, or with a scalar of the elements' kind; convert it or cast the array");
  detail::ops::Margins margins;
  for (std::size_t k = 0; margins.before.size() < detail::rank_of<E>; ++k) {
    margins.before.push_back(widths[k % Count].before.value);
    margins.after.push_back(widths[k % Count].after.value);
  }
  return detail::Like<E>(detail::ops::pad(detail::node_of(std::forward<E>(a)), margins, fill));
}
template <Expression E, std::integral Width, class Fill = bool>
[[nodiscard]] auto pad(E&& a, Width width, Fill fill = {}) {
  return pad(std::forward<E>(a), {Padding{width, width}}, fill);
}

/// The elements at `indices` along an axis, which the axes of `indices` replace.
template <Expression E, Expression I, class Axis = detail::Flat>
[[nodiscard]] auto take(E&& a, I&& indices, const Axis& along = {}) {
  constexpr int rank = std::max(detail::rank_along<E, Axis> - 1, 0) + detail::rank_of<I>;
  return detail::Result<detail::ElementOf<E>, rank, E, I>(detail::ops::take(
      detail::node_of(std::forward<E>(a)), detail::index_node(std::forward<I>(indices)), detail::axis_or_flat(along)));
}

/// For axis 1 of a matrix, `result(i, j) = a(i, indices(i, j))`. Along the other axes the two broadcast.
template <Expression E, Expression I, class Axis>
[[nodiscard]] auto take_along_axis(E&& a, I&& indices, const Axis& along) {
  static_assert(detail::rank_of<E> == detail::rank_of<I>,
                "fusemat: take_along_axis needs indices of the array's rank; add new_axis or keep_dims, or write take");
  return detail::Result<detail::ElementOf<E>, detail::rank_of<E>, E, I>(detail::ops::take_along_axis(
      detail::node_of(std::forward<E>(a)), detail::index_node(std::forward<I>(indices)), detail::axis_number(along)));
}

}  // namespace fusemat
