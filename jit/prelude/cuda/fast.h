// The forms that FastMath selects, built on the hardware's approximations. They take subnormal numbers for 0.
// docs/accuracy.md gives their bounds.

// fast_reciprocal: 1 / x, approximately
__device__ inline float fast_reciprocal(float x) {
#if __CUDA_ARCH__ >= 750
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return 1 / x;
#endif
}

// fast_sqrt: the square root, approximately
__device__ inline float fast_sqrt(float x) {
#if __CUDA_ARCH__ >= 750
  float result;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return ::sqrtf(x);
#endif
}

// fast_rsqrt: 1 / sqrt(x), approximately
__device__ inline float fast_rsqrt(float x) {
#if __CUDA_ARCH__ >= 750
  float result;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return ::rsqrtf(x);
#endif
}

// fast_exp2: 2 to the power x, approximately
__device__ inline float fast_exp2(float x) {
#if __CUDA_ARCH__ >= 750
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return ::exp2f(x);
#endif
}

// fast_log2: the logarithm to base 2, approximately
__device__ inline float fast_log2(float x) {
#if __CUDA_ARCH__ >= 750
  float result;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return ::log2f(x);
#endif
}

// fast_tanh: the hyperbolic tangent, to 11 bits
__device__ inline float fast_tanh(float x) {
#if __CUDA_ARCH__ >= 750
  float result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return ::tanhf(x);
#endif
}

// fast_divide: a / b, approximately
__device__ inline float fast_divide(float a, float b) { return a * fm::fast_reciprocal(b); }

// fast_exp: e to the power x, approximately
__device__ inline float fast_exp(float x) { return fm::fast_exp2(x * 1.44269504f); }

// fast_log: the natural logarithm, approximately
__device__ inline float fast_log(float x) { return fm::fast_log2(x) * 0.693147181f; }

// fast_log10: the logarithm to base 10, approximately
__device__ inline float fast_log10(float x) { return fm::fast_log2(x) * 0.301029996f; }

// fast_sigmoid: 1 / (1 + exp(-x)), approximately
__device__ inline float fast_sigmoid(float x) { return fm::fast_reciprocal(1 + fm::fast_exp(-x)); }

// fast_sin: the sine, approximately; the error grows with x
__device__ inline float fast_sin(float x) { return __sinf(x); }

// fast_cos: the cosine, approximately; the error grows with x
__device__ inline float fast_cos(float x) { return __cosf(x); }
