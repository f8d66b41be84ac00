#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <string>

namespace fusemat::detail {

inline constexpr int max_rank = 8;

/// A short list with an entry for each axis. It has room for the two axes that compositions add on the way.
template <class T>
class PerAxis {
 public:
  static constexpr int capacity = max_rank + 2;

  PerAxis() noexcept {}  // NOLINT(modernize-use-equals-default): `PerAxis{}` must not clear the items
  PerAxis(std::initializer_list<T> items) : PerAxis(items.begin(), items.end()) {}
  template <std::input_iterator Iterator>
  PerAxis(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(*first);
  }
  static PerAxis filled(int count, T item) {
    PerAxis result;
    while (result.size() < count) result.push_back(item);
    return result;
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T& operator[](int axis) { return begin()[axis]; }
  const T& operator[](int axis) const { return begin()[axis]; }
  T* begin() { return items_; }
  T* end() { return begin() + size_; }
  [[nodiscard]] const T* begin() const { return items_; }
  [[nodiscard]] const T* end() const { return begin() + size_; }
  void push_back(T item) {
    if (size_ == capacity) throw std::length_error("fusemat: too many axes");
    new (&items_[size_++]) T(item);
  }

  friend bool operator==(const PerAxis& a, const PerAxis& b) {
    if (a.size() != b.size()) return false;
    for (int axis = 0; axis < a.size(); ++axis) {  // `std::equal` would call memcmp, for two or three items
      if (!(a[axis] == b[axis])) return false;
    }
    return true;
  }

 private:
  int size_ = 0;
  union {  // so that unused items stay uninitialised: clearing them was a good part of the cost of recording a node
    T items_[capacity];
  };
};

/// Extents, or strides in elements.
using Dims = PerAxis<std::int64_t>;

/// Bit k stands for axis k.
using AxisSet = std::uint32_t;

constexpr bool contains(AxisSet axes, int axis) { return ((axes >> axis) & 1U) != 0; }

inline std::int64_t element_count(const Dims& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

inline Dims row_major_strides(const Dims& shape) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

/// What a reduction leaves of a folded axis.
enum class Folded : bool { Unit, Dropped };

inline Dims folded_shape(const Dims& shape, AxisSet axes, Folded folded = Folded::Unit) {
  Dims result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis) || folded == Folded::Unit) result.push_back(contains(axes, axis) ? 1 : shape[axis]);
  }
  return result;
}

/// How many elements fold into each result.
inline std::int64_t folded_count(const Dims& shape, AxisSet axes) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.size(); ++axis) count *= contains(axes, axis) ? shape[axis] : 1;
  return count;
}

/// `shape` with the extent of `axis` replaced by any number of extents.
inline Dims replace_axis(const Dims& shape, int axis, const Dims& extents) {
  Dims result(shape.begin(), shape.begin() + axis);
  for (const std::int64_t extent : extents) result.push_back(extent);
  for (int later = axis + 1; later < shape.size(); ++later) result.push_back(shape[later]);
  return result;
}

/// `shape` with as many axes from `axis` on made into one as leaves `rank` of them.
inline Dims merged_to_rank(const Dims& shape, int axis, int rank) {
  Dims result = Dims::filled(rank, 1);
  for (int own = 0; own < shape.size(); ++own)
    result[std::max(own + rank - shape.size(), std::min(own, axis))] *= shape[own];
  return result;
}

/// As `{3, 4}`.
std::string to_string(const Dims& shape);

}  // namespace fusemat::detail
