// Complex functions with names of their own. As overloads they would use each other in a circle: the complex sine needs
// the real sinh, and the complex sinh the real sine. Zeros, infinities and NaN behave as in Annex G of C.

// turned, turned_back: i z and -i z, which keep the signs of zeros
template <class T>
__device__ inline fm::complex<T> turned(fm::complex<T> z) {
  return {-z.im, z.re};
}
template <class T>
__device__ inline fm::complex<T> turned_back(fm::complex<T> z) {
  return {z.im, -z.re};
}

// signed_like: `size` with the sign of x; that of a NaN depends on how it was computed, and must not reach a number
template <class T>
__device__ inline T signed_like(T size, T x) {
  return fm::copysign(size, x == x ? x : T(1));
}

// dwarfs_one: whether a part of z is so large that adding 1 changes nothing
template <class T>
__device__ inline bool dwarfs_one(fm::complex<T> z) {
  const T large = sizeof(T) == 4 ? 0x1p25f : 0x1p54f;
  return fm::copysign(z.re, T(1)) > large || fm::copysign(z.im, T(1)) > large;
}

// hyperbolic: sinh(z) or cosh(z)
template <bool Sine, class T>
__device__ inline fm::complex<T> hyperbolic(fm::complex<T> z) {
  const T x = fm::copysign(z.re, T(1));
  if (fm::isinf(x) && !fm::isfinite(z.im)) return {x, z.im - z.im};
  // Where exp(x) alone might overflow, it is applied as four equal factors.
  const bool large = x > (sizeof(T) == 4 ? 88 : 709);
  const T other = large ? fm::exp(x / 4) : T(1);
  const T even = large ? other / 2 : fm::cosh(x), odd = large ? fm::copysign(even, z.re) : fm::sinh(z.re);
  const auto times = [other](T a, T b) {
    const T product = a * b * other * other * other;
    return a == 0 || b == 0 ? fm::signed_like(T(0), a) * fm::signed_like(T(1), b) : product;
  };
  return {times(Sine ? odd : even, fm::cos(z.im)), times(Sine ? even : odd, fm::sin(z.im))};
}

// complex_sinh: the hyperbolic sine
template <class T>
__device__ inline fm::complex<T> complex_sinh(fm::complex<T> z) {
  return fm::hyperbolic<true>(z);
}

// complex_cosh: the hyperbolic cosine
template <class T>
__device__ inline fm::complex<T> complex_cosh(fm::complex<T> z) {
  return fm::hyperbolic<false>(z);
}

// complex_tanh: the hyperbolic tangent, over a sum of squares that cannot cancel
template <class T>
__device__ inline fm::complex<T> complex_tanh(fm::complex<T> z) {
  const T x = fm::copysign(z.re, T(1));
  if (fm::isinf(x) && !fm::isfinite(z.im)) return {fm::copysign(T(1), z.re), fm::signed_like(T(0), z.im)};
  const T cosine = fm::cos(z.im), across = fm::sin(z.im) * cosine;
  if (x > 20) {
    const T small = 2 * fm::exp(-x);
    return {across == across ? fm::copysign(T(1), z.re) : across, across * small * small};
  }
  const T odd = fm::sinh(z.re), divisor = odd * odd + cosine * cosine;
  return {x == 0 ? z.re : odd * fm::cosh(x) / divisor, z.im == 0 ? z.im : across / divisor};
}

// complex_sin: the sine
template <class T>
__device__ inline fm::complex<T> complex_sin(fm::complex<T> z) {
  return fm::turned_back(fm::complex_sinh(fm::turned(z)));
}

// complex_cos: the cosine
template <class T>
__device__ inline fm::complex<T> complex_cos(fm::complex<T> z) {
  return fm::complex_cosh(fm::turned(z));
}

// complex_tan: the tangent
template <class T>
__device__ inline fm::complex<T> complex_tan(fm::complex<T> z) {
  return fm::turned_back(fm::complex_tanh(fm::turned(z)));
}

