// Moving whole packs, `Width` aligned elements at a time.

// Aligned: elements that one instruction moves
template <class T, int Width>
struct alignas(Width * sizeof(T)) Aligned {
  fm::Pack<T, Width> pack;
};

// load: a pack, or zeros if it is not wanted
template <int Lanes, int Width, class T>
__device__ inline fm::Pack<T, Lanes> load(const T* from, bool wanted = true) {
  if constexpr (Lanes == Width && sizeof(T) == 1 && Width % 4 == 0) {
    // As words. Bytes would be taken apart under the same condition, and the next load would wait for that.
    const auto words = load<Width / 4, Width / 4>(reinterpret_cast<const u32*>(from), wanted);
    fm::Pack<T, Lanes> pack;
    memcpy(&pack, &words, sizeof pack);
    return pack;
  } else if constexpr (Lanes == Width) {
    fm::Aligned<T, Width> whole{};
    if (wanted) whole = *reinterpret_cast<const fm::Aligned<T, Width>*>(from);
    return whole.pack;
  } else {
    fm::Pack<T, Lanes> pack;
#pragma unroll
    for (int first = 0; first < Lanes; first += Width) {
      const fm::Pack<T, Width> part = load<Width, Width>(from + first, wanted);
#pragma unroll
      for (int k = 0; k < Width; ++k) pack[first + k] = part[k];
    }
    return pack;
  }
}

// load_or: a pack, or `otherwise` in each lane if it is not wanted
template <int Lanes, int Width, class T>
__device__ inline fm::Pack<T, Lanes> load_or(const T* from, bool wanted, T otherwise) {
  fm::Pack<T, Lanes> pack;
  fm::fill(pack, otherwise);
  if (wanted) pack = fm::load<Lanes, Width>(from);
  return pack;
}

// prefetch: into the second-level cache
__device__ inline void prefetch([[maybe_unused]] const void* from) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(from));
#endif
}

// load_some: the first `count` lanes of a pack, and zeros after them
template <int Lanes, int Width, class T, class Index>
__device__ inline fm::Pack<T, Lanes> load_some(const T* from, Index count) {
  fm::Pack<T, Lanes> pack{};
  // The rare case comes first: after the wide load, it would wait for that to finish even where it is not taken.
#pragma unroll
  for (int lane = 0; lane < Lanes - 1; ++lane) {
    if (lane < count && count < Lanes) pack[lane] = from[lane];
  }
  if (count >= Lanes) pack = fm::load<Lanes, Width>(from);
  return pack;
}

// store: a pack
template <int Width, class T, int Lanes>
__device__ inline void store(T* to, const fm::Pack<T, Lanes>& pack) {
  if constexpr (Lanes == Width) {
    *reinterpret_cast<fm::Aligned<T, Width>*>(to) = {pack};
  } else {
#pragma unroll
    for (int first = 0; first < Lanes; first += Width) {
      fm::Pack<T, Width> part;
#pragma unroll
      for (int k = 0; k < Width; ++k) part[k] = pack[first + k];
      store<Width>(to + first, part);
    }
  }
}

// store_some: the first `count` lanes of a pack
template <int Width, class T, int Lanes, class Index>
__device__ inline void store_some(T* to, const fm::Pack<T, Lanes>& pack, Index count) {
  if (count >= Lanes) return fm::store<Width>(to, pack);
#pragma unroll
  for (int lane = 0; lane < Lanes - 1; ++lane) {
    if (lane < count) to[lane] = pack[lane];
  }
}

// store_by_warp: the packs of a warp, which lie end to end and of which this thread's has `count` lanes or more. Each
// instruction stores neighbouring pieces, and so whole sectors.
template <int Width, class T, int Lanes, class Index, class Shared>
__device__ inline void store_by_warp(T* to, const fm::Pack<T, Lanes>& pack, Index count, Shared& shared) {
  constexpr int pieces = Lanes / Width, pitch = (pieces | 1) * Width;  // odd, so that threads meet in no bank
  const int thread = threadIdx.x % 32;
  T* const of_warp = reinterpret_cast<T*>(shared.scratch) + (threadIdx.x - thread) * pitch;
  __syncthreads();
  fm::store<Width>(of_warp + thread * pitch, pack);
  __syncwarp();
#pragma unroll
  for (int k = 0; k < pieces; ++k) {
    const int piece = 32 * k + thread, away = piece * Width - thread * Lanes;
    const T* const from = of_warp + piece / pieces * pitch + piece % pieces * Width;
    fm::store_some<Width>(to + away, fm::load<Width, Width>(from), count - away);
  }
}

// TableBlock: where a block works, in a launch for a table. The entries take turns, so that the parts of a join are
// written side by side at one time, and the cache puts them together.
struct TableBlock {
  u32 entry, x, y;
  __device__ TableBlock() {
    const u32 number = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x, in_entry = number / gridDim.z;
    entry = number - in_entry * gridDim.z;
    y = in_entry / gridDim.x;
    x = in_entry - y * gridDim.x;
  }
};

// wait_for_previous_kernel: which may still be running, since this one is launched early; and lets the next start early
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}
