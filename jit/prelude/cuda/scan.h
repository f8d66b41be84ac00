// Running folds along a row that several neighbouring threads hold, by the rule in common/scan.h: pieces are joined in
// pairs, and the whole of each right piece takes in the total of the left one (Sklansky).

// continue_from: folds `start` into every lane of a pack
template <class Fold, class T, int Lanes>
__device__ inline void continue_from(T start, fm::Pack<T, Lanes>& pack) {
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) pack[lane] = Fold::of(start, pack[lane]);
}

// scan_packs: scans the packs of `Threads` neighbours in a warp, and gives all of them the total
template <class Fold, int Threads, class T, int Lanes>
__device__ inline T scan_packs(fm::Pack<T, Lanes>& pack) {
#pragma unroll
  for (int lane = 1; lane < Lanes; ++lane) pack[lane] = Fold::of(pack[lane - 1], pack[lane]);
  T total = pack[Lanes - 1];
#pragma unroll
  for (int distance = 1; distance < Threads; distance *= 2) {
    const T other = fm::from_partner(total, distance);
    fm::continue_from<Fold>(threadIdx.x & distance ? other : Fold::template identity<T>(), pack);
    total = Fold::of(other, total);
  }
  return total;
}

// scan_warp: for a row within one warp
template <class Fold, int Threads, class T, int Lanes, int Repeat>
__device__ inline void scan_warp(fm::Pack<T, Lanes> (&row)[Repeat], T& carry) {
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    const T total = fm::scan_packs<Fold, Threads>(row[r]);
    fm::continue_from<Fold>(carry, row[r]);
    carry = Fold::of(carry, total);
  }
}

// scan_block: for a row over several warps, each of which joins the totals of them all
template <class Fold, int Threads, class T, int Lanes, int Repeat, class Shared>
__device__ inline void scan_block(fm::Pack<T, Lanes> (&row)[Repeat], T& carry, Shared& shared) {
  constexpr int warps = Threads / 32;
  const int warp = threadIdx.x % Threads / 32;
  T* const totals = reinterpret_cast<T*>(shared.scratch) + threadIdx.x / Threads * warps * Repeat;
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    const T total = fm::scan_packs<Fold, 32>(row[r]);
    if (threadIdx.x % 32 == 0) totals[r * warps + warp] = total;
  }
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    T total = totals[r * warps + threadIdx.x % warps];
#pragma unroll
    for (int distance = 1; distance < warps; distance *= 2) {
      const T other = fm::shuffled(total, [=](u32 word) { return __shfl_sync(~0u, word, warp ^ distance); });
      if (warp & distance) fm::continue_from<Fold>(other, row[r]);
      total = Fold::of(fm::from_partner(total, distance), total);
    }
    fm::continue_from<Fold>(carry, row[r]);
    carry = Fold::of(carry, total);
  }
}
