// Sorting and selecting in a row that `Threads` neighbours hold in registers. Key `(r * Threads + thread) * Lanes +
// lane` of the row is `keys[r][lane]`. Several warps have a block to themselves.

// lesser_or_greater: one of two keys
template <class Key>
__device__ inline Key lesser_or_greater(bool lesser, Key a, Key b) {
  if constexpr (__is_class(Key)) {
    return (a < b) == lesser ? a : b;
  } else if constexpr (sizeof(Key) == 8) {
    return (a < b) == lesser ? a : b;
  } else {
    return lesser ? min(a, b) : max(a, b);
  }
}

// put_in_order: two keys of one thread, which are numbered as if they lay in one array
template <class Key, int Lanes, int Repeat>
__device__ inline void put_in_order(fm::Pack<Key, Lanes> (&keys)[Repeat], int low, int high) {
  const Key a = keys[low / Lanes][low % Lanes], b = keys[high / Lanes][high % Lanes];
  keys[low / Lanes][low % Lanes] = fm::lesser_or_greater(true, a, b);
  keys[high / Lanes][high % Lanes] = fm::lesser_or_greater(false, a, b);
}

// Bitonic: a network in which the lesser key always goes first, so that keys past the end need not exist. Two sorted
// halves meet as mirror images, and then each key meets those at half, a quarter, ... of that distance.
template <int Threads, class Key, int Lanes, int Repeat>
struct Bitonic {
  static constexpr int count = Lanes * Repeat;
  fm::Pack<Key, Lanes> (&keys)[Repeat];
  Key* slots;

  __device__ __forceinline__ Key& at(int k) const { return keys[k / Lanes][k % Lanes]; }

  template <int Flipped>
  __device__ __forceinline__ void meet_within() const {
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if (k < (k ^ Flipped) && (k ^ Flipped) < count) fm::put_in_order(keys, k, k ^ Flipped);
    }
  }

  template <int Flipped, class Fetch>
  __device__ __forceinline__ void meet(bool is_first_thread, Fetch fetch) const {
#pragma unroll
    for (int k = 0; k < count; ++k) {
      const int other = k ^ Flipped;
      if (other < k || other >= count) continue;
      const Key for_own = fetch(other), for_other = other == k ? for_own : fetch(k);
      at(k) = fm::lesser_or_greater(Flipped >= Lanes || is_first_thread, at(k), for_own);
      if (other != k) at(other) = fm::lesser_or_greater(Flipped < Lanes && is_first_thread, at(other), for_other);
    }
  }

  template <int Flipped>
  __device__ __forceinline__ void meet_across(int flipped_threads) const {
    const bool is_first = threadIdx.x < (threadIdx.x ^ flipped_threads);
    if (Threads <= 32 || flipped_threads < 32) {
      return meet<Flipped>(is_first, [&](int k) { return fm::from_partner(at(k), flipped_threads); });
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < count; ++k) slots[k * Threads + threadIdx.x] = at(k);
    __syncthreads();
    meet<Flipped>(is_first, [&](int k) { return slots[k * Threads + (threadIdx.x ^ flipped_threads)]; });
  }

  template <int Distance, int Least>
  __device__ __forceinline__ void halve_within() const {
    if constexpr (Distance >= Least) {
      meet_within<Distance>();
      halve_within<Distance / 2, Least>();
    }
  }

  __device__ __forceinline__ void halve_across(int distance) const {
#pragma unroll 1
    for (; distance > 0; distance /= 2) meet_across<0>(distance);
    halve_within<Lanes / 2, 1>();
  }

  template <int Size>
  __device__ __forceinline__ void merge_lanes() const {
    if constexpr (Size <= Lanes) {
      meet_within<Size - 1>();
      halve_within<Size / 4, 1>();
      merge_lanes<2 * Size>();
    }
  }

  template <int Size>
  __device__ __forceinline__ void merge_repeats() const {
    if constexpr (Size / 2 < Repeat) {
      meet_across<Size * Lanes - 1>(Threads - 1);
      halve_within<Size / 4 * Lanes, Lanes>();
      halve_across(Threads / 2);
      merge_repeats<2 * Size>();
    }
  }

  __device__ __forceinline__ void sort() const {
    merge_lanes<2>();
#pragma unroll 1
    for (int size = 2; size <= Threads; size *= 2) {
      meet_across<Lanes - 1>(size - 1);
      halve_across(size / 4);
    }
    merge_repeats<2>();
  }
};

// sort_keys: several warps need `scratch` for all of them
template <int Threads, class Key, int Lanes, int Repeat>
__device__ __forceinline__ void sort_keys(fm::Pack<Key, Lanes> (&keys)[Repeat], void* scratch = nullptr) {
  if constexpr (Threads == 1) {
    constexpr int levels = fm::bits_for(Lanes * Repeat);
    fm::sorting_network(Lanes * Repeat, levels, [&](int low, int high) { fm::put_in_order(keys, low, high); });
  } else {
    fm::Bitonic<Threads, Key, Lanes, Repeat>{keys, static_cast<Key*>(scratch)}.sort();
  }
}

// fold_keys: the fold of a term for each key of the row, in all its threads
template <class Fold, int Threads, class Key, int Lanes, int Repeat, class Term, class... Shared>
__device__ __forceinline__ auto fold_keys(const fm::Pack<Key, Lanes> (&keys)[Repeat], Term term, Shared&... shared) {
  auto total = term(keys[0][0]);
#pragma unroll
  for (int k = 1; k < Lanes * Repeat; ++k) total = Fold::of(total, term(keys[k / Lanes][k % Lanes]));
  if constexpr (Threads > 32) {
    return fm::across_block<Fold, Threads, 1>(total, shared...);
  } else {
    return fm::across_warp<Fold, Threads, 1>(total);
  }
}

// select_key: replaces every key by the one that has `rank` before it. Several threads bisect on its bits.
template <int Threads, class Key, int Lanes, int Repeat, class... Shared>
__device__ __forceinline__ void select_key(fm::Pack<Key, Lanes> (&keys)[Repeat], int rank, Shared&... shared) {
  Key found = keys[0][0];
  if constexpr (Threads == 1) {
    fm::sort_keys<1>(keys);
#pragma unroll
    for (int k = 0; k < Lanes * Repeat; ++k) found = k == rank ? keys[k / Lanes][k % Lanes] : found;
  } else {
    // What fills the row up would widen the search.
    const Key last = fm::last_key<Key>();
    Key low = fm::fold_keys<fm::Min, Threads>(keys, [](Key key) { return key; }, shared...);
    Key high = fm::fold_keys<fm::Max, Threads>(keys, [](Key key) { return Key(key + 1); }, shared...);
    if (high == 0) low = high = last;
    while (Threads < 32 ? __ballot_sync(~0u, low < high) != 0 : low < high) {
      const Key middle = low + (high - low) / 2;
      const int count = fm::fold_keys<fm::Sum, Threads>(keys, [=](Key key) { return int(key <= middle); }, shared...);
      if (low == high) continue;
      if (count > rank) high = middle;
      if (count <= rank + 1) low = count > rank ? middle : middle + 1;
    }
    // Only if it is itself the last key can the search have ended short of it.
    found = fm::fold_keys<fm::Max, Threads>(keys, [=](Key key) { return key <= low ? key : Key(0); }, shared...);
    const int count = fm::fold_keys<fm::Sum, Threads>(keys, [=](Key key) { return int(key <= low); }, shared...);
    if (count <= rank) found = last;
  }
  fm::fill(keys, found);
}
