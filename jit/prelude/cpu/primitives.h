// What common/ leaves to each device (but for tanh, in exp.h), and the pieces of the CPU's own maths functions.

// complex: aligned as std::complex is
template <class T>
struct complex {
  T re, im;
};

// multiply_add: a * b + c, rounded once if the processor can do that
template <class T>
__device__ inline T multiply_add(T a, T b, T c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
  if constexpr (sizeof(T) == 4) return __builtin_fmaf(a, b, c);
  return __builtin_fma(a, b, c);
#else
  return a * b + c;
#endif
}

// at_most: the lesser; NaN stays
template <class T>
__device__ inline T at_most(T x, T limit) {
  return x > limit ? limit : x;
}

// at_least: the greater; NaN stays
template <class T>
__device__ inline T at_least(T x, T limit) {
  return x < limit ? limit : x;
}

// within: x, brought between -limit and limit; NaN stays
template <class T>
__device__ inline T within(T x, T limit) {
  return ::copysign(fm::at_most(::fabs(x), limit), x);
}

// polynomial: first + x * (second + x * (...))
template <class T, class... Rest>
__device__ inline T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return fm::multiply_add(x, fm::polynomial(x, rest...), first);
  }
}

// log2_e, log_2_high, log_2_low: 1 / log(2), and log(2) in two pieces, the first short enough to multiply exactly
template <class T>
constexpr T log2_e = T(1.4426950408889634);
template <class T>
constexpr T log_2_high = T(sizeof(T) == 4 ? 0x1.62e4p-1 : 0x1.62e42feep-1);
template <class T>
constexpr T log_2_low = T(sizeof(T) == 4 ? 1.4286068203094173e-06 : 1.9082149292705877e-10);

// quick_sqrt: the square root
template <class T>
__device__ inline T quick_sqrt(T x) {
  return ::sqrt(x);
}

// bit_count: how many bits are set
__device__ inline u32 bit_count(u32 bits) { return __builtin_popcount(bits); }
