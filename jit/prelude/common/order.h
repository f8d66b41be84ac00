// The order of elements: NaN comes last, and the two zeros tie. Sorts compare unsigned keys that have that order.

// OrderKey: the unsigned type that holds the key of a T
template <class T>
using OrderKey = decltype(fm::as_unsigned(T()));

// order_key: it has no more bits than x; with `Down`, the order is reversed
template <bool Down = false, class T>
__device__ inline fm::OrderKey<T> order_key(T x) {
  using Key = fm::OrderKey<T>;
  constexpr Key sign = Key(1) << (8 * sizeof(T) - 1), every_bit = sign | (sign - 1), flip = Down ? every_bit : 0;
  if constexpr (fm::is_floating<T>) {
    const Key bits = fm::bits_of(x + T(0));
    return (x != x ? every_bit : bits ^ (-(bits / sign) | sign)) ^ flip;
  } else {
    return (Key(x) & every_bit) ^ (fm::is_signed<T> ? sign : 0) ^ flip;
  }
}

// with_order_key: an element that has this key
template <class T, bool Down = false>
__device__ inline T with_order_key(fm::OrderKey<T> key) {
  using Key = fm::OrderKey<T>;
  constexpr Key sign = Key(1) << (8 * sizeof(T) - 1);
  key ^= Down ? sign | (sign - 1) : 0;
  if constexpr (fm::is_floating<T>) {
    return fm::bit_cast<T>(key ^ (-(~key / sign) | sign));
  } else {
    return T(key ^ (fm::is_signed<T> ? sign : 0));
  }
}

// Sorted: keys for a sort of short rows, which is not stable by itself. Of the elements that tie, only zeros and NaNs
// can be told apart, by their signs. The codes of the other NaNs make room for the sign and the place of each.
template <class T, bool Down>
struct Sorted {
  using Key = fm::OrderKey<T>;
  static constexpr Key sign = Key(1) << (8 * sizeof(T) - 1), tags = 1 << 16, flip = Down ? ~Key(0) : 0;
  static constexpr Key infinity = sizeof(T) == 8 ? Key(0x7ffULL << 52) : 0x7f800000,
                       first_nan = 2 * infinity + tags + 2;

  __device__ static Key key(T x, u32 place) {
    if constexpr (fm::is_floating<T>) {
      const Key bits = fm::bits_of(x), size = bits & ~sign,
                tag = (Down ? tags - 2 - 2 * place : 2 * place) + bits / sign;
      const Key of_number = bits >= sign ? infinity - size : infinity + tags + size;
      return (size - 1 < infinity ? of_number : (size == 0 ? infinity : first_nan) + tag) ^ flip;
    } else {
      return fm::order_key<Down>(x);
    }
  }
  __device__ static T result(Key key) {
    if constexpr (fm::is_floating<T>) {
      key ^= flip;
      const Key of_tagged = key * sign | (key >= first_nan ? infinity | infinity >> 1 : 0);
      const Key unless_negative = key - (infinity + tags + 1) < infinity ? key - (infinity + tags) : of_tagged;
      return fm::bit_cast<T>(key < infinity ? (infinity - key) | sign : unless_negative);
    } else {
      return fm::with_order_key<T, Down>(key);
    }
  }
};

// WideKey: a key of 64 bits, and the place that breaks its ties
struct WideKey {
  u32 high, low, place;
  __device__ bool operator<(const WideKey& other) const {
    const u64 own = u64(high) << 32 | low, others = u64(other.high) << 32 | other.low;
    return (own < others) | ((own == others) & (place < other.place));
  }
};

// Placed: keys whose results are the places that the elements came from
template <class T, bool Down, bool Wide = sizeof(T) == 8>
struct Placed {
  using Key = u64;
  __device__ static Key key(T x, u32 place) { return u64(fm::order_key<Down>(x)) << 32 | place; }
  __device__ static i64 result(Key key) { return u32(key); }
};
template <class T, bool Down>
struct Placed<T, Down, true> {
  using Key = fm::WideKey;
  __device__ static Key key(T x, u32 place) {
    const u64 bits = fm::order_key<Down>(x);
    return {u32(bits >> 32), u32(bits), place};
  }
  __device__ static i64 result(Key key) { return key.place; }
};

// Ranked: keys for a selection that looks at their bits
template <class T>
struct Ranked {
  using Key = fm::OrderKey<T>;
  __device__ static Key key(T x, u32) { return fm::order_key(x); }
  __device__ static T result(Key key) { return fm::with_order_key<T>(key); }
};

// Unchanged: numbers as their own keys, for a selection that only compares them, and need not mind NaN
template <class T>
struct Unchanged {
  using Key = T;
  __device__ static T key(T x, u32) { return x; }
  __device__ static T result(T key) { return key; }
};

// last_key: it fills a row up
template <class Key>
__device__ inline Key last_key() {
  if constexpr (__is_class(Key)) {
    return {~0u, ~0u, ~0u};
  } else {
    return fm::highest<Key>();
  }
}

// sorting_network: calls `order(i, j)` with i < j, for pairs that sort any `count` keys (Batcher's merge exchange)
template <class Order>
__device__ inline void sorting_network(int count, int levels, Order order) {
#pragma unroll
  for (int level = levels - 1; level >= 0; --level) {
#pragma unroll
    for (int step = levels; step > level; --step) {
      const int run = 1 << level, first = step == levels ? 0 : run, distance = step == levels ? run : (1 << step) - run;
#pragma unroll
      for (int pair = 0; pair < count / 2; ++pair) {
        const int low = first + pair + (pair & -run);
        if (low + distance < count) order(low, low + distance);
      }
    }
  }
}

// bits_for: how many it takes to number `count` things
__device__ inline constexpr int bits_for(u64 count) {
  int bits = 0;
  for (u64 last = count - 1; last > 0; last /= 2) ++bits;
  return bits;
}

// Lines: the arguments of the kernels that sort, or select from, lines that lie one after another in memory
template <class T>
struct Lines {
  const T* elements;
  const i64* ranks;  // for each of `selected`, one for each line
  void* results;
  u64* workspace;
  i64 count, length;
  i64 selected;
  i64 blocks;  // for each line
  i64 pass;
};
