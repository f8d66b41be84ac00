// Filling the tiles of a block.

// launch_memory: the shared memory that the launch gives a block, which may be more than a kernel can declare
template <class Shared>
__device__ inline Shared& launch_memory() {
  extern __shared__ __align__(16) u8 memory[];
  return *reinterpret_cast<Shared*>(memory);
}

// copy_to_tile: starts to copy up to `count` aligned elements, and to put zeros in the rest of the `Width`
template <int Width, class T, class Index>
__device__ inline void copy_to_tile(T* to, const T* from, Index count) {
#if __CUDA_ARCH__ >= 800
  constexpr int size = Width * sizeof(T);
  const u32 place = __cvta_generic_to_shared(to), bytes = count <= 0 ? 0 : count < Width ? count * sizeof(T) : size;
  if constexpr (size == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" : : "r"(place), "l"(from), "r"(bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" : : "r"(place), "l"(from), "n"(size), "r"(bytes));
  }
#else
  fm::store<Width>(to, fm::load_some<Width, Width>(from, count));
#endif
}

// finish_tiles: waits until all threads have filled their parts, and have done with the tiles before
__device__ inline void finish_tiles() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" : : : "memory");
#endif
  __syncthreads();
}

// update_if: with no branch, into which the compiler would move all that the new value is computed from
template <class T>
__device__ inline void update_if(bool counts, T& total, T next) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) % 4 == 0) {
    u32 words[sizeof(T) / 4];
    memcpy(words, &next, sizeof(T));
    for (u32& word : words) asm volatile("" : "+r"(word));
    memcpy(&next, words, sizeof(T));
  }
#endif
  total = counts ? next : total;
}
