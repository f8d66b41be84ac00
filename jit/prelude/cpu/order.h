// Sorting and selecting. Short rows go through a network side by side, a row to each lane.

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

// sort_short_lines: a block has a line for each lane; `Kind` is `Sorted` or `Placed`
template <class Kind, int Lanes, int Longest, class T>
inline void sort_short_lines(const fm::Lines<T>& lines, i64 block) {
  using Key = typename Kind::Key;
  const int length = int(lines.length), count = int(fm::minimum<i64>(Lanes, lines.count - block * Lanes));
  const T* const elements = lines.elements + block * Lanes * length;
  auto* const results = static_cast<decltype(Kind::result(Key()))*>(lines.results) + block * Lanes * length;
  alignas(64) fm::Pack<Key, Lanes> keys[Longest];
  alignas(64) Key line[Longest];
  for (int lane = 0; lane < Lanes; ++lane) {
#pragma omp simd
    for (int k = 0; k < (lane < count ? length : 0); ++k) line[k] = Kind::key(elements[lane * length + k], k);
    for (int k = 0; k < length; ++k) keys[k][lane] = line[k];
  }
  fm::sort_side_by_side(keys, length);
  for (int lane = 0; lane < count; ++lane) {
    for (int k = 0; k < length; ++k) line[k] = keys[k][lane];
#pragma omp simd
    for (int k = 0; k < length; ++k) results[lane * length + k] = Kind::result(line[k]);
  }
}

// sort_line: by digits of `Bits`, from the lowest, but for those that all its keys share. The workspace has room for a
// second copy of the results, and with `Places` for two of the elements after that.
template <bool Down, bool Places, int Bits, class T>
inline void sort_line(const fm::Lines<T>& lines, i64 line) {
  constexpr int passes = (8 * sizeof(T) + Bits - 1) / Bits, bins = 1 << Bits;
  const auto digit = [](T x, int pass) { return fm::order_key<Down>(x) >> (Bits * pass) & (bins - 1); };
  const i64 length = lines.length, first = line * length, all = lines.count * length;
  const T* from = lines.elements + first;
  i64 next[passes][bins];
  fm::fill(next, i64(0));
  for (i64 k = 0; k < length; ++k) {
    for (int pass = 0; pass < passes; ++pass) ++next[pass][digit(from[k], pass)];
  }
  int needed[passes], count = 0;
  for (int pass = 0; pass < passes; ++pass) {
    if (next[pass][digit(from[0], pass)] < length || (pass == passes - 1 && count == 0)) needed[count++] = pass;
  }

  T* const spare = reinterpret_cast<T*>(lines.workspace + (Places ? all : 0));
  T* const elements[] = {Places ? spare + all : static_cast<T*>(lines.results), spare};
  i64* const places[] = {static_cast<i64*>(lines.results), reinterpret_cast<i64*>(lines.workspace)};
  for (int done = 0; done < count; ++done) {
    const int pass = needed[done], side = (count - 1 - done) % 2;
    for (i64 bin = 0, start = first; bin < bins; ++bin) {
      const i64 size = next[pass][bin];
      next[pass][bin] = start;
      start += size;
    }
    for (i64 k = 0; k < length; ++k) {
      const i64 to = next[pass][digit(from[k], pass)]++;
      if (!Places || done < count - 1) elements[side][to] = from[k];
      if constexpr (Places) places[side][to] = done == 0 ? k : places[1 - side][first + k];
    }
    from = elements[side] + first;
  }
}

// select_key: the key of the element that has `rank` before it. It counts keys in bins between the least and the
// greatest, and goes on with those of one bin, which it copies to `kept`.
template <class T, class Key>
inline Key select_key(const T* elements, i64 count, i64 rank, Key* kept) {
  Key low = fm::last_key<Key>(), high = 0;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (i64 k = 0; k < count; ++k) {
    const Key key = fm::order_key(elements[k]);
    low = key < low ? key : low;
    high = key > high ? key : high;
  }
  if (low == high) return low;
  const int bits = fm::minimum(fm::bits_for(count) / 2 + 2, 11);
  const int shift = fm::maximum(64 - __builtin_clzll(high - low) - bits, 0);
  i64 sizes[1 << 11];
  for (int bin = 0; bin < 1 << bits; ++bin) sizes[bin] = 0;
  for (i64 k = 0; k < count; ++k) ++sizes[(fm::order_key(elements[k]) - low) >> shift];
  Key bin = 0;
  for (; rank >= sizes[bin]; ++bin) rank -= sizes[bin];
  if (shift == 0) return low + bin;
  for (i64 k = 0, found = 0; found < sizes[bin]; ++k) {
    kept[found] = fm::order_key(elements[k]);
    found += (kept[found] - low) >> shift == bin;
  }
  return select_key(kept, sizes[bin], rank, kept);
}

// select_in_line: the workspace has room for a key of each element
template <class T>
inline void select_in_line(const fm::Lines<T>& lines, i64 line) {
  auto* const kept = reinterpret_cast<fm::OrderKey<T>*>(lines.workspace) + line * lines.length;
  for (i64 at = line; at < lines.selected * lines.count; at += lines.count) {
    const auto key = fm::select_key(lines.elements + line * lines.length, lines.length, lines.ranks[at], kept);
    static_cast<T*>(lines.results)[at] = fm::with_order_key<T>(key);
  }
}
