#pragma once

// Shapes and axes, as arguments.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "fusemat/detail/dims.hpp"

namespace fusemat {

/// The most axes that an array may have.
inline constexpr int max_rank = detail::max_rank;

/// The most elements that an array or an expression may have.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 48;

template <std::size_t Rank>
using Shape = std::array<std::int64_t, Rank>;

/// A size or a position, given as any integer type.
struct Extent {
  /// An unsigned value that is too large saturates, so that it cannot pass for a position counted from the end.
  template <std::integral Integer>
  constexpr Extent(Integer integer) : value(static_cast<std::int64_t>(integer)) {
    if (std::is_unsigned_v<Integer> && value < 0) value = std::numeric_limits<std::int64_t>::max();
  }

  std::int64_t value;
};

/// What `axis` and `axes` return.
template <std::size_t Count>
struct Axes {
  Shape<Count> numbers;
};

/// Negative axes count from the last.
constexpr Axes<1> axis(Extent number) { return {{number.value}}; }

template <std::integral... Integers>
constexpr Axes<sizeof...(Integers)> axes(Integers... numbers) {
  return {{Extent(numbers).value...}};
}

namespace detail {

using Extents = std::span<const std::int64_t>;

/// A shape in braces. Functions overload on it, because braces deduce nothing else.
template <std::size_t Rank>
using Braced = Extent[Rank];

template <std::size_t Rank>
constexpr Shape<Rank> to_shape(const Braced<Rank>& extents) {
  Shape<Rank> shape{};
  for (std::size_t k = 0; k < Rank; ++k) shape[k] = extents[k].value;
  return shape;
}

template <class S>
inline constexpr int shape_rank = std::integral<S> ? 1 : -1;
template <std::size_t Rank>
inline constexpr int shape_rank<Shape<Rank>> = static_cast<int>(Rank);

/// A `Shape`, or a lone integer for a vector.
template <class S>
concept ShapeLike = shape_rank<S> >= 0;

template <ShapeLike S>
Dims to_dims(const S& shape) {
  if constexpr (std::integral<S>) {
    return {Extent(shape).value};
  } else {
    return {shape.begin(), shape.end()};
  }
}

template <class Option>
inline constexpr int axis_count = -1;
template <std::size_t Count>
inline constexpr int axis_count<Axes<Count>> = static_cast<int>(Count);

/// For a `static_assert` that fails only when its template is used.
template <class...>
inline constexpr bool never = false;

/// The number in `axis(k)`. Functions take their axis through this, so that a bare integer gets a useful error.
template <class Axis>
constexpr std::int64_t axis_number(const Axis& axis) {
  static_assert(axis_count<Axis> == 1, "fusemat: this function takes one axis, written axis(k)");
  if constexpr (axis_count<Axis> == 1) return axis.numbers[0];
  return 0;
}

}  // namespace detail
}  // namespace fusemat
