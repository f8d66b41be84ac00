// A quicksort of signed integers of 32 or 64 bits, which neither splits nor finishes a range with a branch on its keys.

// KeyVector: as many keys as fill a register, and ways to rearrange them that compilers know as single instructions
#ifdef __AVX512F__
constexpr int key_vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int key_vector_bytes = 32;
#else
constexpr int key_vector_bytes = 16;
#endif
template <class Key, int Unlisted = key_vector_bytes / sizeof(Key), int... Lane>
struct KeyVector : KeyVector<Key, Unlisted - 1, Unlisted - 1, Lane...> {};
template <class Key, int... Lane>
struct KeyVector<Key, 0, Lane...> {
  static constexpr int lanes = sizeof...(Lane);
  typedef Key Type __attribute__((vector_size(key_vector_bytes)));

  __device__ static Type load(const Key* from) {
    Type keys;
    __builtin_memcpy(&keys, from, sizeof keys);
    return keys;
  }
  __device__ static void store(Key* to, Type keys) { __builtin_memcpy(to, &keys, sizeof keys); }

  // Each lane changes places with the one whose number differs in `Bits`.
  template <int Bits>
  __device__ static Type swapped(Type keys) {
    return Type{keys[Lane ^ Bits]...};
  }
  // The lanes whose number has `Bit` come from `set`.
  template <int Bit>
  __device__ static Type blend(Type clear, Type set) {
    return Type{((Lane & Bit) != 0 ? set : clear)[Lane]...};
  }
};

// Bitonic: a network for keys in registers. They are numbered down the columns, so that most pairs are whole rows.
template <class Key, int Rows>
struct Bitonic {
  using Vector = fm::KeyVector<Key>;
  using Row = typename Vector::Type;
  static constexpr int lanes = Vector::lanes, size = Rows * lanes, side = Rows < lanes ? Rows : lanes;
  Row rows[Rows];

  // Orders each pair of keys whose numbers differ in `Bits`.
  template <int Bits>
  __device__ void order_pairs() {
    constexpr int lane_bits = Bits / Rows, upper = lane_bits & ~(lane_bits / 2);
#pragma GCC unroll 32
    for (int row = 0; row < Rows; ++row) {
      const int other = row ^ Bits % Rows;
      if (other < row) continue;
      const Row a = rows[row], b = Vector::template swapped<lane_bits>(rows[other]);
      const Row low = a < b ? a : b, high = a < b ? b : a;
      rows[other] = Vector::template swapped<lane_bits>(Vector::template blend<upper>(high, low));
      rows[row] = Vector::template blend<upper>(low, high);
    }
  }

  template <int Distance>
  __device__ void order_halves() {
    if constexpr (Distance > 0) {
      order_pairs<Distance>();
      order_halves<Distance / 2>();
    }
  }

  template <int Length>
  __device__ void sort_runs() {
    if constexpr (Length > 2) sort_runs<Length / 2>();
    order_pairs<Length - 1>();
    order_halves<Length / 4>();
  }

  template <int Bit = side / 2>
  __device__ void transpose_squares() {
#pragma GCC unroll 32
    for (int row = 0; row < Rows; ++row) {
      if (row & Bit) continue;
      const Row a = rows[row], b = rows[row + Bit];
      rows[row] = Vector::template blend<Bit>(a, Vector::template swapped<Bit>(b));
      rows[row + Bit] = Vector::template blend<Bit>(Vector::template swapped<Bit>(a), b);
    }
    if constexpr (Bit > 1) transpose_squares<Bit / 2>();
  }

  __attribute__((noinline)) static void sort(Key* keys) {
    Bitonic network;
#pragma GCC unroll 32
    for (int row = 0; row < Rows; ++row) network.rows[row] = Vector::load(keys + row * lanes);
    network.template sort_runs<size>();
    network.transpose_squares();
#pragma GCC unroll 32
    for (int row = 0; row < Rows; ++row) {
      const Row sorted = network.rows[row];
      for (int lane = 0; lane < lanes; lane += side) {
        __builtin_memcpy(keys + (row % side + lane) * Rows + row / side * side,
                         reinterpret_cast<const Key*>(&sorted) + lane, side * sizeof(Key));
      }
    }
  }
};

