// Combining the values of threads and blocks, always in the same order. `Threads` share a fold, `Stride` apart.

// Workspace: a block's shared memory; `scratch` serves one collective at a time, and each cluster fold has a slot
template <int ScratchBytes, int Slots>
struct Workspace {
  alignas(16) u64 scratch[ScratchBytes / 8 + 1];
  alignas(16) u64 slots[Slots + 1][2];
};

// shuffled: a value of any type from another thread of the warp; through a union it would go by way of memory
template <class T, class Shuffle>
__device__ inline T shuffled(T value, Shuffle shuffle) {
  constexpr int count = (sizeof(T) + 3) / 4;
  u32 words[count] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int k = 0; k < count; ++k) words[k] = shuffle(words[k]);
  memcpy(&value, words, sizeof(T));
  return value;
}

// from_partner: the value of the thread whose number differs from this one's in the bit `distance`
template <class T>
__device__ inline T from_partner(T value, int distance) {
  return fm::shuffled(value, [=](u32 word) { return __shfl_xor_sync(~0u, word, distance); });
}

// across_warp: the fold of the values of threads in one warp, in all of them
template <class Fold, int Threads, int Stride, class T>
__device__ inline T across_warp(T value) {
#pragma unroll
  for (int distance = Threads / 2 * Stride; distance >= Stride; distance /= 2) {
    value = Fold::of(value, fm::from_partner(value, distance));
  }
  return value;
}

// across_block: the fold of the values of threads in several warps, in all of them
template <class Fold, int Threads, int Stride, class T, class Shared>
__device__ inline T across_block(T value, Shared& shared) {
  constexpr int in_warp = Stride < 32 ? 32 / Stride : 1, warps = Threads / in_warp;
  constexpr int sharing = warps < in_warp ? warps : in_warp;
  const int thread = threadIdx.x / Stride % Threads;
  T* const parts =
      reinterpret_cast<T*>(shared.scratch) + threadIdx.x / (Stride * Threads) * warps * Stride + threadIdx.x % Stride;
  value = fm::across_warp<Fold, in_warp, Stride>(value);
  __syncthreads();
  if (thread % in_warp == 0) parts[thread / in_warp * Stride] = value;
  __syncthreads();
  value = parts[thread % sharing * Stride];
#pragma unroll
  for (int k = sharing; k < warps; k += sharing) value = Fold::of(value, parts[(k + thread % sharing) * Stride]);
  return fm::across_warp<Fold, sharing, Stride>(value);
}

// sync_cluster: waits for every thread of the cluster, and sees what they wrote
__device__ inline void sync_cluster() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

// across_cluster: the fold of one value from each block of a cluster, in all its threads
template <class Fold, int Blocks, class T>
__device__ inline T across_cluster(T value, void* slot) {
  if (threadIdx.x == 0) *static_cast<T*>(slot) = value;
  fm::sync_cluster();
  value = *static_cast<const T*>(__cluster_map_shared_rank(slot, threadIdx.x % Blocks));
  return fm::across_warp<Fold, Blocks, 1>(value);
}

// thread_among_rows: numbers the threads of a block that work on different folds
template <int Threads, int Stride>
__device__ inline int thread_among_rows() {
  return threadIdx.x / (Stride * Threads) * Stride + threadIdx.x % Stride;
}

// arrives_last: whether all other blocks have been here; if so, their writes are visible and the counter is 0 again
__device__ inline bool arrives_last(u32* counter, u32 blocks) {
  bool is_last = false;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(counter, blocks - 1) == blocks - 1;
    if (is_last) __threadfence();
  }
  return __syncthreads_or(is_last);
}

// shift: the elements `Distance` further along the warp's row; past its ends they are meaningless
template <int Distance, class T, int Lanes>
__device__ inline fm::Pack<T, Lanes> shift(const fm::Pack<T, Lanes>& pack) {
  fm::Pack<T, Lanes> result;
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) {
    const int threads = (lane + Distance + 32 * Lanes) / Lanes - 32;
    const T element = pack[lane + Distance - threads * Lanes];
    result[lane] = threads == 0 ? element : fm::shuffled(element, [=](u32 word) {
      return threads < 0 ? __shfl_up_sync(~0u, word, -threads) : __shfl_down_sync(~0u, word, threads);
    });
  }
  return result;
}

// offer_rows: puts the rows that a shift by `Distance` takes from this thread in shared memory; a warp holds whole rows
template <int Distance, int Threads, class T, int Lanes, int Rows>
__device__ inline void offer_rows(const fm::Pack<T, Lanes> (&rows)[Rows], u64* scratch) {
  constexpr int size = Distance < 0 ? -Distance : Distance, count = size < Rows ? size : Rows;
  constexpr int first = Distance < 0 ? Rows - count : 0;
#pragma unroll
  for (int row = 0; row < count; ++row) {
    fm::store<Lanes>(reinterpret_cast<T*>(scratch) + (row * Threads + threadIdx.x) * Lanes, rows[first + row]);
  }
}

// take_rows: replaces each row by the one `Distance` further on; past the ends of the block they are meaningless
template <int Distance, int Threads, class T, int Lanes, int Rows>
__device__ inline void take_rows(fm::Pack<T, Lanes> (&rows)[Rows], const u64* scratch) {
  constexpr int first = Distance < 0 && -Distance < Rows ? Rows + Distance : 0;
#pragma unroll
  for (int k = 0; k < Rows; ++k) {
    const int row = Distance < 0 ? Rows - 1 - k : k;
    const int warps = (row + Distance + 32 * Rows) / Rows - 32, source = row + Distance - warps * Rows;
    const int place = (source - first) * Threads + (threadIdx.x + 32 * warps) % Threads;
    rows[row] = warps == 0 ? rows[source] : fm::load<Lanes, Lanes>(reinterpret_cast<const T*>(scratch) + place * Lanes);
  }
}
