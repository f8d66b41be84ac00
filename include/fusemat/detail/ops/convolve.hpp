#pragma once

// Sums of products over sliding windows.

#include <initializer_list>
#include <optional>

#include "fusemat/detail/graph.hpp"
#include "fusemat/shape.hpp"

namespace fusemat {

/// Which results `convolve` and `correlate` give.
enum class conv_mode : std::uint8_t {
  full,   ///< wherever the two overlap at all
  same,   ///< the middle of those, in the shape of the first
  valid,  ///< where one lies wholly within the other
};

/// One number for all the axes that a layer slides along, or in braces one for each.
struct PerPlace {
  template <std::integral Integer>
  PerPlace(Integer number) : numbers{Extent(number).value} {}
  PerPlace(std::initializer_list<Extent> list) {
    for (const Extent number : list) numbers.push_back(number.value);
  }

  detail::Dims numbers;
};

/// The options of `conv_layer`.
struct ConvOptions {
  PerPlace stride = 1;    ///< from one window to the next
  PerPlace padding = 0;   ///< zeros at both ends
  PerPlace dilation = 1;  ///< from one tap to the next
  Extent groups = 1;      ///< each takes its share of the input channels to its share of the output's
};

namespace detail::ops {

struct Sliding {
  conv_mode mode = conv_mode::full;
  std::optional<std::int64_t> axis;  ///< that of `a` along which the vector `w` slides; none for equal ranks
};

Ref convolve(Ref a, Ref w, const Sliding& sliding);
Ref correlate(Ref a, Ref w, const Sliding& sliding);
Ref conv_layer(Ref x, Ref w, const ConvOptions& options);

}  // namespace detail::ops
}  // namespace fusemat
