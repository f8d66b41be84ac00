#pragma once

// Copies to and from host memory.

#include <iterator>
#include <memory>

#include "fusemat/array.hpp"

namespace fusemat {

/// Elements in host memory, in row-major order: a plain contiguous range that knows its shape.
template <class T, int Rank>
class HostArray {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  /// Evaluates `expression`, waits for it and copies it.
  template <Expression E>
    requires std::same_as<detail::ElementOf<E>, T> && (detail::rank_of<E> == Rank)
  explicit HostArray(E&& expression) : HostArray(expression.shape(), expression.size()) {
    detail::ops::read(detail::node_of(std::forward<E>(expression)), data());
  }
  HostArray(const HostArray& other) : HostArray(other.shape_, other.size_) { std::copy_n(other.data(), size_, data()); }
  HostArray(HostArray&& other) noexcept
      : shape_(std::exchange(other.shape_, {})), size_(std::exchange(other.size_, 0)), data_(std::move(other.data_)) {}
  HostArray& operator=(HostArray other) noexcept {
    std::swap(shape_, other.shape_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~HostArray() = default;

  [[nodiscard]] const Shape<Rank>& shape() const { return shape_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] T* data() { return data_.get(); }
  [[nodiscard]] const T* data() const { return data_.get(); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] T* end() { return data() + size_; }
  [[nodiscard]] const T* end() const { return data() + size_; }

  /// By row-major position, unchecked.
  T& operator[](Extent position) { return data()[position.value]; }
  const T& operator[](Extent position) const { return data()[position.value]; }

  /// By an index for each axis. Negative ones count from the end; one out of range throws IndexError.
  T& operator()(std::integral auto... indices) { return data()[position(indices...)]; }
  const T& operator()(std::integral auto... indices) const { return data()[position(indices...)]; }

 private:
  using Storage = T[];  // std::vector<bool> is not contiguous

  HostArray(const Shape<Rank>& shape, std::int64_t size)
      : shape_(shape), size_(size), data_(std::make_unique_for_overwrite<Storage>(static_cast<std::size_t>(size))) {}

  [[nodiscard]] std::int64_t position(std::integral auto... indices) const {
    static_assert(sizeof...(indices) == Rank, "fusemat: a HostArray takes one index for each axis");
    return detail::ops::checked_position(shape_, Shape<sizeof...(indices)>{Extent(indices).value...});
  }

  Shape<Rank> shape_;
  std::int64_t size_;
  std::unique_ptr<Storage> data_;
};

template <Expression E>
[[nodiscard]] auto to_host(E&& expression) {
  return HostArray<detail::ElementOf<E>, detail::rank_of<E>>(std::forward<E>(expression));
}

/// Copies a contiguous range to the current device before it returns. One extent may be -1.
template <class R, detail::ShapeLike S = Shape<0>>
[[nodiscard]] auto from_host(const R& elements, const S& shape) {
  if constexpr (requires { requires Element<std::remove_cvref_t<decltype(*std::data(elements))>>; } && !Expression<R>) {
    using T = std::remove_cvref_t<decltype(*std::data(elements))>;
    return Array<T, detail::shape_rank<S>>(
        detail::ops::from_host(detail::dtype_of<T>, std::data(elements), std::ssize(elements), detail::to_dims(shape)));
  } else {
    static_assert(
        detail::never<R>,
        "fusemat: from_host needs a contiguous range of numbers, such as std::vector (not of bool), std::array or "
        "std::span(pointer, count); put nested rows end to end, and write from_host(flat, {rows, cols})");
  }
}
template <class R, std::size_t Rank>
[[nodiscard]] auto from_host(const R& elements, const detail::Braced<Rank>& shape) {
  return from_host(elements, detail::to_shape(shape));
}

/// A vector of the elements.
template <class R>
[[nodiscard]] auto from_host(const R& elements) {
  return from_host(elements, -1);
}

template <class T, int Rank>
[[nodiscard]] Array<T, Rank> from_host(const HostArray<T, Rank>& elements) {
  return from_host(elements, elements.shape());
}

}  // namespace fusemat
