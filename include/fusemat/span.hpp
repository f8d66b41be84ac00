#pragma once

// Memory that belongs to someone else, as a source or a destination.

#include "fusemat/array_slice.hpp"
#include "fusemat/detail/braces.hpp"
#include "fusemat/expression.hpp"

namespace fusemat {

/// What `strides` returns.
template <std::size_t Rank>
struct Strides {
  Shape<Rank> elements;
};

/// The distance between neighbours along each axis, in elements. It may be negative, or 0 in a source.
template <std::integral... Integers>
constexpr Strides<sizeof...(Integers)> strides(Integers... elements) {
  return {{Extent(elements).value...}};
}

/// What `pitch_bytes` returns.
struct Pitch {
  std::int64_t bytes;
};

/// Rows that start this many bytes apart, as `cudaMallocPitch` gives them.
constexpr Pitch pitch_bytes(Extent bytes) { return {bytes.value}; }

namespace detail {

template <class A>
concept AnySpan = Expression<A> && requires(A& span) { span.strides(); };

}  // namespace detail

/// Borrows memory, like `std::span`. A formula over it reads the memory when it is assigned or read. Assignment writes
/// the elements; only `swap` makes a span refer to other memory. `T` is const for memory that is only read.
template <class T, int Rank>
class Span : public detail::Readable<Span<T, Rank>, std::remove_const_t<T>, Rank, true> {
 public:
  explicit Span(detail::ops::Layout layout) : layout_(std::move(layout)), node_(detail::ops::borrow(layout_)) {}
  Span(const Span&) = default;
  template <class U>
    requires std::same_as<const U, T> && (!std::same_as<U, T>)
  Span(const Span<U, Rank>& writable) : Span(writable.layout_) {}
  ~Span() = default;

  template <Operand A>
  const Span& operator=(A&& value) const&& {
    return assigned(detail::node_to_write<std::remove_const_t<T>, Rank>(std::forward<A>(value), "="));
  }
  template <Operand A>
    requires(!detail::AnySpan<A>)
  const Span& operator=(A&& value) const& {
    return std::move(*this) = std::forward<A>(value);
  }
  const Span& operator=(detail::Braces<std::remove_const_t<T>, Rank> elements) const&
    requires(Rank > 0)
  {
    return assigned(detail::BraceReader<std::remove_const_t<T>, Rank>::read_onto(device(), elements));
  }
  template <class... None>
  void operator=(detail::AnyRange /*unused*/) const& {
    detail::refuse_host_range<None...>();
  }

  /// Containers and algorithms take `s = t` for a copy of the span itself, so it must not write the elements.
  template <detail::AnySpan S>
  void operator=(S&& /*unused*/) const& {
    static_assert(detail::never<S>,
                  "fusemat: a named span cannot be assigned a span; to copy the elements write s(all) = t, or at rank "
                  "0 s() = t, and to make two spans change places swap(s, t) without std::");
  }
  /// Likewise `*it = t`, where an iterator makes spans. Those that the library returns are const, and so told apart.
  template <detail::AnySpan S>
  void operator=(S&& /*unused*/) && {
    static_assert(detail::never<S>,
                  "fusemat: a span that was returned or moved cannot be assigned a span; to copy the elements write "
                  "s(all) = t");
  }
  void operator=(const Span& other) const& { operator= <const Span&>(other); }

  /// The two change places, and no element moves.
  template <class U, int R>
  friend void swap(Span<U, R>& a, Span<U, R>& b) noexcept;

  /// A span of part of the same memory.
  template <class... Indices>
    requires(!detail::has_index_arrays<Indices...>)
  [[nodiscard]] const Span<T, detail::subscripted_rank<Rank, Indices...>()> operator()(
      const Indices&... indices) const {
    return Span<T, detail::subscripted_rank<Rank, Indices...>()>(
        detail::ops::subscript(layout_, detail::to_subscripts(indices...)));
  }

  /// The elements that index arrays pick, which can be written in this statement.
  template <class... Indices>
    requires(detail::has_index_arrays<Indices...> && !std::is_const_v<T>)
  [[nodiscard]] const Slice<T, detail::subscripted_rank<Rank, Indices...>(), detail::SpanPart> operator()(
      const Indices&... indices) const {
    return {layout_, detail::to_subscripts(indices...), detail::arrays_among(indices...)};
  }
  template <class... Indices>
    requires(detail::has_index_arrays<Indices...> && std::is_const_v<T>)
  [[nodiscard]] auto operator()(const Indices&... indices) const {
    return this->part(node_, indices...);
  }

