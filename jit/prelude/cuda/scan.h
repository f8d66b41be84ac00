// Running folds along a row that several neighbouring threads hold. `carry` is the fold of all earlier turns.

// running_in_warp: the fold of the values of this thread and those before it, among `Threads` neighbours
template <class Fold, int Threads, class T>
__device__ inline T running_in_warp(T value) {
#pragma unroll
  for (int distance = 1; distance < Threads; distance *= 2) {
    const T earlier = fm::shuffled(value, [=](u32 word) { return __shfl_up_sync(~0u, word, distance, Threads); });
    if (int(threadIdx.x % Threads) >= distance) value = Fold::of(earlier, value);
  }
  return value;
}

// from_thread: the value that one of `Threads` neighbours has
template <int Threads, class T>
__device__ inline T from_thread(T value, int thread) {
  return fm::shuffled(value, [=](u32 word) { return __shfl_sync(~0u, word, thread & (Threads - 1), Threads); });
}

// scan_lanes: scans a pack; gives the fold of all earlier threads' packs, and sets `through` to include this one
template <class Fold, int Threads, class T, int Lanes>
__device__ inline T scan_lanes(fm::Pack<T, Lanes>& pack, T& through) {
#pragma unroll
  for (int lane = 1; lane < Lanes; ++lane) pack[lane] = Fold::of(pack[lane - 1], pack[lane]);
  through = fm::running_in_warp<Fold, Threads>(pack[Lanes - 1]);
  const T before = fm::from_thread<Threads>(through, threadIdx.x - 1);
  return threadIdx.x % Threads == 0 ? Fold::template identity<T>() : before;
}

// continue_from: folds `start` into every lane of a pack
template <class Fold, class T, int Lanes>
__device__ inline void continue_from(T start, fm::Pack<T, Lanes>& pack) {
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) pack[lane] = Fold::of(start, pack[lane]);
}

// scan_warp: for a row within one warp
template <class Fold, int Threads, class T, int Lanes, int Repeat>
__device__ inline void scan_warp(fm::Pack<T, Lanes> (&row)[Repeat], T& carry) {
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    T through;
    const T before = fm::scan_lanes<Fold, Threads>(row[r], through);
    fm::continue_from<Fold>(Fold::of(carry, before), row[r]);
    carry = Fold::of(carry, fm::from_thread<Threads>(through, Threads - 1));
  }
}

// scan_block: for a row over several warps
template <class Fold, int Threads, class T, int Lanes, int Repeat, class Shared>
__device__ inline void scan_block(fm::Pack<T, Lanes> (&row)[Repeat], T& carry, Shared& shared) {
  constexpr int warps = Threads / 32;
  const int warp = threadIdx.x % Threads / 32;
  T* const totals = reinterpret_cast<T*>(shared.scratch) + threadIdx.x / Threads * warps * Repeat;
  T before[Repeat];
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    T through;
    before[r] = fm::scan_lanes<Fold, 32>(row[r], through);
    if (threadIdx.x % 32 == 31) totals[r * warps + warp] = through;
  }
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    const T through = fm::running_in_warp<Fold, warps>(totals[r * warps + threadIdx.x % warps]);
    const T earlier_warps = fm::from_thread<warps>(through, warp - 1);
    fm::continue_from<Fold>(Fold::of(warp == 0 ? carry : Fold::of(carry, earlier_warps), before[r]), row[r]);
    carry = Fold::of(carry, fm::from_thread<warps>(through, warps - 1));
  }
}
