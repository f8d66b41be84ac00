// Arithmetic on real types. Each template serves bool and the integers, for which no operand is undefined.

// as_unsigned: an integer in a type whose arithmetic wraps
template <class T>
__device__ inline auto as_unsigned(T x) {
  if constexpr (sizeof(T) == 8) {
    return u64(x);
  } else {
    return u32(x);
  }
}

// is_negative: x < 0, with no warning for an unsigned type
template <class T>
__device__ inline bool is_negative(T x) {
  if constexpr (fm::is_signed<T>) {
    return x < 0;
  } else {
    return false;
  }
}

// add: a + b; integers wrap
template <class T>
__device__ inline T add(T a, T b) {
  return T(fm::as_unsigned(a) + fm::as_unsigned(b));
}
__device__ inline float add(float a, float b) { return a + b; }
__device__ inline double add(double a, double b) { return a + b; }

// subtract: a - b; integers wrap
template <class T>
__device__ inline T subtract(T a, T b) {
  return T(fm::as_unsigned(a) - fm::as_unsigned(b));
}
__device__ inline float subtract(float a, float b) { return a - b; }
__device__ inline double subtract(double a, double b) { return a - b; }

// multiply: a * b; integers wrap
template <class T>
__device__ inline T multiply(T a, T b) {
  const auto product = fm::as_unsigned(a) * fm::as_unsigned(b);
  return T(product);
}
__device__ inline float multiply(float a, float b) { return a * b; }
__device__ inline double multiply(double a, double b) { return a * b; }

// negate: -x; integers wrap
template <class T>
__device__ inline T negate(T x) {
  return T(0 - fm::as_unsigned(x));
}
__device__ inline float negate(float x) { return -x; }
__device__ inline double negate(double x) { return -x; }

// square: x * x
template <class T>
__device__ inline T square(T x) {
  return fm::multiply(x, x);
}

// can_trap: whether dividing by the integer b can; choosing another divisor, unlike a branch, lets a loop share its
// work
template <class T>
__device__ inline bool can_trap(T b) {
  return b == T(0) || (fm::is_signed<T> && b == T(-1));
}

// divide: a / b; integers truncate, wrap, and give 0 when b is 0
template <class T>
__device__ inline T divide(T a, T b) {
  return fm::multiply(T(a / (fm::can_trap(b) ? T(1) : b)), fm::can_trap(b) ? b : T(1));
}
__device__ inline float divide(float a, float b) { return a / b; }
__device__ inline double divide(double a, double b) { return a / b; }

// remainder_of: a % b, with the sign of a; integers give 0 when b is 0
template <class T>
__device__ inline T remainder_of(T a, T b) {
  return T(a % (fm::can_trap(b) ? T(1) : b));
}
__device__ inline float remainder_of(float a, float b) { return ::fmodf(a, b); }
__device__ inline double remainder_of(double a, double b) { return ::fmod(a, b); }

// mod: what floor_divide leaves over, with the sign of b
template <class T>
__device__ inline T mod(T a, T b) {
  const T rest = fm::remainder_of(a, b);
  if constexpr (fm::is_floating<T>) {
    if (rest == 0) return b < 0 ? -T(0) : T(0);
  }
  return rest != T(0) && fm::is_negative(rest) != fm::is_negative(b) ? T(rest + b) : rest;
}

// floor_divide: a / b, rounded down
template <class T>
__device__ inline T floor_divide(T a, T b) {
  const T rest = fm::remainder_of(a, b);
  const bool step_down = rest != T(0) && fm::is_negative(rest) != fm::is_negative(b);
  if constexpr (fm::is_floating<T>) {
    if (b == 0) return a / b;
    const T nearly_whole = (a - rest) / b - T(step_down);
    if (nearly_whole == 0) return fm::copysign(T(0), a / b);
    const T whole = fm::floor(nearly_whole);
    return nearly_whole - whole > T(0.5f) ? whole + 1 : whole;
  } else {
    return T(fm::divide(a, b) - step_down);
  }
}

