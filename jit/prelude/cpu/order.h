// Sorting and selecting. Short rows go through a network side by side, a row to each lane, and others one at a time.

// sort_side_by_side: each lane of the first `count` packs
template <class Key, int Lanes>
__device__ inline void sort_side_by_side(fm::Pack<Key, Lanes>* keys, int count) {
  fm::sorting_network(count, fm::bits_for(count), [keys](int low, int high) {
    Key* const first = keys[low].lanes;
    Key* const second = keys[high].lanes;
#pragma omp simd
    for (int lane = 0; lane < Lanes; ++lane) {
      const Key a = first[lane], b = second[lane];
      first[lane] = b < a ? b : a;
      second[lane] = a < b ? b : a;
    }
  });
}

// SignedKeys: order keys as signed integers, which every processor can compare in vectors
i32 as_signed(u32);
i64 as_signed(u64);
template <class T, bool Down>
struct SignedKeys {
  using Key = decltype(as_signed(fm::OrderKey<T>()));
  __device__ static Key key(T x) { return fm::with_order_key<Key>(fm::order_key<Down>(x)); }
  __device__ static T element(Key key) { return fm::with_order_key<T, Down>(fm::order_key(key)); }
};

// restore_ties: zeros and NaNs are the elements that tie and can be told apart. Those of the sorted line are replaced
// by those of the source, in its order.
template <class T>
inline void restore_ties(const T* source, T* sorted, i64 length) {
  T *zero = sorted, *nan = sorted;
  for (i64 k = 0; k < length; ++k) {
    if (source[k] == 0) {
      while (*zero != 0) ++zero;
      *zero++ = source[k];
    } else if (source[k] != source[k]) {
      while (*nan == *nan) ++nan;
      *nan++ = source[k];
    }
  }
}

// own_keys: the workspace may have a key for each element. A thread keeps to that of its first line, which stays
// cached.
template <class Key, class T>
inline Key* own_keys(const fm::Lines<T>& lines, i64 first_line) {
  return reinterpret_cast<Key*>(lines.workspace) + first_line * lines.length;
}

// sort_line: the keys lie where the results will, unless they are wider
template <bool Down, class T>
inline void sort_line(const fm::Lines<T>& lines, i64 line, i64 first_line) {
  using Keys = fm::SignedKeys<T, Down>;
  using Key = typename Keys::Key;
  const i64 length = lines.length;
  const T* const source = lines.elements + line * length;
  T* const sorted = static_cast<T*>(lines.results) + line * length;
  Key* const keys = sizeof(Key) > sizeof(T) ? fm::own_keys<Key>(lines, first_line) : reinterpret_cast<Key*>(sorted);
  Key loses_signs = 0;
#pragma omp simd reduction(| : loses_signs)
  for (i64 k = 0; k < length; ++k) {
    keys[k] = Keys::key(source[k]);
    if constexpr (fm::is_floating<T>) loses_signs |= fm::bits_of(source[k]) ^ fm::bits_of(Keys::element(keys[k]));
  }
  fm::quicksort(keys, length);
#pragma omp simd
  for (i64 k = 0; k < length; ++k) sorted[k] = Keys::element(keys[k]);
  if (loses_signs < 0) fm::restore_ties(source, sorted, length);
}

// sort_places: a key has a place in its low bits, and above it as much of that element's order key as fits, leaving out
// the first `shared` bits. Those that this leaves tied are sorted again. With none shared, key k is given place k.
template <bool Down, class T, class Key>
inline void sort_places(const T* elements, Key* keys, i64 count, Key place_mask, int shared = 0) {
  using Unsigned = fm::OrderKey<Key>;
  constexpr int key_bits = 8 * sizeof(Key), element_bits = 8 * sizeof(T);
  const auto key_for = [=](Key place) {
    const Unsigned bits = Unsigned(fm::order_key<Down>(elements[place])) << (key_bits - element_bits + shared);
    return (fm::with_order_key<Key>(bits) & ~place_mask) | place;
  };
  if (shared == 0) {
#pragma omp simd
    for (Key k = 0; k < Key(count); ++k) keys[k] = key_for(k);
  } else {
    for (i64 k = 0; k < count; ++k) keys[k] = key_for(keys[k] & place_mask);
  }
  fm::quicksort(keys, count);
  const int compared = shared + key_bits - __builtin_popcountll(place_mask);
  if (compared >= element_bits) return;
  for (i64 first = 0, last = 1; last < count; first = last++) {
    while (last < count && (keys[last] | place_mask) == (keys[first] | place_mask)) ++last;
    if (last - first > 1) sort_places<Down>(elements, keys + first, last - first, place_mask, compared);
  }
}

// argsort_line: the keys lie where the results will, unless they are narrower
template <bool Down, class Key, class T>
inline void argsort_line(const fm::Lines<T>& lines, i64 line, i64 first_line) {
  const i64 length = lines.length;
  i64* const places = static_cast<i64*>(lines.results) + line * length;
  Key* const keys = sizeof(Key) < sizeof(i64) ? fm::own_keys<Key>(lines, first_line) : reinterpret_cast<Key*>(places);
  const Key place_mask = (Key(1) << fm::bits_for(length)) - 1;
  fm::sort_places<Down>(lines.elements + line * length, keys, length, place_mask);
#pragma omp simd
  for (i64 k = 0; k < length; ++k) places[k] = keys[k] & place_mask;
}

// select_in_line: sorts only the ranges that hold a rank
template <class T>
inline void select_in_line(const fm::Lines<T>& lines, i64 line, i64 first_line) {
  using Keys = fm::SignedKeys<T, false>;
  using Key = typename Keys::Key;
  const i64 length = lines.length, ranks = lines.selected * lines.count;
  const T* const source = lines.elements + line * length;
  Key* const keys = fm::own_keys<Key>(lines, first_line);
#pragma omp simd
  for (i64 k = 0; k < length; ++k) keys[k] = Keys::key(source[k]);
  fm::quicksort(keys, length, [&](const Key* first, const Key* last) {
    bool holds_rank = false;
    for (i64 at = line; at < ranks; at += lines.count)
      holds_rank |= u64(keys + lines.ranks[at] - first) < u64(last - first);
    return holds_rank;
  });
  for (i64 at = line; at < ranks; at += lines.count)
    static_cast<T*>(lines.results)[at] = Keys::element(keys[lines.ranks[at]]);
}
