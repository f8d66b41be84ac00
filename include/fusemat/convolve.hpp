#pragma once

// Filters and a network's convolutional layer. Their results have the type of a `matmul` of the same operands.

#include "fusemat/detail/ops/convolve.hpp"
#include "fusemat/product.hpp"

namespace fusemat {
namespace detail {

template <class A, class W, class... Options>
ops::Sliding sliding_of(const Options&... options) {
  static_assert(((std::same_as<Options, conv_mode> || std::same_as<Options, Axes<1>>) && ...),
                "fusemat: the options are conv_mode::full, same or valid, and axis(k)");
  static_assert(W::rank == ((std::same_as<Options, Axes<1>> || ...) ? 1 : A::rank),
                "fusemat: the two have one rank, or else a vector slides along an axis, as in convolve(a, w, axis(k))");
  ops::Sliding sliding;
  [[maybe_unused]] const auto take = [&]<class Option>(const Option& option) {
    if constexpr (std::same_as<Option, conv_mode>) sliding.mode = option;
    if constexpr (std::same_as<Option, Axes<1>>) sliding.axis = option.numbers[0];
  };
  (take(options), ...);
  return sliding;
}

}  // namespace detail

/// `scipy.signal.convolve`, by direct sums. The options are a `conv_mode`, and `axis(k)` to slide a vector along that.
template <Expression A, Expression W, class... Options>
[[nodiscard]] auto convolve(const A& a, const W& w, const Options&... options) {
  using namespace detail;
  return Product<A::rank, A, W>(ops::convolve(a.node(), w.node(), sliding_of<A, W>(options...)));
}

/// As `convolve` with `w` reversed and conjugated.
template <Expression A, Expression W, class... Options>
[[nodiscard]] auto correlate(const A& a, const W& w, const Options&... options) {
  using namespace detail;
  return Product<A::rank, A, W>(ops::correlate(a.node(), w.node(), sliding_of<A, W>(options...)));
}

/// `x` is {batch, places..., in} and `w` is {taps..., in / groups, out}, which gives {batch, places..., out}. As in
/// other networks, `w` is neither reversed nor conjugated.
template <Expression X, Expression W>
[[nodiscard]] auto conv_layer(const X& x, const W& w, const ConvOptions& options = {}) {
  static_assert(X::rank == W::rank && X::rank >= 3 && X::rank <= 5,
                "fusemat: a layer takes {batch, places..., in} and {taps..., in / groups, out}, with 1 to 3 axes of "
                "places and of taps; for one image write x(new_axis)");
  return detail::Product<X::rank, X, W>(detail::ops::conv_layer(x.node(), w.node(), options));
}

}  // namespace fusemat
