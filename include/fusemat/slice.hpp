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
  constexpr explicit Subscript(Extent position) : form(Form::Index), begin(position.value), end(0), step(0) {}
  constexpr explicit Subscript(const Range& positions)
      : form(Form::Slice), begin(number_for(positions.begin)), end(number_for(positions.end)), step(positions.step) {}
  constexpr explicit Subscript(NewAxis /*unused*/) : form(Form::Inserted), begin(0), end(0), step(0) {}

  // No defaults: clearing a list of subscripts took longer than filling it in.
  Form form;
  std::int64_t begin, end, step;  ///< an index has only the first

 private:
  static constexpr std::int64_t number_for(const Bound& bound) {
    return bound.position ? std::max(*bound.position, omitted + 1) : omitted;
  }
};

template <class Index>
constexpr Subscript to_subscript(const Index& index) {
  if constexpr (requires {
                  typename Index::value_type;
                  Index::rank;
                }) {
    static_assert(never<Index>,
                  "fusemat: an array cannot be a subscript; for a mask write a = where(mask, value, a) or "
                  "compress(mask, a), and for indices write take(a, indices) or put(a, indices, values)");
    return Subscript(all);
  } else if constexpr (std::same_as<Index, bool> || !std::constructible_from<Subscript, Index>) {
    static_assert(never<Index>, "fusemat: a subscript is an integer, range(begin, end), all or new_axis");
    return Subscript(all);
  } else {
    return Subscript(index);
  }
}

/// The default for a subscript that was not written.
struct Omitted {
  explicit Omitted() = default;
};

template <class... Indices>
inline constexpr int subscript_count = (0 + ... + int{!std::same_as<Indices, Omitted>});

template <class Index>
constexpr void append_subscript(Subscript*& end, const Index& index) {
  if constexpr (!std::same_as<Index, Omitted>) *end++ = to_subscript(index);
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
  constexpr int inserted = (0 + ... + int{std::same_as<Indices, NewAxis>});
  constexpr int dropped = (0 + ... + int{std::integral<Indices>});
  static_assert(subscript_count<Indices...> - inserted <= Rank,
                "fusemat: more subscripts than the array has axes; remove some, or add an axis with new_axis");
  return std::max(Rank + inserted - dropped, 0);
}

}  // namespace detail
}  // namespace fusemat
