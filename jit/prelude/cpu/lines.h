// Each lane of a vector has a pack in a line of its own. The lanes of that descend if `Width` is -1, and only the first
// `count` exist.

// reversed: a pack
template <class T, int Lanes>
__device__ inline fm::Pack<T, Lanes> reversed(const fm::Pack<T, Lanes>& pack) {
  fm::Pack<T, Lanes> result;
  for (int lane = 0; lane < Lanes; ++lane) result[lane] = pack[Lanes - 1 - lane];
  return result;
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
