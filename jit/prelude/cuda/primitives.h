// What common/ leaves to each device.

// complex: aligned so that one instruction loads it
template <class T>
struct alignas(2 * sizeof(T)) complex {
  T re, im;
};

// multiply_add: a * b + c, in one instruction
__device__ inline float multiply_add(float a, float b, float c) { return ::fmaf(a, b, c); }
__device__ inline double multiply_add(double a, double b, double c) { return ::fma(a, b, c); }

// at_most: the lesser of two positive numbers
__device__ inline float at_most(float x, float limit) { return ::fminf(x, limit); }
__device__ inline double at_most(double x, double limit) { return ::fmin(x, limit); }

// on_circle: the cosine or the sine of a fraction of a turn, as accurate as cuRAND's
__device__ inline float on_circle(float turn, bool cosine) {
  return cosine ? __cosf(turn * 6.2831855f) : __sinf(turn * 6.2831855f);
}
__device__ inline double on_circle(double turn, bool cosine) {
  double sin_value, cos_value;
  ::sincospi(2 * turn, &sin_value, &cos_value);
  return cosine ? cos_value : sin_value;
}

// tanh: the hyperbolic tangent, as accurate as tanhf in fewer instructions, since overflow gives 1 with no test
__device__ inline float tanh(float x) {
  const float size = ::fabsf(x), z = x * x;
  const float fit = ::fmaf(::fmaf(::fmaf(0.0156132f, z, -0.05221223f), z, 0.13313127f), z, -0.33332598f);
  const float near = ::fmaf(fit * z, size, size);
  const float far = ::fmaf(-2.f, fm::fast_reciprocal(fm::fast_exp2(size * 2.88539008f) + 1), 1.f);
  return ::copysignf(size >= 0.6f ? far : near, x);
}

// quick_sqrt: the square root to about an ulp, of a number that is not subnormal
__device__ inline float quick_sqrt(float x) { return fm::fast_sqrt(x); }
__device__ inline double quick_sqrt(double x) { return ::sqrt(x); }

// unforeseen: x, hidden from the assembler, which would work out exp(x) to other bits than the hardware's
template <class T>
__device__ inline T unforeseen(T x) {
  if constexpr (__is_class(T)) {
    return {unforeseen(x.re), unforeseen(x.im)};
  } else {
    return x * T(blockDim.z);
  }
}

// divide_at_rest: a / b, where a is often 0, for which the card's own division calls a slow function
template <class T>
__device__ inline T divide_at_rest(T a, T b) {
  const T quotient = (a == 0 ? T(0x1p-60) : a) / b;  // finite, unless b is 0 or NaN
  return a == 0 ? a * quotient : quotient;
}

// bit_count: how many bits are set
__device__ inline u32 bit_count(u32 bits) { return __popc(bits); }
