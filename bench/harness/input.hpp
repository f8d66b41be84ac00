#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

namespace bench {

using Index = std::int64_t;
using Shape = std::vector<Index>;

/// 24 well-mixed bits of a 32-bit position, or of each in an array of them.
template <class Words>
Words mix(Words h) {
  h = (h ^ (h >> 16U)) * 0x85EBCA6BU;
  h = (h ^ (h >> 13U)) * 0xC2B2AE35U;
  return (h ^ (h >> 16U)) >> 8U;
}

/// An argument of a workload. Its elements lie evenly in [0.5, 1.5] and depend only on their position, so a device can
/// make the whole array while the host works out the few elements that a check needs.
struct Input {
  Shape shape;
  std::uint32_t seed = 0;
  bool is_positive_definite = false;  ///< and so its elements are those of `positive_definite`
  Index keys_below = 0;               ///< if not 0, an argument of indices holds `keys` rather than a `permutation`

  [[nodiscard]] Index rows() const { return shape.front(); }
  [[nodiscard]] Index cols() const { return shape.back(); }
  [[nodiscard]] Index size() const { return std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{}); }

  float operator()(Index i) const {
    return static_cast<float>(mix(static_cast<std::uint32_t>(i) + seed)) * 0x1p-24F + 0.5F;
  }
  float operator()(Index row, Index col) const { return (*this)(row * cols() + col); }

  /// The rows of a batch are numbered on.
  [[nodiscard]] double positive_definite(Index row, Index col) const {
    const Index own = row % cols();
    return double{(*this)(row, col)} + (*this)(row - own + col, own) + static_cast<double>(own == col ? 2 * cols() : 0);
  }

  /// For a complex argument, whose real part is the input itself.
  [[nodiscard]] Input imaginary_part() const { return {shape, ~seed}; }

  [[nodiscard]] std::vector<float> elements() const {
    std::vector<float> all(size());
    for (Index i = 0; i < std::ssize(all); ++i) all[i] = (*this)(i);
    return all;
  }

  [[nodiscard]] Index key(Index i) const { return mix(static_cast<std::uint32_t>(i) + seed) * keys_below >> 24; }
  [[nodiscard]] std::vector<std::int32_t> keys() const {
    std::vector<std::int32_t> all(size());
    for (Index i = 0; i < std::ssize(all); ++i) all[i] = static_cast<std::int32_t>(key(i));
    return all;
  }

  /// For an argument of indices.
  [[nodiscard]] std::vector<std::int32_t> permutation() const {
    std::vector<std::int32_t> order(size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937{seed});
    return order;
  }
};

using Inputs = std::vector<Input>;

/// Each with a seed of its own.
inline Inputs inputs(const std::vector<Shape>& shapes) {
  Inputs result;
  for (const Shape& shape : shapes) result.push_back({shape, 0x9E3779B9U * static_cast<unsigned>(result.size() + 1)});
  return result;
}

/// One array that a workload made, read by row-major position.
struct Result {
  Index size = 0;
  std::function<double(Index)> at;
};

using Results = std::vector<Result>;

}  // namespace bench
