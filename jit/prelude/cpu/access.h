// Moving whole packs. The CPU needs no alignment, so `Width` is there only to match the GPU.

// load: a pack, or zeros if it is not wanted
template <int Lanes, int Width, class T>
__device__ inline fm::Pack<T, Lanes> load(const T* from, bool wanted = true) {
  fm::Pack<T, Lanes> pack{};
  if (wanted) __builtin_memcpy(&pack, from, sizeof pack);
  return pack;
}

// load_some: the first `count` lanes of a pack, and zeros after them
template <int Lanes, int Width, class T>
__device__ inline fm::Pack<T, Lanes> load_some(const T* from, i64 count) {
  if (__builtin_expect(count >= Lanes, 1)) return fm::load<Lanes, Width>(from);
  fm::Pack<T, Lanes> pack;
  const int lanes = count < 0 ? 0 : int(count);
#pragma omp simd
  for (int lane = 0; lane < Lanes; ++lane) pack[lane] = lane < lanes ? from[lane] : T();
  return pack;
}

// store: a pack
template <int Width, class T, int Lanes>
__device__ inline void store(T* to, const fm::Pack<T, Lanes>& pack) {
  __builtin_memcpy(to, &pack, sizeof pack);
}

// store_some: the first `count` lanes of a pack
template <int Width, class T, int Lanes>
__device__ inline void store_some(T* to, const fm::Pack<T, Lanes>& pack, i64 count) {
  if (__builtin_expect(count >= Lanes, 1)) return fm::store<Width>(to, pack);
  const int lanes = count < 0 ? 0 : int(count);
#pragma omp simd
  for (int lane = 0; lane < Lanes; ++lane) {
    if (lane < lanes) to[lane] = pack[lane];
  }
}

// fold_into: combines a value with an element in memory; a scatter runs on one core, so it has no rivals
template <class Fold, class T>
__device__ inline void fold_into(T* element, T value) {
  *element = Fold::of(*element, value);
}
