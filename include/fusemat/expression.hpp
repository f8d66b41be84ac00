#pragma once

// What arrays, spans and expressions have in common.

#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "fusemat/detail/mistake.hpp"
#include "fusemat/detail/ops/access.hpp"
#include "fusemat/detail/ops/elementwise.hpp"
#include "fusemat/detail/promote.hpp"
#include "fusemat/error.hpp"
#include "fusemat/shape.hpp"
#include "fusemat/slice.hpp"

namespace fusemat {

/// An array, a slice, a span or a formula over them, by value or by reference.
template <class E>
concept Expression = requires { typename std::remove_cvref_t<E>::ExpressionTag; };

/// An expression or a C++ scalar.
template <class A>
concept Operand = Expression<A> || Element<std::remove_cvref_t<A>>;

template <class T, int Rank, bool Borrows>
class ReadOnly;

namespace detail {

/// What the types of expressions and scalars tell. A scalar is weak, and has rank 0.
template <class A>
struct Traits {
  static constexpr OperandType operand{dtype_of<A>, true};
  static constexpr int rank = 0;
  static constexpr bool borrows = false;
};

template <Expression E>
struct Traits<E> {
  static constexpr OperandType operand{dtype_of<typename E::value_type>, false};
  static constexpr int rank = E::rank;
  static constexpr bool borrows = E::borrows;
};

template <class A>
inline constexpr OperandType operand_type = Traits<std::remove_cvref_t<A>>::operand;
template <class A>
inline constexpr DType type_in = operand_type<A>.type;
template <class A>
inline constexpr int rank_of = Traits<std::remove_cvref_t<A>>::rank;
template <class... As>
inline constexpr bool any_borrows = std::max({false, Traits<std::remove_cvref_t<As>>::borrows...});
template <Expression E>
using ElementOf = typename std::remove_cvref_t<E>::value_type;

/// The graph node for an expression. An rvalue gives up its references, so that what only it held need not be stored.
template <Expression E>
Ref node_of(E&& expression) {
  return std::forward<E>(expression).node();
}

/// As above; a scalar becomes a constant of `type`.
template <Operand A>
Ref node_of(A&& operand, DType type, std::string_view what) {
  if constexpr (Expression<A>) {
    return std::forward<A>(operand).node();
  } else {
    return ops::scalar(operand, type, what);
  }
}

template <class Index>
void append_array(std::vector<Ref>& arrays, const Index& index) {
  if constexpr (IndexArray<Index>) arrays.push_back(index.node());
}

template <class... Indices>
std::vector<Ref> arrays_among(const Indices&... indices) {
  std::vector<Ref> arrays;
  (append_array(arrays, indices), ...);
  return arrays;
}

/// `value` as it would be written into an array of `T` with `Rank` axes, before broadcasting.
template <class T, int Rank, Operand A>
Ref node_to_write(A&& value, std::string_view what) {
  static_assert(assignable(operand_type<A>, dtype_of<T>),
                "fusemat: this conversion could lose the fraction, the sign or the imaginary part; write cast<T>(e)");
  static_assert(rank_of<A> <= Rank, "fusemat: the value has more axes than its destination; reduce or reshape it");
  return ops::convert(node_of(std::forward<A>(value), dtype_of<T>, what), dtype_of<T>);
}

template <DType... types>
constexpr void require_order() {
  static_assert(!(is_complex(types) || ...),
                "fusemat: complex numbers have no order; apply this to abs(z), real(z) or imag(z)");
}

/// A hidden copy to the device would be slow, so each place that might take a container says this.
template <class... None>
auto refuse_host_range() {
  static_assert(never<None...>,
                "fusemat: a container is not an array; write from_host(range) or from_host(range, shape), or if it "
                "is a shape zeros<T>(shape)");
}

template <class T, bool IsNumber,
          class = Advice<"fusemat: reading a number waits for the device; write sum(a).item() or a(i).item()">>
struct NoPlainNumber {};

/// For the message to those who write `float s = sum(a)`, `s += a(i)` or `std::sqrt(sum(a))`. Being volatile, this
/// loses to the explicit conversions wherever they may be used.
template <class T, class WhatToWrite>
struct NoPlainNumber<T, true, WhatToWrite> {
  operator T() const volatile = delete;
};

/// The shape, subscripts and reads of every expression. `Derived` provides `extents()` and `node()`.
template <class Derived, class T, int Rank, bool Borrows>
class Readable : public NoPlainNumber<T, Rank == 0 && std::is_arithmetic_v<T>> {
  static_assert(Element<T>,
                "fusemat: elements are bool, 8- to 64-bit integers, float16, bfloat16, float, double, "
                "std::complex<float> or std::complex<double>");
  static_assert(Rank >= 0 && Rank <= max_rank, "fusemat: an array has at most 8 axes; merge some with reshape");

