#pragma once

// Reductions and scans. After the array come, in any order, `axis(k)` or `axes(j, k, ...)` (by default all of them) and
// `keep_dims`, which leaves each reduced axis in place with extent 1.

#include "fusemat/arrange.hpp"
#include "fusemat/array.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "fusemat/expr.hpp"

namespace fusemat {

struct KeepDims {};
inline constexpr KeepDims keep_dims{};

/// What `ddof` returns.
struct Ddof {
  double value;
};

/// Makes a variance divide by the count less `value`.
constexpr Ddof ddof(double value) { return {value}; }

namespace detail {

template <class Option>
concept ReduceOption = axis_count<Option> >= 0 || std::same_as<Option, KeepDims> || std::same_as<Option, Ddof>;

template <std::size_t Count>
void set_option(ops::Over& over, const Axes<Count>& option) {
  over.axes = to_dims(option.numbers);
}
inline void set_option(ops::Over& over, KeepDims /*unused*/) { over.keep_dims = true; }
inline void set_option(ops::Over& over, Ddof option) { over.ddof = option.value; }

/// What a reduction accepts: any elements, only real ones, or any elements and `ddof`.
enum class Takes : std::uint8_t { Any, Real, Ddof };

template <int Rank, class... Options>
constexpr int reduced_rank() {
  constexpr int named = std::max({-1, axis_count<Options>...});
  static_assert(named <= Rank, "fusemat: more axes than the array has; leave the axes out to reduce over all of them");
  if ((std::same_as<Options, KeepDims> || ...)) return Rank;
  return named < 0 ? 0 : std::max(Rank - named, 0);
}

template <DType result, Takes takes = Takes::Any, class E, class... Options>
auto reduce_by(Ref (&reduction)(Ref, const ops::Over&), E&& source, const Options&... options) {
  static_assert((ReduceOption<Options> && ...),
                "fusemat: an axis is written axis(k) or axes(j, k), as in sum(a, axis(0))");
  static_assert((0 + ... + int{axis_count<Options> >= 0}) <= 1, "fusemat: for several axes write axes(j, k)");
  static_assert(takes == Takes::Ddof || !(std::same_as<Options, Ddof> || ...),
                "fusemat: only variances and standard deviations take ddof; remove it");
  if constexpr (takes == Takes::Real) require_order<type_in<E>>();
  ops::Over over;
  if constexpr ((ReduceOption<Options> && ...)) (set_option(over, options), ...);
  return Result<TypeOf<result>, reduced_rank<rank_of<E>, Options...>(), E>(
      reduction(node_of(std::forward<E>(source)), over));
}

template <class E, class Axis>
auto running_extreme(Ref (&scan)(Ref, ops::AxisOrFlat), const E& source, const Axis& along) {
  require_order<type_in<E>>();
  return Result<TypeOf<widened(type_in<E>)>, rank_along<E, Axis>, E>(scan(source.node(), axis_or_flat(along)));
}

}  // namespace detail

/// Bools and integers add up in 64 bits.
template <Expression E, class... Options>
[[nodiscard]] auto sum(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<sum_type(type_in<E>)>(ops::sum, std::forward<E>(a), options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto prod(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<sum_type(type_in<E>)>(ops::prod, std::forward<E>(a), options...);
}

/// Of bools and integers it is `double`.
template <Expression E, class... Options>
[[nodiscard]] auto mean(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<mean_type(type_in<E>)>(ops::mean, std::forward<E>(a), options...);
}

/// The mean squared distance from the mean. With `ddof(1)`, the sample variance.
template <Expression E, class... Options>
[[nodiscard]] auto var(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<real_type(mean_type(type_in<E>)), Takes::Ddof>(ops::var, std::forward<E>(a), options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto stddev(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<real_type(mean_type(type_in<E>)), Takes::Ddof>(ops::stddev, std::forward<E>(a), options...);
}

/// The square root of the sum of squared magnitudes.
template <Expression E, class... Options>
[[nodiscard]] auto norm(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<real_type(mean_type(type_in<E>))>(ops::norm, std::forward<E>(a), options...);
}

/// `log(sum(exp(a)))`, without overflow.
template <Expression E, class... Options>
[[nodiscard]] auto logsumexp(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<inexact_type(type_in<E>), Takes::Real>(ops::logsumexp, std::forward<E>(a), options...);
}

/// The same of each pair of elements.
template <class A, class B>
  requires detail::ArrayOperands<A, B>
[[nodiscard]] auto logaddexp(const A& a, const B& b) {
  using namespace detail;
  constexpr DType type = checked_signature<Op::Hypot, operand_type<A>, operand_type<B>>().compute;
  return Result<TypeOf<type>, std::max(rank_of<A>, rank_of<B>), A, B>(
      ops::logaddexp(node_of(a, type, "logaddexp"), node_of(b, type, "logaddexp"), type));
}

/// The first position of the least element, or of a NaN, in row-major order over the reduced axes.
template <Expression E, class... Options>
[[nodiscard]] auto argmin(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<DType::Int64, Takes::Real>(ops::argmin, std::forward<E>(a), options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto argmax(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<DType::Int64, Takes::Real>(ops::argmax, std::forward<E>(a), options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto all_of(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<DType::Bool>(ops::all_of, std::forward<E>(a), options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto any_of(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<DType::Bool>(ops::any_of, std::forward<E>(a), options...);
}

template <Expression E, class... Options>
[[nodiscard]] auto count_nonzero(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<DType::Int64>(ops::count_nonzero, std::forward<E>(a), options...);
}

/// NaN if any element is. With two arrays, or an array and a scalar, `min` and `max` are element-wise.
template <Expression E, detail::ReduceOption... Options>
[[nodiscard]] auto min(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<widened(type_in<E>), Takes::Real>(ops::min, std::forward<E>(a), options...);
}

template <Expression E, detail::ReduceOption... Options>
[[nodiscard]] auto max(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<widened(type_in<E>), Takes::Real>(ops::max, std::forward<E>(a), options...);
}

/// `exp(a)`, scaled to add up to 1 over the axes, without overflow. It keeps the shape.
template <Expression E, class... Options>
[[nodiscard]] auto softmax(E&& a, const Options&... options) {
  using namespace detail;
  return reduce_by<inexact_type(type_in<E>), Takes::Real>(ops::softmax, std::forward<E>(a), options..., keep_dims);
}

/// The logarithm of `softmax`, accurate also where that is nearly 0 or 1.
template <Expression E, class... Options>
[[nodiscard]] auto log_softmax(const E& a, const Options&... options) {
  using namespace detail;
  return reduce_by<inexact_type(type_in<E>), Takes::Real>(ops::log_softmax, a, options..., keep_dims);
}

/// The sum of `diagonal(a, offset, plane)`, for each matrix.
template <Expression E>
[[nodiscard]] auto trace(const E& a, Extent offset = 0, const Axes<2>& plane = axes(0, 1)) {
  using namespace detail;
  static_assert(E::rank >= 2, "fusemat: trace needs a matrix; for a vector write sum(v)");
  return Result<TypeOf<sum_type(type_in<E>)>, std::max(E::rank - 2, 0), E>(
      ops::trace(a.node(), offset.value, to_dims(plane.numbers)));
}

/// Whether `abs(a - b) <= atol + rtol * abs(b)` everywhere. An infinity is close only to itself, and NaN to nothing.
template <Expression A, Operand B>
[[nodiscard]] auto allclose(A&& a, B&& b, double rtol = 1e-5, double atol = 1e-8) {
  using namespace detail;
  constexpr DType type = mean_type(common_type(Op::Equal, std::array{operand_type<A>, operand_type<B>}));
  return Result<bool, 0, A, B>(
      ops::allclose(node_of(std::forward<A>(a)), node_of(std::forward<B>(b), type, "allclose"), rtol, atol));
}

/// Running sums along an axis, or with none along the flattened array.
template <Expression E, class Axis = detail::Flat>
[[nodiscard]] auto cumsum(E&& a, const Axis& along = {}) {
  using namespace detail;
  return Result<TypeOf<sum_type(type_in<E>)>, rank_along<E, Axis>, E>(
      ops::cumsum(node_of(std::forward<E>(a)), axis_or_flat(along)));
}

template <Expression E, class Axis = detail::Flat>
[[nodiscard]] auto cumprod(E&& a, const Axis& along = {}) {
  using namespace detail;
  return Result<TypeOf<sum_type(type_in<E>)>, rank_along<E, Axis>, E>(
      ops::cumprod(node_of(std::forward<E>(a)), axis_or_flat(along)));
}

/// The least element so far, which from the first NaN on is NaN.
template <Expression E, class Axis = detail::Flat>
[[nodiscard]] auto cummin(const E& a, const Axis& along = {}) {
  return detail::running_extreme(detail::ops::cummin, a, along);
}

template <Expression E, class Axis = detail::Flat>
[[nodiscard]] auto cummax(const E& a, const Axis& along = {}) {
  return detail::running_extreme(detail::ops::cummax, a, along);
}

}  // namespace fusemat