  /// The address, on `device()`, of the element whose indices are all 0.
  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(layout_.memory.get()); }
  [[nodiscard]] Device device() const { return layout_.device; }
  /// In elements.
  [[nodiscard]] Shape<Rank> strides() const {
    Shape<Rank> result{};
    std::copy_n(layout_.strides.begin(), Rank, result.begin());
    return result;
  }

  [[nodiscard]] detail::Extents extents() const { return layout_.shape; }
  [[nodiscard]] detail::Ref node() const { return node_; }
  [[nodiscard]] detail::ops::Footprint footprint(std::string_view what) const {
    return detail::ops::footprint(layout_, what);
  }
  void overwrite(detail::Ref value, std::string_view what) const
    requires(!std::is_const_v<T>)
  {
    detail::ops::assign_through(layout_, std::move(value), what);
  }

 private:
  template <class, int>
  friend class Span;

  const Span& assigned(detail::Ref value) const {
    static_assert(!std::is_const_v<T>,
                  "fusemat: this span is read-only; make it from a non-const pointer, or write a.mutable_span()");
    detail::ops::assign_through(layout_, std::move(value), "=");
    return *this;
  }

  detail::ops::Layout layout_;
  detail::Ref node_;
};

template <class T, int Rank>
void swap(Span<T, Rank>& a, Span<T, Rank>& b) noexcept {
  std::swap(a.layout_, b.layout_);
  std::swap(a.node_, b.node_);
}

namespace detail {

/// Row-major with no gaps.
struct Dense {};

/// `address`, with no claim on its lifetime.
inline Buffer unowned(const void* address) { return {Buffer{}, static_cast<std::byte*>(const_cast<void*>(address))}; }

template <int Rank, class Spacing>
Dims strides_for(const Dims& shape, DType type, const Spacing& spacing) {
  if constexpr (std::is_same_v<Spacing, Strides<Rank>>) {
    return to_dims(spacing.elements);
  } else if constexpr (std::is_same_v<Spacing, Pitch> && Rank >= 2) {
    return ops::pitched_strides(shape, type, spacing.bytes);
  } else {
    static_assert(std::is_same_v<Spacing, Dense>,
                  "fusemat: a shape goes in braces, and after it strides(...) with one for each axis, or for rows "
                  "pitch_bytes(n)");
    return ops::dense_strides(shape);
  }
}

}  // namespace detail

/// A span of memory on `device`. `spacing` is `strides(...)` or `pitch_bytes(n)`.
template <class T, detail::ShapeLike S, class Spacing = detail::Dense>
[[nodiscard]] const Span<T, detail::shape_rank<S>> span_on(Device device, T* data, const S& shape,
                                                           const Spacing& spacing = {}) {
  constexpr int rank = detail::shape_rank<S>;
  constexpr detail::DType type = detail::dtype_of<std::remove_const_t<T>>;
  const detail::Dims dims = detail::to_dims(shape);
  return Span<T, rank>({type, dims, detail::strides_for<rank>(dims, type, spacing), detail::unowned(data), device});
}
template <class T, std::size_t Rank, class Spacing = detail::Dense>
[[nodiscard]] const Span<T, int{Rank}> span_on(Device device, T* data, const detail::Braced<Rank>& shape,
                                               const Spacing& spacing = {}) {
  return span_on(device, data, detail::to_shape(shape), spacing);
}

/// A span of memory on the current CUDA device.
template <class T, detail::ShapeLike S, class Spacing = detail::Dense>
[[nodiscard]] const Span<T, detail::shape_rank<S>> device_span(T* data, const S& shape, const Spacing& spacing = {}) {
  return span_on(detail::ops::span_device(), data, shape, spacing);
}
template <class T, std::size_t Rank, class Spacing = detail::Dense>
[[nodiscard]] const Span<T, int{Rank}> device_span(T* data, const detail::Braced<Rank>& shape,
                                                   const Spacing& spacing = {}) {
  return device_span(data, detail::to_shape(shape), spacing);
}

/// A span of host memory. Formulas over it run on the CPU.
template <class T, detail::ShapeLike S, class Spacing = detail::Dense>
[[nodiscard]] const Span<T, detail::shape_rank<S>> host_span(T* data, const S& shape, const Spacing& spacing = {}) {
  return span_on(Device::cpu(), data, shape, spacing);
}
template <class T, std::size_t Rank, class Spacing = detail::Dense>
[[nodiscard]] const Span<T, int{Rank}> host_span(T* data, const detail::Braced<Rank>& shape,
                                                 const Spacing& spacing = {}) {
  return host_span(data, detail::to_shape(shape), spacing);
}

}  // namespace fusemat
