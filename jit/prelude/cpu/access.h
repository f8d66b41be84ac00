// Moving whole packs. The CPU needs no alignment, so `Width` is there only to match the GPU.

// copy_lanes: as vector moves, which one long memcpy or the assignment of a struct would not give
template <int Lanes, class T>
__device__ inline void copy_lanes(T* to, const T* from) {
  if constexpr (__is_class(T)) {
    constexpr int group = sizeof(T) * Lanes < 64 ? Lanes : 64 / sizeof(T);
    for (int lane = 0; lane < Lanes; lane += group) __builtin_memcpy(to + lane, from + lane, group * sizeof(T));
  } else {
#pragma omp simd
    for (int lane = 0; lane < Lanes; ++lane) to[lane] = from[lane];
  }
}

// or_zeros: where some lanes lie, or else as many zeros, so that reading them needs no mask
template <int Lanes, class T>
__device__ inline const T* or_zeros(const T* lanes, bool wanted) {
  static constexpr T zeros[Lanes]{};
  // Arithmetic moves out of a loop over the lanes, where a select would stay in it as a branch.
  return reinterpret_cast<const T*>(u64(zeros) + ((u64(lanes) - u64(zeros)) & -u64(wanted)));
}

// load: a pack, or zeros if it is not wanted
template <int Lanes, int Width, class T>
__device__ inline fm::Pack<T, Lanes> load(const T* from, bool wanted = true) {
  fm::Pack<T, Lanes> pack;
  fm::copy_lanes<Lanes>(pack.lanes, fm::or_zeros<Lanes>(from, wanted));
  return pack;
}

// load_some: the first `count` lanes of a pack, and zeros after them
template <int Lanes, int Width, class T>
__device__ inline fm::Pack<T, Lanes> load_some(const T* from, i64 count) {
  if (__builtin_expect(count >= Lanes, 1)) return fm::load<Lanes, Width>(from);
  fm::Pack<T, Lanes> pack;
  const int lanes = count < 0 ? 0 : int(count);
  from = fm::or_zeros<Lanes>(from, lanes > 0);  // a load from unmapped memory is slow even if every lane is masked
#pragma omp simd
  for (int lane = 0; lane < Lanes; ++lane) pack[lane] = lane < lanes ? from[lane] : T();
  return pack;
}

// store: a pack
template <int Width, class T, int Lanes>
__device__ inline void store(T* to, const fm::Pack<T, Lanes>& pack) {
  fm::copy_lanes<Lanes>(to, pack.lanes);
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

// store_if: with no branch, which a mask that follows no pattern would mislead half the time
template <class T>
__device__ inline void store_if(bool wanted, T* array, i64 index, T value) {
  T spare;
  *reinterpret_cast<T*>(u64(&spare) + ((u64(array) + index * sizeof(T) - u64(&spare)) & -u64(wanted))) = value;
}

// is_set: a bool read as an integer, without which g++ vectorises no use of one in memory, or of one for all lanes
__device__ inline bool is_set(const bool& flag) { return reinterpret_cast<const u8&>(flag) != 0; }
__device__ inline bool is_set(i32 flag) { return flag != 0; }
__device__ inline bool is_set(i64 flag) { return flag != 0; }

// fold_into: combines a value with an element in memory; a scatter runs on one core, so it has no rivals
template <class Fold, class T>
__device__ inline void fold_into(T* element, T value) {
  *element = Fold::of(*element, value);
}

// add_compensated_into: adds term.re to a sum in memory, whose im collects what the roundings lose
__device__ inline void add_compensated_into(complex128* element, complex128 term) {
  *element = {element->re + term.re, element->im + fm::rounding_error(element->re, term.re)};
}

// Stage: memory for some points of a sweep, with room on both sides for reading them shifted
template <class T, int Points, int Slack>
struct Stage {
  static constexpr int slack = (Slack + 15) / 16 * 16;
  alignas(64) T elements[Points + 2 * slack];
  __attribute__((noinline)) T* filled_with(T value) {
    for (T& element : elements) element = value;
    return elements + slack;
  }
};

// exchange: swaps two pointers
template <class T>
__device__ inline void exchange(T*& a, T*& b) {
  T* const first = a;
  a = b;
  b = first;
}

// stay_scalar: keeps a loop that seldom runs from being vectorised, which would only take time to compile
__device__ inline void stay_scalar() { asm volatile(""); }

// takes_next: removes the lowest bit, which is seldom set
__device__ inline bool takes_next(u32& bits) {
  const bool is_set = bits & 1;
  bits >>= 1;
  return __builtin_expect(is_set, 0);
}
