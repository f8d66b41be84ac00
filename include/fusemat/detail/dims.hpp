#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

namespace fusemat::detail {

inline constexpr int max_rank = 8;

/// A short list with an entry for each axis. It has room for the two axes that compositions add on the way.
template <class T>
class PerAxis {
 public:
  static constexpr int capacity = max_rank + 2;

  constexpr PerAxis() = default;
  constexpr PerAxis(std::initializer_list<T> items) : PerAxis(items.begin(), items.end()) {}
  template <std::input_iterator Iterator>
  constexpr PerAxis(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(*first);
  }
  static constexpr PerAxis filled(int count, T item) {
    PerAxis result;
    while (result.size() < count) result.push_back(item);
    return result;
  }

  [[nodiscard]] constexpr int size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  constexpr T& operator[](int axis) { return begin()[axis]; }
  constexpr const T& operator[](int axis) const { return begin()[axis]; }
  constexpr T* begin() { return items_.data(); }
  constexpr T* end() { return begin() + size_; }
  [[nodiscard]] constexpr const T* begin() const { return items_.data(); }
  [[nodiscard]] constexpr const T* end() const { return begin() + size_; }
  constexpr void push_back(T item) { items_.at(static_cast<std::size_t>(size_++)) = item; }

  friend constexpr bool operator==(const PerAxis& a, const PerAxis& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::array<T, capacity> items_{};
  int size_ = 0;
};

/// Extents, or strides in elements.
using Dims = PerAxis<std::int64_t>;

/// Bit k stands for axis k.
using AxisSet = std::uint32_t;

constexpr bool contains(AxisSet axes, int axis) { return ((axes >> axis) & 1U) != 0; }

constexpr std::int64_t element_count(const Dims& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

constexpr Dims row_major_strides(const Dims& shape) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

/// As `{3, 4}`.
std::string to_string(const Dims& shape);

}  // namespace fusemat::detail
