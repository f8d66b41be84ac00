// Combining the results of lanes and of blocks.

// across_lanes: the fold of a pack, in pairs
template <class Fold, class T, int Lanes>
__device__ inline T across_lanes(const fm::Pack<T, Lanes>& pack) {
  if constexpr (Lanes == 1) {
    return pack[0];
  } else if constexpr (Lanes == 2) {  // still as a vector, since a minimum of two numbers would be a branch
    fm::Pack<T, 2> both;
#pragma omp simd
    for (int lane = 0; lane < 2; ++lane) both[lane] = Fold::of(pack[lane], pack[1 - lane]);
    return both[0];
  } else {
    fm::Pack<T, Lanes / 2> half;
#pragma omp simd
    for (int lane = 0; lane < Lanes / 2; ++lane) half[lane] = Fold::of(pack[lane], pack[lane + Lanes / 2]);
    return across_lanes<Fold>(half);
  }
}

// arrives_last: whether all other blocks have been here; if so, their writes are visible and the counter is 0 again
__device__ inline bool arrives_last(u32* counter, i64 blocks) {
  if (__atomic_add_fetch(counter, 1, __ATOMIC_ACQ_REL) < blocks) return false;
  *counter = 0;
  return true;
}
