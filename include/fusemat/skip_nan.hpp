#pragma once

// The reductions that leave NaN out. Where nothing is left, the sum is 0 and the others are NaN.

#include "fusemat/reduce.hpp"

namespace fusemat {

template <Expression E, class... Options>
[[nodiscard]] auto nansum(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<sum_type(type_in<E>)>(ops::nansum, a, options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto nanmean(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<mean_type(type_in<E>)>(ops::nanmean, a, options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto nanvar(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<real_type(mean_type(type_in<E>)), Takes::Ddof>(ops::nanvar, a, options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto nanstddev(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<real_type(mean_type(type_in<E>)), Takes::Ddof>(ops::nanstddev, a, options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto nanmin(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<widened(type_in<E>), Takes::Real>(ops::nanmin, a, options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto nanmax(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<widened(type_in<E>), Takes::Real>(ops::nanmax, a, options...);
}

}  // namespace fusemat
