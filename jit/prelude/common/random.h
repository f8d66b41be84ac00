// Random draws. Each is a function of the seed, the number of a Philox block, and a place within that block.

// Words: a counter of Philox, or the random bits that it gives
struct Words {
  u32 x, y, z, w;
};

// wide_product: all 64 bits of a * b
__device__ inline u64 wide_product(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
  // Taking the halves through a double costs nothing, and keeps the compiler from doing the next round in 64 bits.
  // Inline PTX would do that too, but equal blocks on either side of a branch would then not be merged.
  const double halves = __longlong_as_double(u64(a) * b);
  return u64(u32(__double2hiint(halves))) << 32 | u32(__double2loint(halves));
#else
  return u64(a) * b;
#endif
}

// philox: Philox4x32-10
__device__ inline fm::Words philox(fm::Words counter, u32 key_low, u32 key_high) {
#ifdef __CUDA_ARCH__
#pragma unroll
#else
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round) {
    const u64 first = fm::wide_product(counter.x, 0xD2511F53u), second = fm::wide_product(counter.z, 0xCD9E8D57u);
    counter = {u32(second >> 32) ^ counter.y ^ key_low, u32(second), u32(first >> 32) ^ counter.w ^ key_high,
               u32(first)};
    key_low += 0x9E3779B9u;
    key_high += 0xBB67AE85u;
  }
  return counter;
}

// random_word: word number `place` of a block, with blocks in the order of cuRAND's host API
__device__ inline u32 random_word(u64 seed, u64 block, int place) {
  const fm::Words words =
      fm::philox({u32(block >> 16), u32(block >> 48), u32(block) & 0xffff, 0}, u32(seed), u32(seed >> 32));
  const u32 even = place & 2 ? words.z : words.x, odd = place & 2 ? words.w : words.y;
  return place & 1 ? odd : even;
}

// random_bits: one word, or two
template <class T>
__device__ inline T random_bits(u64 seed, u64 block, int place) {
  if constexpr (sizeof(T) == 4) {
    return fm::random_word(seed, block, place);
  } else {
    return fm::random_word(seed, block, 2 * place) | u64(fm::random_word(seed, block, 2 * place + 1)) << 32;
  }
}

// random_fraction: a number in (0, 1], made from the bits as cuRAND makes it
template <class T>
__device__ inline T random_fraction(u64 seed, u64 block, int place) {
  const auto bits = fm::random_bits<decltype(fm::bits_of(T()))>(seed, block, place);
  if constexpr (sizeof(T) == 4) {
    return fm::multiply_add(T(bits), 0x1p-32f, 0x1p-33f);
  } else {
    return fm::multiply_add(T(i64(u32(bits) ^ (bits >> 32 << 21))), T(0x1p-53f), T(0x1p-54f));
  }
}

// uniform: a number strictly between 0 and 1
template <class T>
__device__ inline T uniform(u64 seed, u64 block, int place) {
  if constexpr (sizeof(T) == 4) {  // a scale just under cuRAND's keeps the top words below 1, at no cost
    return fm::fma(T(fm::random_word(seed, block, place)), 0x1.fffffep-33f, 0x1p-33f);
  } else {
    return fm::at_most(fm::random_fraction<T>(seed, block, place), 1 - T(0x1p-53f));
  }
}

// normal: a standard normal number; two neighbouring places make one point, by the Box-Muller transform
template <class T>
__device__ inline T normal(u64 seed, u64 block, int place) {
  const T radius = fm::quick_sqrt(-2 * fm::log(fm::random_fraction<T>(seed, block, place & ~1)));
  return radius * fm::on_circle(fm::random_fraction<T>(seed, block, place | 1), place & 1);
}
