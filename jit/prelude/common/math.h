// Real functions. They rest on the C maths library, which CUDA has built in and cpu/ supplies for the CPU.

// sqrt: the square root
__device__ inline float sqrt(float x) { return ::sqrtf(x); }
__device__ inline double sqrt(double x) { return ::sqrt(x); }

// rsqrt: 1 / sqrt(x)
__device__ inline float rsqrt(float x) { return ::rsqrtf(x); }
__device__ inline double rsqrt(double x) { return ::rsqrt(x); }

// cbrt: the cube root
__device__ inline float cbrt(float x) { return ::cbrtf(x); }
__device__ inline double cbrt(double x) { return ::cbrt(x); }

// exp: e to the power x
__device__ inline float exp(float x) { return ::expf(x); }
__device__ inline double exp(double x) { return ::exp(x); }

// exp2: 2 to the power x
__device__ inline float exp2(float x) { return ::exp2f(x); }
__device__ inline double exp2(double x) { return ::exp2(x); }

// expm1: exp(x) - 1, accurate near 0
__device__ inline float expm1(float x) { return ::expm1f(x); }
__device__ inline double expm1(double x) { return ::expm1(x); }

// log: the natural logarithm
__device__ inline float log(float x) { return ::logf(x); }
__device__ inline double log(double x) { return ::log(x); }

// log2: the logarithm to base 2
__device__ inline float log2(float x) { return ::log2f(x); }
__device__ inline double log2(double x) { return ::log2(x); }

// log10: the logarithm to base 10
__device__ inline float log10(float x) { return ::log10f(x); }
__device__ inline double log10(double x) { return ::log10(x); }

// log1p: log(1 + x), accurate near 0
__device__ inline float log1p(float x) { return ::log1pf(x); }
__device__ inline double log1p(double x) { return ::log1p(x); }

// logb: the binary exponent
__device__ inline float logb(float x) { return ::logbf(x); }
__device__ inline double logb(double x) { return ::logb(x); }

// sin: the sine
__device__ inline float sin(float x) { return ::sinf(x); }
__device__ inline double sin(double x) { return ::sin(x); }

// cos: the cosine
__device__ inline float cos(float x) { return ::cosf(x); }
__device__ inline double cos(double x) { return ::cos(x); }

// tan: the tangent
__device__ inline float tan(float x) { return ::tanf(x); }
__device__ inline double tan(double x) { return ::tan(x); }

// asin: the inverse sine
__device__ inline float asin(float x) { return ::asinf(x); }
__device__ inline double asin(double x) { return ::asin(x); }

// acos: the inverse cosine
__device__ inline float acos(float x) { return ::acosf(x); }
__device__ inline double acos(double x) { return ::acos(x); }

// atan: the inverse tangent
__device__ inline float atan(float x) { return ::atanf(x); }
__device__ inline double atan(double x) { return ::atan(x); }

// sinh: the hyperbolic sine
__device__ inline float sinh(float x) { return ::sinhf(x); }
__device__ inline double sinh(double x) { return ::sinh(x); }

// cosh: the hyperbolic cosine
__device__ inline float cosh(float x) { return ::coshf(x); }
__device__ inline double cosh(double x) { return ::cosh(x); }

// tanh: the hyperbolic tangent
__device__ inline double tanh(double x) { return ::tanh(x); }

// asinh: the inverse hyperbolic sine
__device__ inline float asinh(float x) { return ::asinhf(x); }
__device__ inline double asinh(double x) { return ::asinh(x); }

// acosh: the inverse hyperbolic cosine
__device__ inline float acosh(float x) { return ::acoshf(x); }
__device__ inline double acosh(double x) { return ::acosh(x); }

// atanh: the inverse hyperbolic tangent
__device__ inline float atanh(float x) { return ::atanhf(x); }
__device__ inline double atanh(double x) { return ::atanh(x); }

// erf: the error function
__device__ inline float erf(float x) { return ::erff(x); }
__device__ inline double erf(double x) { return ::erf(x); }

// erfc: 1 - erf(x), accurate for large x
__device__ inline float erfc(float x) { return ::erfcf(x); }
__device__ inline double erfc(double x) { return ::erfc(x); }

// tgamma: the gamma function
__device__ inline float tgamma(float x) { return ::tgammaf(x); }
__device__ inline double tgamma(double x) { return ::tgamma(x); }

