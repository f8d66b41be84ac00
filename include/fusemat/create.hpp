#pragma once

// Arrays that follow a rule. They take no memory until something needs them stored.

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/create.hpp"

namespace fusemat {
namespace detail {

/// `T` if the user gave it, and otherwise `Deduced`.
template <class T, class Deduced>
using GivenOr = std::conditional_t<std::is_void_v<T>, Deduced, T>;

template <class T, class S, class V>
Array<T, shape_rank<S>> filled_with(const S& shape, V value, Device device, std::string_view what) {
  static_assert(adapts(dtype_of<V>, dtype_of<T>),
                "fusemat: the fill value is of a higher kind than the elements; convert it");
  return Array<T, shape_rank<S>>(ops::full(dtype_of<T>, to_dims(shape), value, device, what));
}

/// Where an array like `model` belongs.
template <Expression E>
Device device_like(const E& model) {
  return device_of(model.node());
}

}  // namespace detail

/// `value` at every index. The elements have its type unless `T` is given.
template <class T = void, detail::ShapeLike S = Shape<0>, Element V>
[[nodiscard]] auto full(const S& shape, V value) {
  return detail::filled_with<detail::GivenOr<T, V>>(shape, value, current_device(), "full");
}
template <class T = void, std::size_t Rank, Element V>
[[nodiscard]] auto full(const detail::Braced<Rank>& shape, V value) {
  return full<T>(detail::to_shape(shape), value);
}

template <class T, detail::ShapeLike S = Shape<0>>
[[nodiscard]] auto zeros(const S& shape) {
  return detail::filled_with<T>(shape, false, current_device(), "zeros");
}
template <class T, std::size_t Rank>
[[nodiscard]] auto zeros(const detail::Braced<Rank>& shape) {
  return zeros<T>(detail::to_shape(shape));
}
template <class T, std::integral... More>
[[nodiscard]] auto zeros(Extent first, Extent second, More... more) {
  return zeros<T>({first, second, more...});
}

template <class T, detail::ShapeLike S = Shape<0>>
[[nodiscard]] auto ones(const S& shape) {
  return detail::filled_with<T>(shape, true, current_device(), "ones");
}
template <class T, std::size_t Rank>
[[nodiscard]] auto ones(const detail::Braced<Rank>& shape) {
  return ones<T>(detail::to_shape(shape));
}
template <class T, std::integral... More>
[[nodiscard]] auto ones(Extent first, Extent second, More... more) {
  return ones<T>({first, second, more...});
}

/// With the shape and the device of `model`, and its type unless `T` is given.
template <class T = void, Expression E, Element V>
[[nodiscard]] auto full_like(const E& model, V value) {
  using U = detail::GivenOr<T, detail::ElementOf<E>>;
  return detail::filled_with<U>(model.shape(), value, detail::device_like(model), "full_like");
}
template <class T = void, Expression E>
[[nodiscard]] auto zeros_like(const E& model) {
  return full_like<T>(model, false);
}
template <class T = void, Expression E>
[[nodiscard]] auto ones_like(const E& model) {
  return full_like<T>(model, true);
}

/// Ones on a diagonal, which lies above the main one if it is positive, and zeros elsewhere.
template <class T>
[[nodiscard]] Matrix<T> eye(Extent rows, Extent cols, Extent diagonal = 0) {
  return Matrix<T>(detail::ops::eye(detail::dtype_of<T>, {rows.value, cols.value}, diagonal.value, "eye"));
}
template <class T>
[[nodiscard]] Matrix<T> eye(Extent size) {
  return eye<T>(size, size);
}

/// An identity matrix, square or not, in the last two axes.
template <class T, detail::ShapeLike S>
[[nodiscard]] auto identity(const S& shape) {
  static_assert(detail::shape_rank<S> >= 2,
                "fusemat: identity takes a shape {batch..., rows, cols}; or write eye<T>(n)");
  return Array<T, detail::shape_rank<S>>(detail::ops::eye(detail::dtype_of<T>, detail::to_dims(shape), 0, "identity"));
}
template <class T, std::size_t Rank>
[[nodiscard]] auto identity(const detail::Braced<Rank>& shape) {
  return identity<T>(detail::to_shape(shape));
}

/// `begin`, `begin + step` and so on, stopping short of `end`. Without `T` the elements have the arguments' common
/// type.
template <class T = void, Element Begin, Element End, Element Step = int>
[[nodiscard]] auto arange(Begin begin, End end, Step step = 1) {
  using Common = std::common_type_t<Begin, End, Step>;
  using U = detail::GivenOr<T, Common>;
  static_assert(std::is_arithmetic_v<Common> && detail::adapts(detail::dtype_of<Common>, detail::dtype_of<U>),
                "fusemat: arange takes real bounds, and integer ones for integer elements; convert them");
  return Vector<U>(detail::ops::arange(detail::dtype_of<U>, begin, end, step));
}
template <class T = void, Element End>
[[nodiscard]] auto arange(End end) {
  return arange<T>(End{}, end);
}

/// `count` evenly spaced numbers, from exactly `first` to exactly `last`. Integer bounds give `double`.
template <class T = void, Element First, Element Last>
[[nodiscard]] auto linspace(First first, Last last, Extent count) {
  using Common = std::common_type_t<First, Last>;
  using U = detail::GivenOr<T, std::conditional_t<std::is_integral_v<Common>, double, Common>>;
  static_assert(detail::is_inexact(detail::dtype_of<U>),
                "fusemat: linspace makes floating-point elements; for integers write arange");
  return Vector<U>(
      detail::ops::linspace(detail::dtype_of<U>, static_cast<double>(first), static_cast<double>(last), count.value));
}

}  // namespace fusemat
