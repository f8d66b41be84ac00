#pragma once

// Each draw advances `state`, unless it throws.

#include <cstdint>

#include "fusemat/detail/element.hpp"
#include "fusemat/detail/graph.hpp"

namespace fusemat {

/// All that a `Random` is. Store the two numbers to carry on later, on any device.
struct RandomState {
  std::uint64_t seed = 0;      ///< the Philox key
  std::uint64_t position = 0;  ///< how many blocks of four 32-bit words have been drawn

  friend bool operator==(const RandomState&, const RandomState&) = default;
};

namespace detail::ops {

/// Throws ValueError for three arguments that make more sense in NumPy's order: no elements, and then a count.
void require_shape_first(std::int64_t count, double second, double third, std::string_view what);

Ref random_bits(RandomState& state, DType type, const Dims& shape);
Ref uniform(RandomState& state, DType type, const Dims& shape, double low, double high);
Ref normal(RandomState& state, DType type, const Dims& shape, double mean, double stddev);
Ref integers(RandomState& state, DType type, const Dims& shape, const Number& low, const Number& high);
Ref permutation(RandomState& state, std::int64_t count);

/// A seed for an unrelated sequence.
std::uint64_t derive_seed(RandomState& state);

/// Tells any loop that is being recorded that a generator has ended.
void retire(const RandomState& state) noexcept;

}  // namespace detail::ops
}  // namespace fusemat
