// Complex numbers, and what their particular operations mean for real ones.

// make_complex: re + i im
__device__ inline complex64 make_complex(float re, float im) { return {re, im}; }
__device__ inline complex128 make_complex(double re, double im) { return {re, im}; }

// real: the real part
template <class T>
__device__ inline T real(T x) {
  return x;
}
template <class T>
__device__ inline T real(fm::complex<T> z) {
  return z.re;
}

// imag: the imaginary part
template <class T>
__device__ inline T imag(T) {
  return T(0);
}
template <class T>
__device__ inline T imag(fm::complex<T> z) {
  return z.im;
}

// conj: the complex conjugate
template <class T>
__device__ inline T conj(T x) {
  return x;
}
template <class T>
__device__ inline fm::complex<T> conj(fm::complex<T> z) {
  return {z.re, -z.im};
}

// arg: the angle from the positive real axis
template <class T>
__device__ inline T arg(T x) {
  return fm::atan2(T(0), x);
}
template <class T>
__device__ inline T arg(fm::complex<T> z) {
  return fm::atan2(z.im, z.re);
}

// abs: the distance from 0
template <class T>
__device__ inline T abs(fm::complex<T> z) {
  return fm::hypot(z.re, z.im);
}

// equal: a == b
template <class T>
__device__ inline bool equal(T a, T b) {
  return fm::real(a) == fm::real(b) && fm::imag(a) == fm::imag(b);
}

// not_equal: a != b
template <class T>
__device__ inline bool not_equal(T a, T b) {
  return !fm::equal(a, b);
}

// isnan: whether either part is not a number
template <class T>
__device__ inline bool isnan(fm::complex<T> z) {
  return fm::isnan(z.re) || fm::isnan(z.im);
}

// isinf: whether either part is an infinity
template <class T>
__device__ inline bool isinf(fm::complex<T> z) {
  return fm::isinf(z.re) || fm::isinf(z.im);
}

// isfinite: whether both parts are finite
template <class T>
__device__ inline bool isfinite(fm::complex<T> z) {
  return fm::isfinite(z.re) && fm::isfinite(z.im);
}

// signbit: that of the real part
template <class T>
__device__ inline bool signbit(fm::complex<T> z) {
  return fm::signbit(z.re);
}

// add: the complex sum
template <class T>
__device__ inline fm::complex<T> add(fm::complex<T> a, fm::complex<T> b) {
  return {a.re + b.re, a.im + b.im};
}

// subtract: the complex difference
template <class T>
__device__ inline fm::complex<T> subtract(fm::complex<T> a, fm::complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}

// negate: the complex opposite
template <class T>
__device__ inline fm::complex<T> negate(fm::complex<T> z) {
  return {-z.re, -z.im};
}

// multiply: the complex product
template <class T>
__device__ inline fm::complex<T> multiply(fm::complex<T> a, fm::complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// safe_scale: the power of 4 that takes z clear of both overflow and the subnormals
template <class T>
__device__ inline T safe_scale(fm::complex<T> z) {
  const T size = fm::copysign(z.re, T(1)) + fm::copysign(z.im, T(1));
  const T huge = T(sizeof(T) == 4 ? 0x1p126 : 0x1p1022), tiny = T(sizeof(T) == 4 ? 0x1p-100 : 0x1p-960);
  return size > huge ? T(0.25f) : size < tiny ? T(0x1p60f) : T(1);
}

// divide: the complex quotient, by way of the ratio of b's parts, so that nothing is squared
template <class T>
__device__ inline fm::complex<T> divide(fm::complex<T> a, fm::complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re * fm::highest<T>(), a.im * fm::highest<T>()};
  const T a_scale = fm::safe_scale(a), b_scale = fm::safe_scale(b);
  const T x = a.re * a_scale, y = a.im * a_scale, u = b.re * b_scale, v = b.im * b_scale;
  const bool wide = fm::copysign(u, T(1)) >= fm::copysign(v, T(1));
  const T ratio = (wide ? v : u) / (wide ? u : v);
  const T divisor = wide ? u + v * ratio : u * ratio + v;
  const T re = wide ? x + y * ratio : x * ratio + y, im = wide ? y - x * ratio : y * ratio - x;
  const T unscale = b_scale / a_scale;
  return {re / divisor * unscale, im / divisor * unscale};
}

