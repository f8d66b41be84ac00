// Each lane of a vector has a pack in a line of its own. The lanes of that descend if `Width` is -1, and only the first
// `count` exist.

// reversed: a pack
template <class T, int Lanes>
__device__ inline fm::Pack<T, Lanes> reversed(const fm::Pack<T, Lanes>& pack) {
  fm::Pack<T, Lanes> result;
#pragma omp simd
  for (int lane = 0; lane < Lanes; ++lane) result[lane] = pack[Lanes - 1 - lane];
  return result;
}

// transpose: packs, where one side is a power of two, by dealing out their halves or their pairs once for each bit
template <class T, int Rows, int Columns>
__device__ inline void transpose(fm::Pack<T, Rows> (&to)[Columns], const fm::Pack<T, Columns> (&from)[Rows]) {
  constexpr bool joins_halves = (Rows & (Rows - 1)) == 0;
  constexpr int half = Rows * Columns / 2, side = joins_halves ? Rows : Columns;
  T dealt[2][2 * half];
  const T* source = from[0].lanes;
#pragma GCC unroll 6
  for (int bit = 1, turn = 0; bit < side; bit *= 2, turn = 1 - turn) {
    T* const target = 2 * bit == side ? to[0].lanes : dealt[turn];
#pragma omp simd
    for (int k = 0; k < half; ++k) {
      if constexpr (joins_halves) {
        target[2 * k] = source[k], target[2 * k + 1] = source[half + k];
      } else {
        target[k] = source[2 * k], target[half + k] = source[2 * k + 1];
      }
    }
    source = target;
  }
}

// load_line: the pack at `array[first]`, or zeros if it is not wanted
template <int Lanes, int Width, class T>
__device__ inline fm::Pack<T, Lanes> load_line(const T* array, i64 first, bool wanted, int count) {
  if (Width > 0) return fm::load_some<Lanes, 1>(array + first, wanted ? count : 0);
  if (wanted && count == Lanes) return fm::reversed(fm::load<Lanes, 1>(array + first - (Lanes - 1)));
  fm::Pack<T, Lanes> pack{};
  for (int lane = 0; lane < count && wanted; ++lane) pack[lane] = array[first - lane];
  return pack;
}

// store_line: a pack at `array[first]`, if that is wanted
template <int Lanes, int Width, class T>
__device__ inline void store_line(const fm::Pack<T, Lanes>& pack, T* array, i64 first, bool wanted, int count) {
  if (!wanted) return;
  if (Width > 0) return fm::store_some<1>(array + first, pack, count);
  if (count == Lanes) return fm::store<1>(array + first - (Lanes - 1), fm::reversed(pack));
  for (int lane = 0; lane < count; ++lane) array[first - lane] = pack[lane];
}

// any_lane: whether one is not 0, which a loop over the bytes would take several times as long to tell
template <int Lanes>
__device__ inline bool any_lane(const fm::Pack<bool, Lanes>& pack) {
  u64 words[(Lanes + 7) / 8] = {}, any = 0;
  __builtin_memcpy(words, &pack, Lanes);
  for (const u64 word : words) any |= word;
  return any != 0;
}
