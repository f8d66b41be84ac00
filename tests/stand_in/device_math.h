#pragma once

// Host twins of the maths functions that CUDA has built in. No header is included, so that kernels compile quickly.

#define FUSEMAT_UNARY(name)                 \
  extern "C" float name##f(float) noexcept; \
  extern "C" double name(double) noexcept;  \
  inline float name(float x) { return name##f(x); }

#define FUSEMAT_BINARY(name)                       \
  extern "C" float name##f(float, float) noexcept; \
  extern "C" double name(double, double) noexcept; \
  inline float name(float a, float b) { return name##f(a, b); }

FUSEMAT_UNARY(fabs)
FUSEMAT_UNARY(sqrt)
FUSEMAT_UNARY(floor)
FUSEMAT_UNARY(ceil)
FUSEMAT_UNARY(trunc)
FUSEMAT_UNARY(rint)
FUSEMAT_UNARY(nearbyint)
FUSEMAT_UNARY(round)
FUSEMAT_UNARY(cbrt)
FUSEMAT_UNARY(exp)
FUSEMAT_UNARY(exp2)
FUSEMAT_UNARY(exp10)
FUSEMAT_UNARY(expm1)
FUSEMAT_UNARY(log)
FUSEMAT_UNARY(log2)
FUSEMAT_UNARY(log10)
FUSEMAT_UNARY(log1p)
FUSEMAT_UNARY(logb)
FUSEMAT_UNARY(sin)
FUSEMAT_UNARY(cos)
FUSEMAT_UNARY(tan)
FUSEMAT_UNARY(asin)
FUSEMAT_UNARY(acos)
FUSEMAT_UNARY(atan)
FUSEMAT_UNARY(sinh)
FUSEMAT_UNARY(cosh)
FUSEMAT_UNARY(tanh)
FUSEMAT_UNARY(asinh)
FUSEMAT_UNARY(acosh)
FUSEMAT_UNARY(atanh)
FUSEMAT_UNARY(erf)
FUSEMAT_UNARY(erfc)
FUSEMAT_UNARY(tgamma)
FUSEMAT_UNARY(lgamma)

FUSEMAT_BINARY(copysign)
FUSEMAT_BINARY(pow)
FUSEMAT_BINARY(atan2)
FUSEMAT_BINARY(hypot)
FUSEMAT_BINARY(fmod)
FUSEMAT_BINARY(remainder)
FUSEMAT_BINARY(nextafter)
FUSEMAT_BINARY(fdim)
FUSEMAT_BINARY(fmin)
FUSEMAT_BINARY(fmax)

#undef FUSEMAT_UNARY
#undef FUSEMAT_BINARY

extern "C" {
float fmaf(float, float, float) noexcept;
double fma(double, double, double) noexcept;
float ldexpf(float, int) noexcept;
double ldexp(double, int) noexcept;
float frexpf(float, int*) noexcept;
double frexp(double, int*) noexcept;
float modff(float, float*) noexcept;
double modf(double, double*) noexcept;
}

inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
inline float frexp(float x, int* exponent) { return frexpf(x, exponent); }
inline float modf(float x, float* whole) { return modff(x, whole); }

inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return static_cast<float>(rsqrt(double{x})); }
inline float rsqrt(float x) { return rsqrtf(x); }

inline void sincospi(double x, double* sine, double* cosine) {
  const long double angle = x * 3.14159265358979323846264338327950288L;
  *sine = static_cast<double>(__builtin_sinl(angle));
  *cosine = static_cast<double>(__builtin_cosl(angle));
}

inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }

template <class A, class B>
auto min(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return x < y || y != y ? x : y;
}

template <class A, class B>
auto max(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return x > y || y != y ? x : y;
}

inline int abs(int x) { return __builtin_abs(x); }
inline long long abs(long long x) { return __builtin_llabs(x); }
inline float abs(float x) { return fabsf(x); }
inline double abs(double x) { return fabs(x); }

inline bool isnan(double x) { return __builtin_isnan(x) != 0; }
inline bool isinf(double x) { return __builtin_isinf(x) != 0; }
inline bool isfinite(double x) { return __builtin_isfinite(x) != 0; }
inline bool signbit(double x) { return __builtin_signbit(x) != 0; }