// sign: z / abs(z), or 0
template <class T>
__device__ inline fm::complex<T> sign(fm::complex<T> z) {
  const T scale = fm::safe_scale(z), x = z.re * scale, y = z.im * scale, size = fm::hypot(x, y);
  if (size == 0) return {};
  if (fm::isinf(x) != fm::isinf(y) && x == x && y == y)
    return {fm::isinf(x) ? fm::sign(x) : 0, fm::isinf(y) ? fm::sign(y) : 0};
  return {x / size, y / size};
}

// sqrt: the root in the right half-plane
template <class T>
__device__ inline fm::complex<T> sqrt(fm::complex<T> z) {
  if (fm::isinf(z.im)) return {fm::highest<T>(), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const T scale = fm::safe_scale(z), x = fm::copysign(z.re, T(1)) * scale;
  const T larger = fm::sqrt((x + fm::hypot(x, z.im * scale)) / 2) / fm::sqrt(scale);
  const T smaller = z.im / (2 * larger);
  if (z.re >= 0) return {larger, smaller};
  // The sign of a NaN depends on how it was computed, so it must not reach a number.
  return {fm::copysign(smaller, T(1)), z.im != z.im ? larger : fm::copysign(larger, z.im)};
}

// exp: e to the power z
template <class T>
__device__ inline fm::complex<T> exp(fm::complex<T> z) {
  if (fm::isinf(z.re) && !fm::isfinite(z.im)) return z.re < 0 ? fm::complex<T>{} : fm::complex<T>{z.re, z.im - z.im};
  // Where exp(re) alone might overflow, it is applied as four equal factors.
  const bool large = z.re > (sizeof(T) == 4 ? 88 : 709);
  const T first = fm::exp(large ? z.re / 4 : z.re), other = large ? first : T(1);
  const T re = fm::cos(z.im) * first * other * other * other;
  const T im = fm::sin(z.im) * first * other * other * other;
  return {re, z.im == 0 ? z.im : im};
}

// log: the logarithm whose imaginary part is in [-pi, pi]
template <class T>
__device__ inline fm::complex<T> log(fm::complex<T> z) {
  const T angle = fm::atan2(z.im, z.re), scale = fm::safe_scale(z);
  const T xx = z.re * z.re, yy = z.im * z.im, sum = xx + yy;
  if (sum > T(0.5f) && sum < 2) {  // near the unit circle, what the squares and their sum lose in rounding matters
    const T lost_in_squares = fm::fma(z.re, z.re, -xx) + fm::fma(z.im, z.im, -yy);
    const T lost_in_sum = xx > yy ? xx - sum + yy : yy - sum + xx;
    return {fm::log1p(sum - 1 + lost_in_sum + lost_in_squares) / 2, angle};
  }
  return {fm::log(fm::hypot(z.re * scale, z.im * scale)) - fm::log(scale), angle};
}

// pow: exp(exponent * log(base)), or repeated products for a small whole exponent
template <class T>
__device__ inline fm::complex<T> pow(fm::complex<T> base, fm::complex<T> exponent) {
  if (exponent.re == 0 && exponent.im == 0) return {1, 0};
  if (base.re == 0 && base.im == 0) {
    const T part = exponent.re > 0 ? T(0) : T(fm::not_a_number());
    return {part, part};
  }
  const T size = fm::copysign(exponent.re, T(1));
  const int count = size < 100 ? int(size) : 0;
  if (exponent.im != 0 || T(count) != size) return fm::exp(fm::multiply(exponent, fm::log(base)));
  if (exponent.re < 0) base = fm::divide(fm::complex<T>{1, 0}, base);
  fm::complex<T> result = base;
  for (int bit = 32; bit != 0; bit /= 2) {
    if (2 * bit > count) continue;
    result = fm::multiply(result, result);
    if (count & bit) result = fm::multiply(result, base);
  }
  return result;
}
