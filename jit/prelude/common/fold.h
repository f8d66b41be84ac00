// The ways to combine elements. Each `of` is commutative, so two threads that swap values reach the same result.

// Sum: its identity is -0, the one zero that changes nothing
struct Sum {
  template <class T>
  __device__ static T identity() {
    return fm::negate(T());
  }
  template <class T>
  __device__ static T of(T a, T b) {
    return fm::add(a, b);
  }
};

// Product: integers wrap
struct Product {
  template <class T>
  __device__ static T identity() {
    return T{1};
  }
  template <class T>
  __device__ static T of(T a, T b) {
    return fm::multiply(a, b);
  }
};

// ScaledProduct: of numbers re * 2^(700 im), where re is brought back between 2^-350 and 2^350 at each step
struct ScaledProduct : fm::Product {
  __device__ static complex128 of(complex128 a, complex128 b) {
    const complex128 product{a.re * b.re, a.im + b.im};
    const u32 exponent = u32(fm::bits_of(product.re) >> 52) & 0x7ff;
    if (exponent - (1023 - 350) < 700) return product;
    return exponent > 1023 ? complex128{product.re * 0x1p-700, product.im + 1}
                           : complex128{product.re * 0x1p700, product.im - 1};
  }
};

// rounding_error: exactly what a + b loses (Knuth), or -0 if that is nothing or the sum is not finite
template <class T>
__device__ inline T rounding_error(T a, T b) {
  if constexpr (__is_class(T)) {
    return {rounding_error(a.re, b.re), rounding_error(a.im, b.im)};
  } else {
    const T sum = a + b, from_b = sum - a;
    const T error = (a - (sum - from_b)) + (b - from_b);
    return fm::abs(error) > 0 ? error : -T();
  }
}

// Min: NaN wins
struct Min {
  template <class T>
  __device__ static T identity() {
    return fm::highest<T>();
  }
  template <class T>
  __device__ static T of(T a, T b) {
    return fm::minimum(a, b);
  }
};

// Max: NaN wins
struct Max {
  template <class T>
  __device__ static T identity() {
    return fm::lowest<T>();
  }
  template <class T>
  __device__ static T of(T a, T b) {
    return fm::maximum(a, b);
  }
};

// Found: an element and where it is
template <class T, class Index>
struct Found {
  T value;
  Index position;
};

// Search: the first of the greatest or least elements; NaN beats them all
template <bool Greatest>
struct Search {
  template <class T>
  __device__ static bool beats(T a, T b) {
    return !(Greatest ? a <= b : a >= b) & (b == b);
  }
  template <class T, class Index>
  __device__ static fm::Found<T, Index> identity() {
    return {Greatest ? fm::lowest<T>() : fm::highest<T>(), 0};
  }
  template <class T, class Index>
  __device__ static fm::Found<T, Index> step(fm::Found<T, Index> best, T later, Index position) {
    const bool wins = beats(later, best.value);
    return {wins ? later : best.value, wins ? position : best.position};
  }
  template <class T, class Index>
  __device__ static fm::Found<T, Index> of(fm::Found<T, Index> a, fm::Found<T, Index> b) {
    return a.position < b.position || (a.position == b.position && !beats(b.value, a.value))
               ? step(a, b.value, b.position)
               : step(b, a.value, a.position);
  }
};

// ArgMin: where the least element is
using ArgMin = fm::Search<false>;

// ArgMax: where the greatest element is
using ArgMax = fm::Search<true>;

// add_compensated: adds to a total, and keeps the rounding error for the next time (Kahan)
template <class T>
__device__ inline void add_compensated(T& total, T& error, T term) {
  const T corrected = fm::subtract(term, error);
  const T next = fm::add(total, corrected);
  const T lost = fm::subtract(fm::subtract(next, total), corrected);
  error = fm::isfinite(lost) ? lost : T();
  total = next;
}