// lgamma: the logarithm of the gamma function's magnitude
__device__ inline float lgamma(float x) { return ::lgammaf(x); }
__device__ inline double lgamma(double x) { return ::lgamma(x); }

// atan2: the angle of the point (b, a)
__device__ inline float atan2(float a, float b) { return ::atan2f(a, b); }
__device__ inline double atan2(double a, double b) { return ::atan2(a, b); }

// hypot: sqrt(a * a + b * b), without early overflow
__device__ inline float hypot(float a, float b) { return ::hypotf(a, b); }
__device__ inline double hypot(double a, double b) {
  // Where one is negligible the answer is the other, which CUDA's last rounding could push to infinity.
  const double x = ::fabs(a), y = ::fabs(b);
  return y < x * 0x1p-27 ? x : x < y * 0x1p-27 ? y : ::hypot(a, b);
}

// copysign: a with the sign of b
__device__ inline float copysign(float a, float b) { return ::copysignf(a, b); }
__device__ inline double copysign(double a, double b) { return ::copysign(a, b); }

// nextafter: the neighbour of a in the direction of b
__device__ inline float nextafter(float a, float b) { return ::nextafterf(a, b); }
__device__ inline double nextafter(double a, double b) { return ::nextafter(a, b); }

// ldexp: x times 2 to the power of a whole number
__device__ inline float ldexp(float x, float exponent) { return ::ldexpf(x, fm::cast<i32>(exponent)); }
__device__ inline double ldexp(double x, double exponent) { return ::ldexp(x, fm::cast<i32>(exponent)); }

// fdim: a - b if that is positive, else 0
__device__ inline float fdim(float a, float b) { return ::fdimf(a, b); }
__device__ inline double fdim(double a, double b) { return ::fdim(a, b); }

// remainder: what is left of a by the nearest multiple of b
__device__ inline float remainder(float a, float b) { return ::remainderf(a, b); }
__device__ inline double remainder(double a, double b) { return ::remainder(a, b); }

// fma: a * b + c, rounded once
__device__ inline float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
__device__ inline double fma(double a, double b, double c) { return ::fma(a, b, c); }

// floor: the whole number at or below x
template <class T>
__device__ inline T floor(T x) {
  return x;
}
__device__ inline float floor(float x) { return ::floorf(x); }
__device__ inline double floor(double x) { return ::floor(x); }

// ceil: the whole number at or above x
template <class T>
__device__ inline T ceil(T x) {
  return x;
}
__device__ inline float ceil(float x) { return ::ceilf(x); }
__device__ inline double ceil(double x) { return ::ceil(x); }

// trunc: the whole part of x
template <class T>
__device__ inline T trunc(T x) {
  return x;
}
__device__ inline float trunc(float x) { return ::truncf(x); }
__device__ inline double trunc(double x) { return ::trunc(x); }

// round: the nearest whole number, ties away from 0
template <class T>
__device__ inline T round(T x) {
  return x;
}
__device__ inline float round(float x) { return ::roundf(x); }
__device__ inline double round(double x) { return ::round(x); }

// rint: the nearest whole number, ties to even
template <class T>
__device__ inline T rint(T x) {
  return x;
}
__device__ inline float rint(float x) { return ::rintf(x); }
__device__ inline double rint(double x) { return ::rint(x); }

// sigmoid: 1 / (1 + exp(-x)), from an exponential that cannot overflow
template <class T>
__device__ inline T sigmoid(T x) {
  const T small = fm::exp(x < 0 ? x : -x);
  return (x < 0 ? small : T(1)) / (1 + small);
}

// isnan: whether x is not a number
template <class T>
__device__ inline bool isnan(T x) {
  return x != x;
}

// isinf: whether x is an infinity
template <class T>
__device__ inline bool isinf(T x) {
  return fm::copysign(x, T(1)) == fm::highest<T>();
}

// isfinite: whether x is neither an infinity nor NaN
template <class T>
__device__ inline bool isfinite(T x) {
  return x - x == T(0);
}

// signbit: whether the sign bit is set, as it is in -0
template <class T>
__device__ inline bool signbit(T x) {
  return fm::bits_of(x) >> (8 * sizeof(T) - 1) != 0;
}
