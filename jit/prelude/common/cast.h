// Conversions between any two element types.

// cast: x as another type
template <class To, class From>
__device__ inline To cast(From x) {
  return fm::convert(To{}, x);
}
template <class To>
__device__ inline To cast(float16 x) {
  return fm::convert(To{}, fm::widen(x));
}
template <class To>
__device__ inline To cast(bfloat16 x) {
  return fm::convert(To{}, fm::widen(x));
}
template <class To, class T>
__device__ inline To cast(fm::complex<T> z) {
  if constexpr (fm::is_same<To, bool>) {
    return (z.re != 0) | (z.im != 0);
  } else {
    return fm::with_imaginary_part(fm::convert(To{}, z.re), z.im);
  }
}

// convert: a built-in value as the type of the first argument; floats saturate as integers, and NaN gives 0
template <class To, class From>
__device__ inline To convert(To, From x) {
  if constexpr (fm::is_floating<From> && !fm::is_floating<To> && !fm::is_same<To, bool>) {
    const From low = From(fm::lowest<To>()), high = From(fm::highest<To>());
    const To inside = To(x > low && x < high ? x : From(0));
    return x >= high ? fm::highest<To>() : x <= low ? fm::lowest<To>() : inside;
  } else if constexpr (fm::is_same<From, bool>) {
    return x ? To(1) : To(0);  // which vectorises, where a conversion may not
  } else {
    return To(x);
  }
}
template <class From>
__device__ inline float16 convert(float16, From x) {
  return fm::round_to_float16(fm::round_to_odd(x));
}
template <class From>
__device__ inline bfloat16 convert(bfloat16, From x) {
  return fm::round_to_bfloat16(fm::round_to_odd(x));
}
template <class T, class From>
__device__ inline fm::complex<T> convert(fm::complex<T>, From x) {
  return {T(x), T(0)};
}

// with_imaginary_part: x with its imaginary part replaced, if it has one
template <class T, class From>
__device__ inline T with_imaginary_part(T x, From) {
  return x;
}
template <class T, class From>
__device__ inline fm::complex<T> with_imaginary_part(fm::complex<T> z, From im) {
  return {z.re, T(im)};
}

// round_to_odd: x as a float whose last bit is set if it is inexact, so that rounding it again is rounding once
template <class T>
__device__ inline float round_to_odd(T x) {
  if constexpr (fm::is_floating<T>) {
    const float nearest = float(x);
    const bool rounded_outwards = x > 0 ? nearest > x : nearest < x;
    return sizeof(T) == 4 ? nearest : fm::bit_cast<float>((fm::bits_of(nearest) - rounded_outwards) | (nearest != x));
  } else {
    // A float holds the bits above `lost` exactly, and there are enough of them to round to 16 bits.
    const u64 bits = u64(x), size = fm::is_signed<T> && i64(x) < 0 ? ~bits : bits;
    u64 lost = size >> 23;
    lost |= lost >> 1, lost |= lost >> 2, lost |= lost >> 4, lost |= lost >> 8, lost |= lost >> 16, lost |= lost >> 32;
    return float(T((bits | ((bits & lost) + lost)) & ~lost));
  }
}

// widen: a 16-bit float as a float, exactly
__device__ inline float widen(bfloat16 x) {
#if __CUDA_ARCH__ >= 500
  float result;  // one instruction from either half of a word, where a shift of the upper half takes two
  asm("mov.b32 %0, {0, %1};" : "=f"(result) : "h"(x.bits));
  return result;
#else
  return fm::bit_cast<float>(u32(x.bits) << 16);
#endif
}
__device__ inline float widen(float16 x) {
#if __CUDA_ARCH__ >= 530
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x.bits));
  return result;
#else
  const u32 sign = u32(x.bits & 0x8000) << 16, size = x.bits & 0x7fff;
  const u32 normal = (size << 13) + (size >= 0x7c00 ? 0x70000000 : 0x38000000);
  const u32 subnormal = fm::bits_of(float(i32(size)) * 0x1p-24f);
  return fm::bit_cast<float>(sign | (size < 0x400 ? subnormal : normal));
#endif
}

// round_to_float16: the nearest, ties to even
__device__ inline float16 round_to_float16(float x) {
#if __CUDA_ARCH__ >= 530
  float16 result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
  return result;
#else
  const u32 sign = fm::bits_of(x) >> 16 & 0x8000, size = fm::bits_of(x) & 0x7fffffff;
  const u32 normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
  const u32 subnormal = fm::bits_of(fm::bit_cast<float>(size) + 0.5f) - 0x3f000000;  // an ulp of 0.5f is 2^-24
  const u32 finite = size < 0x38800000 ? subnormal : normal;
  return {u16(sign | (size > 0x7f800000 ? 0x7e00 : size >= 0x47800000 ? 0x7c00 : finite))};
#endif
}

// round_to_bfloat16: the nearest, ties to even
__device__ inline bfloat16 round_to_bfloat16(float x) {
#if __CUDA_ARCH__ >= 800
  bfloat16 result;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
  return result;
#else
  const u32 bits = fm::bits_of(x);
  return {u16((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
#endif
}
