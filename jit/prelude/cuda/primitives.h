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