// arrange_around: brings the keys below `pivot` to the front of a register, and returns how many those are
#ifdef __AVX512F__
template <class Keys, class Key>
__device__ inline u64 arrange_around(Key pivot, Keys& keys) {
  constexpr int less = 1, lanes = sizeof keys / sizeof pivot;
  typedef int Words __attribute__((vector_size(64)));
  typedef long long Longs __attribute__((vector_size(64)));
  const auto to_front = [all = keys](u32 set, Keys rest) {
    if constexpr (lanes == 16) return Keys(__builtin_ia32_compresssi512_mask(Words(all), Words(rest), set));
    return Keys(__builtin_ia32_compressdi512_mask(Longs(all), Longs(rest), set));
  };
  const Keys pivots = Keys{} + pivot;
  const u32 below = lanes == 16 ? __builtin_ia32_cmpd512_mask(Words(keys), Words(pivots), less, 0xffff)
                                : __builtin_ia32_cmpq512_mask(Longs(keys), Longs(pivots), less, 0xff);
  keys = to_front(below, fm::KeyVector<Key>::template swapped<lanes - 1>(to_front(~below, keys)));
  return __builtin_popcount(below);
}
#elif defined(__AVX2__)
// For each set of the eight words of a register, the permutation that brings those to the front.
struct Permutations {
  alignas(32) int words[256][8] = {};
  constexpr Permutations() {
    for (int set = 0; set < 256; ++set) {
      for (int word = 0, front = 0, back = __builtin_popcount(set); word < 8; ++word)
        words[set][set >> word & 1 ? front++ : back++] = word;
    }
  }
};
constexpr Permutations to_front;
template <class Keys, class Key>
__device__ inline u64 arrange_around(Key pivot, Keys& keys) {
  typedef float Signs __attribute__((vector_size(32)));
  using Words = fm::KeyVector<int>;
  const u32 set = __builtin_ia32_movmskps256(Signs(keys < pivot));
  keys = Keys(__builtin_ia32_permvarsi256(Words::Type(keys), Words::load(to_front.words[set])));
  return u64(__builtin_popcountll(set)) / (sizeof(Key) / 4);
}
#endif

// Split: deals keys out to the two ends of a gap, by whether they are below a pivot
template <class Key>
struct Split {
  using Vector = fm::KeyVector<Key>;
  Key pivot, *low, *high;

  __device__ void deal(Key key) {
    *low = high[-1] = key;
    const bool is_below = key < pivot;
    low += is_below;
    high -= !is_below;
  }

  // This overwrites a vector at each end of the gap, and so those must be apart or the same.
  __device__ void deal(typename Vector::Type keys) {
#ifdef __AVX2__
    const u64 below = fm::arrange_around(pivot, keys);
    Vector::store(low, keys);
    Vector::store(high - Vector::lanes, keys);
    low += below;
    high -= Vector::lanes - below;
#else
    for (int lane = 0; lane < Vector::lanes; ++lane) deal(keys[lane]);
#endif
  }
};

// partition: moves the keys below `pivot` to the front, and returns their end. There must be eight vectors or more.
template <class Key>
__attribute__((noinline)) inline Key* partition(Key* first, Key* last, Key pivot) {
  using Vector = fm::KeyVector<Key>;
  constexpr int lanes = Vector::lanes, together = 4, batch = together * lanes;
  // A batch from each end is set aside to make room. Reading on at the end that has less keeps enough at both.
  typename Vector::Type aside[2 * together], read[together];
  for (int k = 0; k < together; ++k) {
    aside[k] = Vector::load(first + k * lanes);
    aside[together + k] = Vector::load(last - batch + k * lanes);
  }
  fm::Split<Key> split{pivot, first, last};
  first += batch;
  last -= batch;
  for (i64 odd = u64(last - first) % lanes; odd > 0; --odd) split.deal(*first++);
  for (; u64(last - first) % batch != 0; first += lanes) split.deal(Vector::load(first));
  while (first < last) {
    const Key* from = first;
    if (first - split.low < split.high - last) {
      first += batch;
    } else {
      from = last -= batch;
    }
    for (int k = 0; k < together; ++k) read[k] = Vector::load(from + k * lanes);
    for (int k = 0; k < together; ++k) split.deal(read[k]);
  }
  for (const auto& keys : aside) split.deal(keys);
  return split.low;
}