// pow: base to the power exponent; integers wrap, and truncate when the exponent is negative
template <class T>
__device__ inline T pow(T base, T exponent) {
  if (fm::is_negative(exponent) && base != T(1) && base != T(-1)) return T(0);
  T result = T(1);
  for (auto bits = fm::as_unsigned(exponent); bits != 0; bits >>= 1) {
    if (bits & 1) result = fm::multiply(result, base);
    base = fm::multiply(base, base);
  }
  return result;
}
__device__ inline float pow(float base, float exponent) { return ::powf(base, exponent); }
__device__ inline double pow(double base, double exponent) { return ::pow(base, exponent); }

// abs: the magnitude; the lowest integer wraps to itself
template <class T>
__device__ inline T abs(T x) {
  return fm::is_negative(x) ? T(0 - fm::as_unsigned(x)) : x;
}
__device__ inline float abs(float x) { return ::fabsf(x); }
__device__ inline double abs(double x) { return ::fabs(x); }

// sign: -1, 0, 1 or NaN
template <class T>
__device__ inline T sign(T x) {
  return x > T(0) ? T(1) : fm::is_negative(x) ? T(-1) : x == T(0) ? T(0) : x;
}

// minimum: the lesser; NaN wins, and -0 is below +0, so that the order of a reduction cannot matter
template <class T>
__device__ inline T minimum(T a, T b) {
  if constexpr (fm::is_floating<T>) {
    return fm::bit_cast<T>((a > b ? 0 : fm::bits_of(a)) | (b > a ? 0 : fm::bits_of(b)));
  } else if constexpr (fm::is_same<T, bool>) {
    return a & b;
  } else {
    return a < b ? a : b;
  }
}
#if __CUDA_ARCH__ >= 800
__device__ inline float minimum(float a, float b) {
  float result;
  asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}
#endif

// maximum: the greater; NaN wins, and +0 is above -0, so that the order of a reduction cannot matter
template <class T>
__device__ inline T maximum(T a, T b) {
  if constexpr (fm::is_floating<T>) {
    return -fm::bit_cast<T>((a < b ? 0 : fm::bits_of(-a)) | (b < a ? 0 : fm::bits_of(-b)));
  } else if constexpr (fm::is_same<T, bool>) {
    return a | b;  // which GCC vectorises, as it does not a comparison of two bools
  } else {
    return a > b ? a : b;
  }
}
#if __CUDA_ARCH__ >= 800
__device__ inline float maximum(float a, float b) {
  float result;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}
#endif

// fmin: the lesser; NaN loses
template <class T>
__device__ inline T fmin(T a, T b) {
  return a != a ? b : b != b ? a : fm::minimum(a, b);
}

// fmax: the greater; NaN loses
template <class T>
__device__ inline T fmax(T a, T b) {
  return a != a ? b : b != b ? a : fm::maximum(a, b);
}

// bit_and: a & b
template <class T>
__device__ inline T bit_and(T a, T b) {
  return T(a & b);
}

// bit_or: a | b
template <class T>
__device__ inline T bit_or(T a, T b) {
  return T(a | b);
}

// bit_xor: a ^ b
template <class T>
__device__ inline T bit_xor(T a, T b) {
  return T(a ^ b);
}

// bit_not: ~x, or !x for a bool
template <class T>
__device__ inline T bit_not(T x) {
  return T(x ^ T(-1));
}

// shift_left: x << count; a negative or large count shifts every bit out
template <class T>
__device__ inline T shift_left(T x, T count) {
  const auto places = fm::as_unsigned(count);
  const auto shifted = places < 8 * sizeof(T) ? fm::as_unsigned(x) << places : 0;
  return T(shifted);
}

// shift_right: x >> count; a negative or large count leaves only the sign
template <class T>
__device__ inline T shift_right(T x, T count) {
  const auto places = fm::as_unsigned(count);
  return places < 8 * sizeof(T) ? T(x >> places) : fm::is_negative(x) ? T(-1) : T(0);
}
