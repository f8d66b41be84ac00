// The C maths functions that the CPU takes from its compiler or its library, each with C++'s overload for float.
// Those from the library are called for one element at a time, even where the compiler knows their arguments.

// ::fabs, ::fabsf: exact, so the compiler may use an instruction
__device__ inline float fabsf(float x) { return __builtin_fabsf(x); }
__device__ inline double fabs(double x) { return __builtin_fabs(x); }
__device__ inline float fabs(float x) { return fabsf(x); }

// ::sqrt, ::sqrtf: exact, so the compiler may use an instruction
__device__ inline float sqrtf(float x) { return __builtin_sqrtf(x); }
__device__ inline double sqrt(double x) { return __builtin_sqrt(x); }
__device__ inline float sqrt(float x) { return sqrtf(x); }

// ::floor, ::floorf: exact, so the compiler may use an instruction
__device__ inline float floorf(float x) { return __builtin_floorf(x); }
__device__ inline double floor(double x) { return __builtin_floor(x); }
__device__ inline float floor(float x) { return floorf(x); }

// ::ceil, ::ceilf: exact, so the compiler may use an instruction
__device__ inline float ceilf(float x) { return __builtin_ceilf(x); }
__device__ inline double ceil(double x) { return __builtin_ceil(x); }
__device__ inline float ceil(float x) { return ceilf(x); }

// ::trunc, ::truncf: exact, so the compiler may use an instruction
__device__ inline float truncf(float x) { return __builtin_truncf(x); }
__device__ inline double trunc(double x) { return __builtin_trunc(x); }
__device__ inline float trunc(float x) { return truncf(x); }

// ::rint, ::rintf: exact, so the compiler may use an instruction
__device__ inline float rintf(float x) { return __builtin_rintf(x); }
__device__ inline double rint(double x) { return __builtin_rint(x); }
__device__ inline float rint(float x) { return rintf(x); }

// ::nearbyint, ::nearbyintf: exact, so the compiler may use an instruction
__device__ inline float nearbyintf(float x) { return __builtin_nearbyintf(x); }
__device__ inline double nearbyint(double x) { return __builtin_nearbyint(x); }
__device__ inline float nearbyint(float x) { return nearbyintf(x); }

// ::cbrt, ::cbrtf: from the C library
extern "C" float cbrtf(float) noexcept;
extern "C" double cbrt(double) noexcept;
__device__ inline float cbrt(float x) { return cbrtf(x); }

// ::exp10, ::exp10f: from the C library
extern "C" float exp10f(float) noexcept;
extern "C" double exp10(double) noexcept;
__device__ inline float exp10(float x) { return exp10f(x); }

// ::logb, ::logbf: from the C library
extern "C" float logbf(float) noexcept;
extern "C" double logb(double) noexcept;
__device__ inline float logb(float x) { return logbf(x); }

// ::tan, ::tanf: from the C library
extern "C" float tanf(float) noexcept;
extern "C" double tan(double) noexcept;
__device__ inline float tan(float x) { return tanf(x); }

// ::asin, ::asinf: from the C library
extern "C" float asinf(float) noexcept;
extern "C" double asin(double) noexcept;
__device__ inline float asin(float x) { return asinf(x); }

// ::acos, ::acosf: from the C library
extern "C" float acosf(float) noexcept;
extern "C" double acos(double) noexcept;
__device__ inline float acos(float x) { return acosf(x); }

// ::atan, ::atanf: from the C library
extern "C" float atanf(float) noexcept;
extern "C" double atan(double) noexcept;
__device__ inline float atan(float x) { return atanf(x); }

// ::sinh, ::sinhf: from the C library
extern "C" float sinhf(float) noexcept;
extern "C" double sinh(double) noexcept;
__device__ inline float sinh(float x) { return sinhf(x); }

// ::cosh, ::coshf: from the C library
extern "C" float coshf(float) noexcept;
extern "C" double cosh(double) noexcept;
__device__ inline float cosh(float x) { return coshf(x); }