// arc: asin(z) or acos(z), from the roots of 1 - z and 1 + z (Kahan)
template <bool Sine, class T>
__device__ inline fm::complex<T> arc(fm::complex<T> z) {
  const T y = fm::copysign(z.im, T(1));
  T angle, height;
  if (fm::dwarfs_one(z)) {
    angle = Sine ? fm::atan2(z.re, y) : fm::atan2(y, z.re);
    height = fm::log(z).re + T(0.6931471805599453);
  } else {
    const fm::complex<T> a = fm::sqrt(fm::complex<T>{1 - z.re, -y}), b = fm::sqrt(fm::complex<T>{1 + z.re, y});
    angle = Sine ? fm::atan2(z.re, a.re * b.re - a.im * b.im) : 2 * fm::atan2(a.re, b.re);
    height = fm::asinh(a.re * b.im - a.im * b.re);
  }
  if (z.re == 0) angle = Sine ? z.re : T(1.5707963267948966);
  height = fm::signed_like(height, z.im);
  return {angle, Sine ? height : -height};
}

// complex_asin: the inverse sine
template <class T>
__device__ inline fm::complex<T> complex_asin(fm::complex<T> z) {
  return fm::arc<true>(z);
}

// complex_acos: the inverse cosine
template <class T>
__device__ inline fm::complex<T> complex_acos(fm::complex<T> z) {
  return fm::arc<false>(z);
}

// complex_asinh: the inverse hyperbolic sine
template <class T>
__device__ inline fm::complex<T> complex_asinh(fm::complex<T> z) {
  return fm::turned_back(fm::complex_asin(fm::turned(z)));
}

// complex_acosh: the inverse hyperbolic cosine
template <class T>
__device__ inline fm::complex<T> complex_acosh(fm::complex<T> z) {
  const fm::complex<T> w = fm::complex_acos(z);
  return {fm::copysign(w.im, T(1)), fm::signed_like(w.re, z.im)};
}

// complex_atanh: the inverse hyperbolic tangent
template <class T>
__device__ inline fm::complex<T> complex_atanh(fm::complex<T> z) {
  const T x = fm::copysign(z.re, T(1)), y = fm::copysign(z.im, T(1));
  T re, im;
  if (fm::dwarfs_one(z)) {
    const T half_size = fm::hypot(x / 2, y / 2);
    re = fm::isinf(half_size) ? T(0) : x / half_size / 4 / half_size;
    im = fm::isnan(half_size + y) ? half_size + y : T(1.5707963267948966);
  } else {
    // At the pole, the square of a tiny y would be all that is left of the divisor.
    re = x == 1 && y < 1 ? (fm::log(fm::hypot(T(2), y)) - fm::log(y)) / 2
                         : fm::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    im = fm::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
  }
  return {x == 0 ? z.re : fm::signed_like(re, z.re), fm::signed_like(im, z.im)};
}

// complex_atan: the inverse tangent
template <class T>
__device__ inline fm::complex<T> complex_atan(fm::complex<T> z) {
  return fm::turned_back(fm::complex_atanh(fm::turned(z)));
}

// complex_expm1: exp(z) - 1, accurate near 0
template <class T>
__device__ inline fm::complex<T> complex_expm1(fm::complex<T> z) {
  const fm::complex<T> whole = fm::exp(z);
  const T half_sine = fm::sin(z.im / 2);
  const T near = fm::expm1(z.re) * fm::cos(z.im) - 2 * half_sine * half_sine;
  return {fm::copysign(z.re, T(1)) < 1 ? near + T(0) : whole.re - 1, whole.im};
}

// complex_log1p: log(1 + z), accurate near 0
template <class T>
__device__ inline fm::complex<T> complex_log1p(fm::complex<T> z) {
  const fm::complex<T> whole = fm::log(fm::complex<T>{1 + z.re, z.im});
  const T squares = z.re * z.re + z.im * z.im;
  return {squares < T(0.25f) ? fm::log1p(2 * z.re + squares) / 2 : whole.re, whole.im};
}

// complex_log2: the logarithm to base 2
template <class T>
__device__ inline fm::complex<T> complex_log2(fm::complex<T> z) {
  const fm::complex<T> natural = fm::log(z);
  return {natural.re / T(0.6931471805599453), natural.im / T(0.6931471805599453)};
}

// complex_log10: the logarithm to base 10
template <class T>
__device__ inline fm::complex<T> complex_log10(fm::complex<T> z) {
  const fm::complex<T> natural = fm::log(z);
  return {natural.re / T(2.302585092994046), natural.im / T(2.302585092994046)};
}
