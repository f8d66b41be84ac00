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

/// Swaps the last two axes, and so transposes each matrix of a batch.
template <Expression E>
[[nodiscard]] auto matrix_transpose(const E& a) {
  static_assert(E::rank >= 2, "fusemat: matrix_transpose needs a matrix; to make a column write v(all, new_axis)");
  return detail::Like<E>(detail::ops::move_axis(a.node(), {-1}, {-2}));
}

/// Puts the axes `from` at the places `to`. The others keep their order.
template <Expression E, std::size_t Count>
[[nodiscard]] auto move_axis(const E& a, const Axes<Count>& from, const Axes<Count>& to) {
  using namespace detail;
  return Like<E>(ops::move_axis(a.node(), to_dims(from.numbers), to_dims(to.numbers)));
}

/// Drops axes of extent 1.
template <Expression E, std::size_t Count>
[[nodiscard]] auto squeeze(const E& a, const Axes<Count>& dropped) {
  using namespace detail;
  static_assert(int{Count} <= E::rank, "fusemat: more axes than the array has; name only those of extent 1");
  return Like<E, std::max(E::rank - int{Count}, 0)>(ops::squeeze(a.node(), to_dims(dropped.numbers)));
}

/// Reverses the elements along some axes, by default all of them.
template <Expression E, std::size_t Count>
[[nodiscard]] auto flip(const E& a, const Axes<Count>& along) {
  return detail::Like<E>(detail::ops::flip(a.node(), detail::to_dims(along.numbers)));
}
template <Expression E>
[[nodiscard]] auto flip(const E& a) {
  return detail::Like<E>(detail::ops::flip(a.node()));
}

/// Every run of neighbours of these lengths along these axes. A new last axis for each length goes through a run.
template <Expression E, detail::ShapeLike S, std::size_t Count = 1>
[[nodiscard]] auto sliding_window(const E& a, const S& lengths, const Axes<Count>& along = axis(-1)) {
  using namespace detail;
  static_assert(shape_rank<S> == int{Count}, "fusemat: each length has its axis; write {3, 3} with axes(0, 1)");
  return Like<E, E::rank + int{Count}>(ops::sliding_window(a.node(), to_dims(lengths), to_dims(along.numbers)));
}
template <Expression E, std::size_t Count>
[[nodiscard]] auto sliding_window(const E& a, const detail::Braced<Count>& lengths, const Axes<Count>& along) {
  return fusemat::sliding_window(a, detail::to_shape(lengths), along);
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
  static_assert(detail::rank_of<E> >= 2, "fusemat: diagonal needs a matrix; to build one write diag(v)");
  return detail::Like<E, detail::rank_of<E> - 1>(
      detail::ops::diagonal(detail::node_of(std::forward<E>(a)), offset.value, detail::to_dims(plane.numbers)));
}

/// Of a vector, the square matrix that has it on a diagonal and zeros elsewhere. Of a matrix, that diagonal.
template <Expression E>
[[nodiscard]] auto diag(const E& a, Extent offset = 0) {
  static_assert(E::rank == 1 || E::rank == 2,
                "fusemat: diag takes a vector or a matrix; for a batch write diagonal(a, 0, axes(-2, -1))");
  return detail::Like < E, E::rank == 1 ? 2 : 1 > (detail::ops::diag(a.node(), offset.value));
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
                "fusemat: indices are integers; write cast<int>(indices), or for a mask a(mask)");
  return node_of(std::forward<I>(indices));
}

}  // namespace detail

/// Moves every element `shift` places on, wrapping around.
template <Expression E, class Axis = detail::Flat>
[[nodiscard]] auto roll(E&& a, Extent shift, const Axis& along = {}) {
  using namespace detail;
  Ref source = node_of(std::forward<E>(a));
  if constexpr (axis_count<Axis> > 1) {
    return Like<E>(
        ops::roll_axes(std::move(source), Dims::filled(axis_count<Axis>, shift.value), to_dims(along.numbers)));
  } else {
    return Like<E>(ops::roll(std::move(source), shift.value, axis_or_flat(along)));
  }
}

/// Likewise, with a shift for each of several axes.
template <Expression E, std::size_t Count>
  requires(Count > 1)
[[nodiscard]] auto roll(const E& a, const detail::Braced<Count>& shifts, const Axes<Count>& along) {
  using namespace detail;
  return Like<E>(ops::roll_axes(a.node(), to_dims(to_shape(shifts)), to_dims(along.numbers)));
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