// ::asinh, ::asinhf: from the C library
extern "C" float asinhf(float) noexcept;
extern "C" double asinh(double) noexcept;
__device__ inline float asinh(float x) { return asinhf(x); }

// ::acosh, ::acoshf: from the C library
extern "C" float acoshf(float) noexcept;
extern "C" double acosh(double) noexcept;
__device__ inline float acosh(float x) { return acoshf(x); }

// ::atanh, ::atanhf: from the C library
extern "C" float atanhf(float) noexcept;
extern "C" double atanh(double) noexcept;
__device__ inline float atanh(float x) { return atanhf(x); }

// ::erfc, ::erfcf: from the C library
extern "C" float erfcf(float) noexcept;
extern "C" double erfc(double) noexcept;
__device__ inline float erfc(float x) { return erfcf(x); }

// ::tgamma, ::tgammaf: from the C library
extern "C" float tgammaf(float) noexcept;
extern "C" double tgamma(double) noexcept;
__device__ inline float tgamma(float x) { return tgammaf(x); }

// ::copysign, ::copysignf: exact, so the compiler may use an instruction
__device__ inline float copysignf(float a, float b) { return __builtin_copysignf(a, b); }
__device__ inline double copysign(double a, double b) { return __builtin_copysign(a, b); }
__device__ inline float copysign(float a, float b) { return copysignf(a, b); }

// ::atan2, ::atan2f: from the C library
extern "C" float atan2f(float, float) noexcept;
extern "C" double atan2(double, double) noexcept;
__device__ inline float atan2(float a, float b) { return atan2f(a, b); }

// ::fmod, ::fmodf: from the C library
extern "C" float fmodf(float, float) noexcept;
extern "C" double fmod(double, double) noexcept;
__device__ inline float fmod(float a, float b) { return fmodf(a, b); }

// ::remainder, ::remainderf: from the C library
extern "C" float remainderf(float, float) noexcept;
extern "C" double remainder(double, double) noexcept;
__device__ inline float remainder(float a, float b) { return remainderf(a, b); }

// ::nextafter, ::nextafterf: from the C library
extern "C" float nextafterf(float, float) noexcept;
extern "C" double nextafter(double, double) noexcept;
__device__ inline float nextafter(float a, float b) { return nextafterf(a, b); }

// ::ldexp, ::ldexpf: from the C library
extern "C" float ldexpf(float, int) noexcept;
extern "C" double ldexp(double, int) noexcept;
__device__ inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }

// ::fdim, ::fdimf: from the C library
extern "C" float fdimf(float, float) noexcept;
extern "C" double fdim(double, double) noexcept;
__device__ inline float fdim(float a, float b) { return fdimf(a, b); }

// ::fma, ::fmaf: exact, so the compiler may use an instruction
__device__ inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
__device__ inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
__device__ inline float fma(float a, float b, float c) { return fmaf(a, b, c); }

// ::lgamma, ::lgammaf: from the C library, in the form that is safe for threads
extern "C" float lgammaf_r(float, int*) noexcept;
extern "C" double lgamma_r(double, int*) noexcept;
__device__ inline float lgammaf(float x) {
  int sign;
  return lgammaf_r(x, &sign);
}
__device__ inline double lgamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}
__device__ inline float lgamma(float x) { return lgammaf(x); }

// ::rsqrt, ::rsqrtf: 1 / sqrt(x)
__device__ inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
__device__ inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
__device__ inline float rsqrt(float x) { return rsqrtf(x); }

// ::round, ::roundf: the nearest whole number, ties away from 0, in a form that vectorises
__device__ inline float roundf(float x) { return __builtin_truncf(x + __builtin_copysignf(0x1.fffffep-2f, x)); }
__device__ inline double round(double x) { return __builtin_trunc(x + __builtin_copysign(0x1.fffffffffffffp-2, x)); }
__device__ inline float round(float x) { return roundf(x); }
