// Sums in fixed point, which no order rounds. The terms of one sum share the largest of their scales.

// infinite_scale: the scale of -infinity; that of +infinity is one more, and that of NaN two more
constexpr i32 infinite_scale = 2047;

// scale_of: a number s for which |x| < 2^(s - 1022); it is 0 only for -0, so that a sum keeps the sign of zero
template <class T>
__device__ inline i32 scale_of(T x) {
  if (!fm::isfinite(x)) return fm::infinite_scale + (x != x ? 2 : x > 0);
  const auto bits = fm::bits_of(x);
  const i32 exponent = sizeof(T) == 4 ? i32(bits << 1 >> 24) + 896 : i32(u64(bits) << 1 >> 53);
  return bits == fm::bits_of(-T()) ? 0 : fm::maximum(exponent, 1);
}

// two_to_the: a power that is a normal double
__device__ inline double two_to_the(i32 exponent) { return fm::bit_cast<double>(u64(exponent + 1023) << 52); }

// fixed_digit: digit number `place` of x / 2^(scale - 1022) in base 2^bits; each is rounded, and so has either sign
template <class T>
__device__ inline i64 fixed_digit(T x, i32 scale, i32 place, i32 bits) {
  const i32 shift = bits + 1022 - scale;
  double rest =
      sizeof(T) == 4 ? x * fm::two_to_the(shift) : x * fm::two_to_the(shift / 2) * fm::two_to_the(shift - shift / 2);
  constexpr double rounder = 0x1.8p52;  // a sum with it holds the nearest integer in its low bits
  for (int k = 0; k < place; ++k) rest = (rest - ((rest + rounder) - rounder)) * fm::two_to_the(bits);
  // Beside an infinity, all that matters is whether there is a negative one.
  return scale >= fm::infinite_scale ? x == fm::lowest<T>() : i64(fm::bits_of(rest + rounder) - fm::bits_of(rounder));
}

// from_fixed: the sum whose digits add up to `fraction`
__device__ inline double from_fixed(double fraction, i32 scale) {
  if (scale < fm::infinite_scale) return scale == 0 ? -0.0 : ::ldexp(fraction, scale - 1022);
  if (scale == fm::infinite_scale) return fm::lowest<double>();
  return scale == fm::infinite_scale + 1 && fraction == 0 ? fm::highest<double>() : fm::not_a_number();
}