// sampled_pivot: the median of three medians of three keys
template <class Key>
inline Key sampled_pivot(const Key* first, const Key* last) {
  const auto median = [](Key a, Key b, Key c) {
    return fm::maximum(fm::minimum(a, b), fm::minimum(fm::maximum(a, b), c));
  };
  const i64 step = (last - first) / 9;
  const Key* const middle = first + step / 2 + 4 * step;
  const auto around = [&](const Key* key) { return median(key[-step], *key, key[step]); };
  return median(around(middle - 3 * step), around(middle), around(middle + 3 * step));
}

// halving_pivot: halfway between the least key and the greatest, rounded up
template <class Key>
inline Key halving_pivot(const Key* first, const Key* last) {
  Key low = *first, high = *first;
  for (const Key* key = first; key < last; ++key) {
    low = fm::minimum(low, *key);
    high = fm::maximum(high, *key);
  }
  return (low >> 1) + (high >> 1) + ((low | high) & 1);
}

// Quicksort: sorts those ranges of a line for which `matters(first, last)`, and only partitions the others
template <class Key, class Matters>
struct Quicksort {
  using Small = fm::Bitonic<Key, 8>;
  using Large = fm::Bitonic<Key, 16>;
  Key *start, *end;
  Matters matters;

  // The line is partitioned at both ends of the range, so a network may take in the keys beside it.
  template <class Network>
  void finish(Key* first) const {
    if (end - start >= Network::size) return Network::sort(end - first < Network::size ? end - Network::size : first);
    Key padded[Network::size];
    for (Key& key : padded) key = fm::highest<Key>();
    for (i64 k = 0; k < end - start; ++k) padded[k] = start[k];
    Network::sort(padded);
    for (i64 k = 0; k < end - start; ++k) start[k] = padded[k];
  }

  // After a lopsided split the next halves the span of the keys instead, so no input takes quadratic time.
  void sort(Key* first, Key* last) const {
    for (bool was_lopsided = false; last - first > 1 && matters(first, last);) {
      const i64 count = last - first;
      if (count <= Small::size) return finish<Small>(first);
      if (count <= Large::size) return finish<Large>(first);
      const Key pivot = was_lopsided ? fm::halving_pivot(first, last) : fm::sampled_pivot(first, last);
      Key* const middle = fm::partition(first, last, pivot);
      if (middle == first) {  // then the keys that equal the pivot belong first
        first = pivot == fm::highest<Key>() ? last : fm::partition<Key>(first, last, pivot + 1);
      } else if (middle - first < last - middle) {
        sort(first, middle);
        first = middle;
      } else {
        sort(middle, last);
        last = middle;
      }
      was_lopsided = last - first > count - count / 16;
    }
  }
};

// sort_if_monotonic: whether the keys never fell, or never rose and are now reversed
template <class Key>
inline bool sort_if_monotonic(Key* keys, i64 count) {
  Key rises = 0, falls = 0;
  for (i64 first = 1, last; first < count; first = last) {
    last = fm::minimum(2 * first + 7, count);
#pragma omp simd reduction(| : rises, falls)
    for (i64 k = first; k < last; ++k) {
      rises |= keys[k - 1] < keys[k];
      falls |= keys[k - 1] > keys[k];
    }
    if (rises && falls) return false;
  }
  for (i64 k = 0; falls && k < count / 2; ++k) {
    const Key early = keys[k];
    keys[k] = keys[count - 1 - k];
    keys[count - 1 - k] = early;
  }
  return true;
}

// quicksort: it is not stable
template <class Key, class Matters>
inline void quicksort(Key* keys, i64 count, Matters matters) {
  if (!fm::sort_if_monotonic(keys, count))
    fm::Quicksort<Key, Matters>{keys, keys + count, matters}.sort(keys, keys + count);
}
template <class Key>
inline void quicksort(Key* keys, i64 count) {
  quicksort(keys, count, [](const Key*, const Key*) { return true; });
}
