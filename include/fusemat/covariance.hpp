#pragma once

// How variables vary together. Each row of a matrix is a variable, and so is a vector. With `axis(0)` the observations
// run down the columns instead. A second array adds its variables to those of the first.

#include <array>
#include <concepts>
#include <vector>

#include "fusemat/reduce.hpp"

namespace fusemat {
namespace detail {

template <class Option>
concept CovOption = std::same_as<Option, Axes<1>> || std::same_as<Option, Ddof>;

template <class... Options>
ops::Over cov_options(const Options&... options) {
  ops::Over over{.axes = Dims{-1}, .ddof = 1};
  (set_option(over, options), ...);
  return over;
}

template <class... Es>
auto of_pairs(Ref (&statistic)(std::vector<Ref>, DType, const ops::Over&), const ops::Over& over, const Es&... arrays) {
  static_assert(((Es::rank == 1 || Es::rank == 2) && ...),
                "fusemat: the variables are a vector or a matrix; write reshape(a, {variables, -1})");
  constexpr DType type = mean_type(common_type(Op::Add, std::array{operand_type<Es>...}));
  Ref pairs = statistic({arrays.node()...}, type, over);
  if constexpr ((Es::rank + ...) == 1) {
    return Result<TypeOf<type>, 0, Es...>(reshape(std::move(pairs), {}));
  } else {
    return Result<TypeOf<type>, 2, Es...>(std::move(pairs));
  }
}

}  // namespace detail

/// The covariance of each pair of variables, by default with `ddof(1)`.
template <Expression E, detail::CovOption... Options>
[[nodiscard]] auto cov(const E& a, const Options&... options) {
  return detail::of_pairs(detail::ops::cov, detail::cov_options(options...), a);
}
template <Expression A, Expression B, detail::CovOption... Options>
[[nodiscard]] auto cov(const A& a, const B& b, const Options&... options) {
  return detail::of_pairs(detail::ops::cov, detail::cov_options(options...), a, b);
}

/// Pearson's correlation of each pair of variables.
template <Expression E>
[[nodiscard]] auto corrcoef(const E& a, const Axes<1>& along = axis(-1)) {
  return detail::of_pairs(detail::ops::corrcoef, detail::cov_options(along), a);
}
template <Expression A, Expression B>
[[nodiscard]] auto corrcoef(const A& a, const B& b, const Axes<1>& along = axis(-1)) {
  return detail::of_pairs(detail::ops::corrcoef, detail::cov_options(along), a, b);
}

}  // namespace fusemat