 public:
  using ExpressionTag = void;
  using value_type = T;
  static constexpr int rank = Rank;
  /// Whether it reads a span, and so sees later changes to that memory.
  static constexpr bool borrows = Borrows;

  [[nodiscard]] Shape<Rank> shape() const {
    Shape<Rank> result{};
    std::copy_n(self().extents().begin(), Rank, result.begin());
    return result;
  }
  [[nodiscard]] std::int64_t shape(Extent axis) const {
    const Extents extents = self().extents();
    return extents[static_cast<std::size_t>(ops::checked_axis(axis.value, extents, "shape"))];
  }
  [[nodiscard]] std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : self().extents()) count *= extent;
    return count;
  }
  /// The last two extents. A vector is one column.
  [[nodiscard]] std::int64_t rows() const { return Rank == 0 ? 1 : shape(std::max(Rank - 2, 0)); }
  [[nodiscard]] std::int64_t cols() const { return Rank < 2 ? 1 : shape(Rank - 1); }

  template <class... Indices>
  [[nodiscard]] auto operator()(const Indices&... indices) const& {
    return part(self().node(), indices...);
  }
  template <class... Indices>
  [[nodiscard]] auto operator()(const Indices&... indices) && {
    return part(moved().node(), indices...);
  }

  template <class Index>
  auto operator()(std::initializer_list<Index> /*unused*/, ...) const& {
    static_assert(never<Index>,
                  "fusemat: braces are no subscript; write a(i, j), or for those rows a(Vector<int>{i, j})");
  }

  template <class Index>
  const Derived& operator[](const Index& /*unused*/) const {
    static_assert(never<Index>, "fusemat: subscripts go in parentheses; write a(i) or a(i, j)");
    return self();
  }

  Advice<"fusemat: an array has no iterators; write for (auto x : to_host(a)), or for its rows a(i)"> begin() const =
      delete;
  Advice<"fusemat: an array has no iterators; write for (auto x : to_host(a)), or for its rows a(i)"> end() const =
      delete;

  [[nodiscard]] T item() const& { return only_element(self().node()); }
  [[nodiscard]] T item() && { return only_element(moved().node()); }

  template <Element U>
  explicit operator U() const& {
    return converted<U>(self().node());
  }
  template <Element U>
  explicit operator U() && {
    return converted<U>(moved().node());
  }

  /// For the message to those who write `std::exp(a)`. No array holds a long double, so little else asks for one.
  template <std::same_as<long double> U>
    requires(Rank > 0)
  operator U() const volatile {
    static_assert(never<U>, "fusemat: std:: functions take no arrays; write exp(a), sqrt(a) and so on without std::");
    return 0;
  }

  /// The elements in row-major order.
  [[nodiscard]] std::vector<T> to_vector() const& { return elements(self().node()); }
  [[nodiscard]] std::vector<T> to_vector() && { return elements(moved().node()); }

