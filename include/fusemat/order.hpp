#pragma once

// Sorting and selection. Every sort is stable. NaN counts as larger than infinity, and -0 ties with +0.

#include <initializer_list>
#include <vector>

#include "fusemat/detail/ops/order.hpp"
#include "fusemat/math.hpp"
#include "fusemat/reduce.hpp"

namespace fusemat {

struct Descending {};
inline constexpr Descending descending{};

struct Smallest {};
inline constexpr Smallest smallest{};

template <class Values, class Indices>
struct TopK {
  Values values;
  Indices indices;
};

template <class T>
struct UniqueCounts {
  Vector<T> values;
  Vector<std::int64_t> counts;
};

template <class T, int Rank>
struct UniqueInverse {
  Vector<T> values;
  Array<std::int64_t, Rank> inverse;  ///< where each element is among the values
};

namespace detail {

template <class E, class Reversal, class... Options>
ops::Sorting sorting_of(const Options&... options) {
  require_order<type_in<E>>();
  static_assert(E::rank > 0, "fusemat: a scalar has no axis to sort along; write reshape(a, 1)");
  static_assert(((std::same_as<Options, Axes<1>> || std::same_as<Options, Reversal>) && ...),
                "fusemat: the options are axis(k), and descending for a sort or smallest for top_k");
  ops::Sorting sorting{.is_reversed = (std::same_as<Options, Reversal> || ...)};
  [[maybe_unused]] const auto take_axis = [&]<class Option>(const Option& option) {
    if constexpr (std::same_as<Option, Axes<1>>) sorting.axis = option.numbers[0];
  };
  (take_axis(options), ...);
  return sorting;
}

template <class E, int Added, class... Options>
using QuantilesOf = Result<TypeOf<mean_type(type_in<E>)>, reduced_rank<E::rank, Options...>() + Added, E>;

}  // namespace detail

/// Along `axis(k)`, by default the last, and ascending unless `descending` is given.
template <Expression E, class... Options>
[[nodiscard]] auto sort(const E& a, const Options&... options) {
  return detail::Like<E>(detail::ops::sort(a.node(), detail::sorting_of<E, Descending>(options...)));
}

/// The places from which `sort` would take its elements.
template <Expression E, class... Options>
[[nodiscard]] auto argsort(const E& a, const Options&... options) {
  using namespace detail;
  return Result<std::int64_t, E::rank, E>(ops::argsort(a.node(), sorting_of<E, Descending>(options...)));
}

/// The `k` largest along `axis(j)`, by default the last, or with `smallest` those. They are in order.
template <Expression E, class... Options>
[[nodiscard]] auto top_k(const E& a, Extent k, const Options&... options) {
  using namespace detail;
  using Indices = Result<std::int64_t, E::rank, E>;
  ops::Paired top = ops::top_k(a.node(), k.value, sorting_of<E, Smallest>(options...));
  return TopK<Like<E>, Indices>{Like<E>(std::move(top.values)), Indices(std::move(top.others))};
}

/// It takes axes and `keep_dims` as `mean` does, and has the same type. It is NaN if any element is.
template <Expression E, class... Options>
[[nodiscard]] auto median(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<mean_type(type_in<E>), Takes::Real>(ops::median, a, options...);
}

/// Of the elements that are not NaN.
template <Expression E, class... Options>
[[nodiscard]] auto nanmedian(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<mean_type(type_in<E>), Takes::Real>(ops::nanmedian, a, options...);
}

/// The value that the share `q` of the way from the least element to the greatest has, on a line between its
/// neighbours.
template <Expression E, class... Options>
[[nodiscard]] auto quantile(const E& a, double q, const Options&... options) {
  using namespace detail;
  return QuantilesOf<E, 0, Options...>(ops::quantile(a.node(), q, over_of<Takes::Real, E>(options...)));
}

/// One for each of `q`, along a new first axis.
template <Expression E, class... Options>
[[nodiscard]] auto quantile(const E& a, const std::vector<double>& q, const Options&... options) {
  using namespace detail;
  return QuantilesOf<E, 1, Options...>(ops::quantiles(a.node(), q, over_of<Takes::Real, E>(options...)));
}
template <Expression E, class... Options>
[[nodiscard]] auto quantile(const E& a, std::initializer_list<double> q, const Options&... options) {
  return fusemat::quantile(a, std::vector(q), options...);
}

/// It waits for `q`, which is a scalar or a vector.
template <Expression E, Expression Q, class... Options>
[[nodiscard]] auto quantile(const E& a, const Q& q, const Options&... options) {
  static_assert(Q::rank <= 1, "fusemat: the shares of a quantile are a number or a vector; write reshape(q, -1)");
  if constexpr (Q::rank == 0) {
    return fusemat::quantile(a, cast<double>(q).item(), options...);
  } else {
    return fusemat::quantile(a, cast<double>(q).to_vector(), options...);
  }
}

/// The distinct elements, ascending. All NaNs are one. It waits for their number, as do the next two.
template <Expression E>
[[nodiscard]] auto unique(const E& a) {
  detail::require_order<detail::type_in<E>>();
  return Vector<detail::ElementOf<E>>(detail::ops::unique(a.node()));
}

template <Expression E>
[[nodiscard]] auto unique_counts(const E& a) {
  using namespace detail;
  require_order<type_in<E>>();
  ops::Paired found = ops::unique_counts(a.node());
  return UniqueCounts<ElementOf<E>>{Vector<ElementOf<E>>(std::move(found.values)),
                                    Vector<std::int64_t>(std::move(found.others))};
}

template <Expression E>
[[nodiscard]] auto unique_inverse(const E& a) {
  using namespace detail;
  require_order<type_in<E>>();
  ops::Paired found = ops::unique_inverse(a.node());
  return UniqueInverse<ElementOf<E>, E::rank>{Vector<ElementOf<E>>(std::move(found.values)),
                                              Array<std::int64_t, E::rank>(std::move(found.others))};
}

/// Whether each element of `a` equals any of `b`.
template <Expression A, Expression B>
[[nodiscard]] auto isin(const A& a, const B& b) {
  using namespace detail;
  require_order<type_in<A>, type_in<B>>();
  return Result<bool, A::rank, A, B>(ops::isin(a.node(), b.node()));
}

}  // namespace fusemat
