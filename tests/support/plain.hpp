#pragma once

// For references that are plain loops over `double`s on the host.

#include <fusemat/fusemat.hpp>
#include <vector>

#include "support/expect.hpp"

/// A stored array of eighths between -1 and 1, in no order. Every floating-point type holds them exactly, and a float
/// also holds any sum of their products that a test has time for.
template <class T, std::size_t Rank>
fm::Array<T, Rank> eighths(const fm::detail::Braced<Rank>& extents, std::int64_t seed = 0) {
  return tabulate<T>(
      extents, [=](std::int64_t k) { return static_cast<double>((k * k % 1009 + 7 * k + 5 * seed) % 17 - 8) / 8; });
}

/// Calls `visit` with each index of `shape`, in row-major order.
template <std::size_t Rank, class Visit>
void for_each_index(const fm::Shape<Rank>& shape, Visit visit) {
  const std::int64_t count = element_count(fm::detail::to_dims(shape));
  for (std::int64_t position = 0; position < count; ++position) {
    fm::Shape<Rank> index{};
    std::int64_t rest = position;
    for (std::size_t axis = Rank; axis-- > 0; rest /= shape[axis]) index[axis] = rest % shape[axis];
    visit(index);
  }
}

/// The elements of an array, on the host.
template <std::size_t Rank>
class Plain {
 public:
  template <class T>
  explicit Plain(const fm::Array<T, int{Rank}>& array) : shape(array.shape()) {
    for (const T element : array.to_vector()) elements_.push_back(static_cast<double>(element));
  }

  /// 0 outside the shape.
  double operator()(const fm::Shape<Rank>& index) const {
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      if (index[axis] < 0 || index[axis] >= shape[axis]) return 0;
      position = position * shape[axis] + index[axis];
    }
    return elements_[static_cast<std::size_t>(position)];
  }

  fm::Shape<Rank> shape;

 private:
  std::vector<double> elements_;
};

template <class T, int Rank>
Plain(const fm::Array<T, Rank>&) -> Plain<Rank>;

/// A stored array whose element at each index is `rule(index)`.
template <class T, std::size_t Rank, class Rule>
fm::Array<T, Rank> by_index(const fm::Shape<Rank>& shape, Rule rule) {
  std::vector<T> elements;
  for_each_index(shape, [&](const fm::Shape<Rank>& index) { elements.push_back(static_cast<T>(rule(index))); });
  return fm::from_host(elements, shape);
}
