// What CUDA has built in for the body of a user's Function, and the C library lacks or cannot vectorise.

// ::fmin, ::fminf: the lesser; NaN loses
__device__ inline float fminf(float a, float b) { return fm::fmin(a, b); }
__device__ inline double fmin(double a, double b) { return fm::fmin(a, b); }
__device__ inline float fmin(float a, float b) { return fm::fmin(a, b); }

// ::fmax, ::fmaxf: the greater; NaN loses
__device__ inline float fmaxf(float a, float b) { return fm::fmax(a, b); }
__device__ inline double fmax(double a, double b) { return fm::fmax(a, b); }
__device__ inline float fmax(float a, float b) { return fm::fmax(a, b); }

// ::min: the lesser of any two numbers; NaN loses
template <class A, class B>
__device__ inline auto min(A a, B b) {
  return fm::fmin<decltype(a + b)>(a, b);
}

// ::max: the greater of any two numbers; NaN loses
template <class A, class B>
__device__ inline auto max(A a, B b) {
  return fm::fmax<decltype(a + b)>(a, b);
}

// ::abs: the magnitude of any number
template <class T>
__device__ inline auto abs(T x) {
  return fm::abs(x);
}

// ::isnan: whether x is not a number
using fm::isnan;

// ::isinf: whether x is an infinity
using fm::isinf;

// ::isfinite: whether x is neither an infinity nor NaN
using fm::isfinite;

// ::signbit: whether the sign bit is set
using fm::signbit;

// ::frexp, ::frexpf: from the C library
extern "C" float frexpf(float, int*) noexcept;
extern "C" double frexp(double, int*) noexcept;
__device__ inline float frexp(float x, int* exponent) { return frexpf(x, exponent); }

// ::modf, ::modff: from the C library
extern "C" float modff(float, float*) noexcept;
extern "C" double modf(double, double*) noexcept;
__device__ inline float modf(float x, float* whole) { return modff(x, whole); }
