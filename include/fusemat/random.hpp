#pragma once

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/random.hpp"

namespace fusemat {

/// A sequence of random numbers. A draw takes its place in the sequence when it is called, and is a value from then on;
/// its elements are computed inside whichever kernel uses them. Compilers order two draws in one statement differently.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_{seed, 0} {}
  explicit Random(const RandomState& state) : state_(state) {}
  explicit Random(detail::Advice<"fusemat: a generator needs a seed; write Random rng{42}"> = {}) = delete;
  // A copy would repeat the numbers of the original. Where that is wanted, write `Random{rng.state()}`.
  Random(const Random&) = delete;
  Random& operator=(const Random&) = delete;
  Random(Random&&) = default;
  Random& operator=(Random&&) = default;
  ~Random() { detail::ops::retire(state_); }

  /// Evenly spread, and strictly between `low` and `high` in their own type.
  template <class T = float, detail::ShapeLike S = Shape<0>>
  [[nodiscard]] auto uniform(const S& shape, double low = 0, double high = 1) {
    if constexpr (std::integral<S>) detail::ops::require_shape_first(Extent(shape).value, low, high, "uniform");
    return Drawn<T, S>(detail::ops::uniform(state_, floating<T>(), detail::to_dims(shape), low, high));
  }
  template <class T = float, std::size_t Rank>
  [[nodiscard]] auto uniform(const detail::Braced<Rank>& shape, double low = 0, double high = 1) {
    return uniform<T>(detail::to_shape(shape), low, high);
  }

  template <class T = float, detail::ShapeLike S = Shape<0>>
  [[nodiscard]] auto normal(const S& shape, double mean = 0, double stddev = 1) {
    if constexpr (std::integral<S>) detail::ops::require_shape_first(Extent(shape).value, mean, stddev, "normal");
    return Drawn<T, S>(detail::ops::normal(state_, floating<T>(), detail::to_dims(shape), mean, stddev));
  }
  template <class T = float, std::size_t Rank>
  [[nodiscard]] auto normal(const detail::Braced<Rank>& shape, double mean = 0, double stddev = 1) {
    return normal<T>(detail::to_shape(shape), mean, stddev);
  }

  /// From `low` up to but not including `high`.
  template <class T = std::int64_t, detail::ShapeLike S = Shape<0>>
  [[nodiscard]] auto integers(std::integral auto low, std::integral auto high, const S& shape) {
    static_assert(
        detail::is_integer(detail::dtype_of<T>),
        "fusemat: integers makes an integer type; write uniform<T>(shape, low, high), or for bools uniform(shape) < p");
    return Drawn<T, S>(detail::ops::integers(state_, detail::dtype_of<T>, detail::to_dims(shape), low, high));
  }
  template <class T = std::int64_t, std::size_t Rank>
  [[nodiscard]] auto integers(std::integral auto low, std::integral auto high, const detail::Braced<Rank>& shape) {
    return integers<T>(low, high, detail::to_shape(shape));
  }

  /// The generator's own words. As `uint32_t` they are what `curandGenerate` gives for Philox4x32-10.
  template <class T = std::uint32_t, detail::ShapeLike S = Shape<0>>
  [[nodiscard]] auto bits(const S& shape) {
    static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4,
                  "fusemat: bits makes uint32_t or uint64_t; write integers<T>");
    return Drawn<T, S>(detail::ops::random_bits(state_, detail::dtype_of<T>, detail::to_dims(shape)));
  }
  template <class T = std::uint32_t, std::size_t Rank>
  [[nodiscard]] auto bits(const detail::Braced<Rank>& shape) {
    return bits<T>(detail::to_shape(shape));
  }

  /// The numbers from 0 to `count - 1`, shuffled.
  [[nodiscard]] Vector<std::int64_t> permutation(Extent count) {
    return Vector<std::int64_t>(detail::ops::permutation(state_, count.value));
  }

  /// A generator with a sequence of its own, such as for another thread.
  [[nodiscard]] Random spawn() { return Random(detail::ops::derive_seed(state_)); }

  [[nodiscard]] RandomState state() const { return state_; }

  // NumPy's orders, and `normal(rows, cols)`, which would otherwise pass for a length and a mean.
  template <class T = float, Element First, Element Second, class Last = std::initializer_list<Extent>>
    requires(!std::integral<First> || !Element<Last>)
  auto uniform(First /*unused*/, Second /*unused*/, const Last& /*unused*/) {
    return refuse_order<T>();
  }
  template <class T = float, Element First, Element Second>
    requires(!std::integral<First> || std::integral<Second>)
  auto uniform(First /*unused*/, Second /*unused*/) {
    return refuse_order<T>();
  }
  template <class T = float, Element First, Element Second, class Last = std::initializer_list<Extent>>
    requires(!std::integral<First> || !Element<Last>)
  auto normal(First /*unused*/, Second /*unused*/, const Last& /*unused*/) {
    return refuse_order<T>();
  }
  template <class T = float, Element First, Element Second>
    requires(!std::integral<First> || std::integral<Second>)
  auto normal(First /*unused*/, Second /*unused*/) {
    return refuse_order<T>();
  }
  template <class T = std::int64_t>
  auto integers(detail::Anything /*unused*/, ...) {
    static_assert(detail::never<T>,
                  "fusemat: the shape comes after both integer bounds; write integers<T>(low, high, shape)");
  }

 private:
  template <class T>
  static auto refuse_order() {
    static_assert(detail::never<T>,
                  "fusemat: the shape comes first, and then both parameters or neither; write uniform<T>({rows, cols}, "
                  "low, high) or normal<T>({rows, cols}, mean, stddev)");
  }

  template <class T, class S>
  using Drawn = Array<T, detail::shape_rank<S>>;

  template <class T>
  static constexpr detail::DType floating() {
    static_assert(detail::kind_of(detail::dtype_of<T>) == detail::Kind::Float,
                  "fusemat: uniform and normal make real floating-point numbers; write integers<T>(low, high, shape), "
                  "or make_complex of two draws");
    return detail::dtype_of<T>;
  }

  RandomState state_;
};

}  // namespace fusemat
