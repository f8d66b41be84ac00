#pragma once

// What may stand between the parentheses of `a(...)`.

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>

#include "fusemat/shape.hpp"

namespace fusemat {

struct None {};
struct NewAxis {};

/// A bound left out, as in `range(2, none)`.
inline constexpr None none{};

/// Inserts an axis of extent 1.
inline constexpr NewAxis new_axis{};

/// One end of a `Range`: any integer, or `none`.
struct Bound {
  constexpr Bound(None /*unused*/) {}
  template <std::integral Integer>
  constexpr Bound(Integer integer) : position(Extent(integer).value) {}

  std::optional<std::int64_t> position;
};

struct Range {
  Bound begin = none;
  Bound end = none;
  std::int64_t step = 1;

  /// Only for the message to those who write `all(mask)`.
  template <class... Arguments>
  bool operator()(const Arguments&... /*unused*/) const {
    static_assert(detail::never<Arguments...>, "fusemat: `all` is a subscript; to reduce, write all_of(mask)");
    return false;
  }
};

/// Python's `begin:end:step`. Negative bounds count from the end, and bounds out of range clamp.
constexpr Range range(Bound begin, Bound end, Extent step = 1) { return {begin, end, step.value}; }

/// The whole of an axis.
inline constexpr Range all{};

namespace detail {

/// Any one of an index, a range and `new_axis`.
struct Subscript {
  enum class Form : std::uint8_t { Index, Slice, Inserted };

  /// Stands for `none`. Any number that low lies before every axis, as does the next.
  static constexpr std::int64_t omitted = std::numeric_limits<std::int64_t>::min();

  Subscript() = default;
  constexpr explicit Subscript(Extent position)
      : form(Form::Index), by_array(false), begin(position.value), end(0), step(0) {}
  constexpr explicit Subscript(const Range& positions)
      : form(Form::Slice),
        by_array(false),
        begin(number_for(positions.begin)),
        end(number_for(positions.end)),
        step(positions.step) {}
  constexpr explicit Subscript(NewAxis /*unused*/) : form(Form::Inserted), by_array(false), begin(0), end(0), step(0) {}

  // No defaults: clearing a list of subscripts took longer than filling it in.
  Form form;
  bool by_array;                  ///< it is `all` or `new_axis`, and an index array then picks from that axis
  std::int64_t begin, end, step;  ///< an index has only the first

 private:
  static constexpr std::int64_t number_for(const Bound& bound) {
    return bound.position ? std::max(*bound.position, omitted + 1) : omitted;
  }
};

/// The default for a subscript that was not written.
struct Omitted {
  explicit Omitted() = default;
};

/// An array of positions or a mask.
template <class Index>
concept IndexArray = requires { typename Index::ExpressionTag; };

/// What a subscript does to the axes.
struct Effect {
  int subscripts = 1;  ///< how many of `Subscript` it makes
  int used = 1;        ///< axes of the array
  int made = 1;        ///< axes of the result
  int shared = -1;     ///< for an index array, the axes of the result that it makes together with the others
  bool borrows = false;
};

template <class Index>
inline constexpr Effect effect_of{.made = std::integral<Index> ? 0 : 1};
template <>
inline constexpr Effect effect_of<Omitted>{0, 0, 0};
template <>
inline constexpr Effect effect_of<NewAxis>{.used = 0};
template <IndexArray Index>
inline constexpr Effect effect_of<Index> =
    std::same_as<typename Index::value_type, bool> ? Effect{std::max(Index::rank, 1), Index::rank, 0, 1, Index::borrows}
                                                   : Effect{1, 1, 0, Index::rank, Index::borrows};

template <class... Indices>
inline constexpr bool has_index_arrays = ((effect_of<Indices>.shared >= 0) || ...);

template <class... Indices>
inline constexpr int subscript_count = (0 + ... + effect_of<Indices>.subscripts);

template <class Index>
constexpr void append_subscript(Subscript*& end, const Index& index) {
  if constexpr (IndexArray<Index>) {
    static_assert(std::integral<typename Index::value_type>,
                  "fusemat: an array as a subscript holds integers or bools; write cast<int>(indices)");
    Subscript whole = effect_of<Index>.used == 0 ? Subscript(new_axis) : Subscript(all);
    whole.by_array = true;
    end = std::fill_n(end, effect_of<Index>.subscripts, whole);
  } else if constexpr (!std::same_as<Index, bool> && std::constructible_from<Subscript, Index>) {
    *end++ = Subscript(index);
  } else {
    static_assert(std::same_as<Index, Omitted>,
                  "fusemat: a subscript is an integer, range(begin, end), all, new_axis, or an array of integers or "
                  "bools");
  }
}

template <class... Indices>
constexpr auto to_subscripts(const Indices&... indices) {
  std::array<Subscript, subscript_count<Indices...>> subscripts;
  [[maybe_unused]] Subscript* end = subscripts.data();
  (append_subscript(end, indices), ...);
  return subscripts;
}

/// The rank of `a(indices...)`. Axes past the last subscript are taken whole.
template <int Rank, class... Indices>
constexpr int subscripted_rank() {
  constexpr int used = (0 + ... + effect_of<Indices>.used);
  static_assert(used <= Rank,
                "fusemat: more subscripts than the array has axes; remove some, or add an axis with new_axis");
  return std::max(Rank - used, 0) + (0 + ... + effect_of<Indices>.made) + std::max({0, effect_of<Indices>.shared...});
}

}  // namespace detail
}  // namespace fusemat
