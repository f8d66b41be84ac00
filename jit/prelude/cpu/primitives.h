// What common/ leaves to each device.

// complex: aligned as std::complex is
template <class T>
struct complex {
  T re, im;
};

// multiply_add: a * b + c, rounded once if the processor can do that
template <class T>
__device__ inline T multiply_add(T a, T b, T c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
  return sizeof(T) == 4 ? __builtin_fmaf(a, b, c) : __builtin_fma(a, b, c);
#else
  return a * b + c;
#endif
}

// at_most: the lesser; NaN stays
template <class T>
__device__ inline T at_most(T x, T limit) {
  return x > limit ? limit : x;
}

// on_circle: the cosine or the sine of a fraction of a turn
template <class T>
__device__ inline T on_circle(T turn, bool cosine) {
  return cosine ? fm::cos(turn * T(6.283185307179586)) : fm::sin(turn * T(6.283185307179586));
}