 private:
  friend Derived;
  Readable() = default;

  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }
  Derived&& moved() { return static_cast<Derived&&>(*this); }

  template <class... Indices>
  static auto part(Ref node, const Indices&... indices) {
    using Part = ReadOnly<T, subscripted_rank<Rank, Indices...>(), (Borrows || ... || effect_of<Indices>.borrows)>;
    if constexpr (has_index_arrays<Indices...>) {
      return Part(ops::subscript(std::move(node), to_subscripts(indices...), arrays_among(indices...)));
    } else {
      return Part(ops::subscript(std::move(node), to_subscripts(indices...)));
    }
  }

  static T only_element(Ref node) {
    static_assert(Rank == 0, "fusemat: only rank 0 is one number; index it, reduce it, or write to_vector()");
    T element{};
    ops::read(std::move(node), &element);
    return element;
  }

  template <class U>
  static U converted(Ref node) {
    static_assert(Rank == 0 || !std::is_same_v<U, bool>,
                  "fusemat: an array is neither true nor false; write all_of(a == b), any_of(mask) or allclose(a, b), "
                  "and min(a, b), max(a, b) or clip(a, low, high) without std::");
    static_assert(!is_complex(dtype_of<T>) || is_complex(dtype_of<U>) || std::is_same_v<U, bool>,
                  "fusemat: this would drop the imaginary part; write real(z), abs(z) or z.item()");
    U result{};
    if constexpr (Rank == 0 || !std::is_same_v<U, bool>) {
      const Bits bits = ops::to_bits(only_element(std::move(node)), dtype_of<U>, "conversion");
      std::memcpy(static_cast<void*>(&result), bits.data(), sizeof result);
    }
    return result;
  }

  static std::vector<T> elements(Ref node) {
    constexpr bool packed = std::is_same_v<T, bool>;  // std::vector<bool> has no bytes to copy into
    std::vector<std::conditional_t<packed, std::uint8_t, T>> result(
        static_cast<std::size_t>(element_count(node->shape)));
    ops::read(std::move(node), result.data());
    if constexpr (packed) {
      return {result.begin(), result.end()};
    } else {
      return result;
    }
  }
};

/// The extents in `shape`, or zeros if there is none.
template <int Rank>
Extents extents_or_zeros(const Dims* shape) {
  static constexpr Shape<max_rank> zeros{};
  return {shape != nullptr ? shape->begin() : zeros.data(), static_cast<std::size_t>(Rank)};
}

template <int Rank>
Extents extents_or_zeros(const Ref& node) {
  return extents_or_zeros<Rank>(node ? &node->shape : nullptr);
}

template <class T, int Rank>
Ref or_empty(Ref node) {
  return node ? std::move(node) : ops::empty_value(dtype_of<T>, Rank);
}

}  // namespace detail

/// A value that cannot be written: part of an expression or of a const array, or any result that still reads a span.
template <class T, int Rank, bool Borrows>
class ReadOnly : public detail::Readable<ReadOnly<T, Rank, Borrows>, T, Rank, Borrows> {
 public:
  explicit ReadOnly(detail::Ref node) : held_(std::move(node)) {}
  ReadOnly(const ReadOnly&) = default;
  ReadOnly(ReadOnly&&) noexcept = default;
  ~ReadOnly() = default;

  template <class E>
  void operator=(E&& /*unused*/) {
    static_assert(detail::never<E>,
                  "fusemat: this write would be lost; write to a named, non-const array in one step, as a(i, j) = e");
  }

  [[nodiscard]] detail::Extents extents() const { return detail::extents_or_zeros<Rank>(ref()); }
  [[nodiscard]] detail::Ref node() const& { return detail::or_empty<T, Rank>(ref()); }
  [[nodiscard]] detail::Ref node() && {
    if constexpr (Borrows) {
      return detail::or_empty<T, Rank>(std::move(held_));
    } else {
      return detail::or_empty<T, Rank>(held_.take());
    }
  }

 private:
  [[nodiscard]] const detail::Ref& ref() const {
    if constexpr (Borrows) {
      return held_;
    } else {
      return held_.ref();
    }
  }

  // What reads a span is never stored, so the planner need not know who holds it.
  std::conditional_t<Borrows, detail::Ref, detail::Handle> held_;
};

}  // namespace fusemat
