// Packing: where the flagged elements of a thread go, if all those of a row over several blocks are moved together
template <int Threads, int Lanes, int Repeat>
struct Packing {
  static_assert(Lanes * Repeat <= 32 && 32 * Lanes < 256);
  // A count within the warp for each repeat, as bytes, so that one shuffle moves four.
  struct Counts {
    static constexpr int size = (Repeat + 3) / 4;
    u32 words[size];
    __device__ int operator[](int r) const { return words[r / 4] >> r % 4 * 8 & 255; }
  };

  u32 flags = 0;
  Counts so_far{}, of_warp;  // up to this thread's last lane, and in all
  int start;                 // of the warp's elements, in the repeat that has this thread's number in the warp

  template <class Shared>
  __device__ Packing(const fm::Pack<int, Lanes> (&row)[Repeat], u64* board, u32 ticket, u32 blocks, Shared& shared) {
#pragma unroll
    for (int k = 0; k < Repeat * Lanes; ++k) flags |= u32(row[k / Lanes][k % Lanes]) << k;
    asm volatile("" : "+r"(flags));  // or the compiler would keep each flag too
    count_in_warp();

    const int thread = threadIdx.x % 32, warp = threadIdx.x / 32;
    Counts* const of_warps = reinterpret_cast<Counts*>(shared.scratch);
    __syncthreads();
    if (thread == 0) of_warps[warp] = of_warp;
    __syncthreads();
    fm::Pack<int, 1> of_repeat[1] = {};
#pragma unroll
    for (int other = 0; other < Threads / 32; ++other) {
      if (other == 0 || other == warp) start = of_repeat[0][0];
      if (thread < Repeat) of_repeat[0][0] += of_warps[other][thread];
    }
    fm::Running<fm::Sum, int, 1, 1> running{of_repeat};
    fm::join_blocks<Threads>(running, running.template begin<32>(0), board, ticket, blocks, shared);
    start += running.starts[0];
    __syncthreads();
  }

  __device__ void count_in_warp() {
#pragma unroll
    for (int r = 0; r < Repeat; ++r)
      so_far.words[r / 4] += __popc(flags & ((1u << Lanes) - 1) << r * Lanes) << r % 4 * 8;
#pragma unroll
    for (int k = 0; k < Counts::size; ++k) {
#pragma unroll
      for (int distance = 1; distance < 32; distance *= 2) {
        const u32 earlier = __shfl_up_sync(~0u, so_far.words[k], distance);
        if (threadIdx.x % 32 >= distance) so_far.words[k] += earlier;
      }
      of_warp.words[k] = __shfl_sync(~0u, so_far.words[k], 31);
    }
  }

  // A warp first moves its elements together in shared memory, so that it stores whole sectors.
  template <class T, class Shared>
  __device__ void store(T* to, int r, const fm::Pack<T, Lanes>& pack, Shared& shared) const {
    const int thread = threadIdx.x % 32;
    T* const together = reinterpret_cast<T*>(shared.scratch) + (threadIdx.x - thread) * Lanes;
    T* end = together + so_far[r];
#pragma unroll
    for (int lane = Lanes - 1; lane >= 0; --lane) {
      if (flags & 1u << (r * Lanes + lane)) *--end = pack[lane];
    }
    __syncwarp();
    to += __shfl_sync(~0u, u32(start), r) + thread;
#pragma unroll
    for (int k = 0; k < 32 * Lanes; k += 32) {
      if (k < of_warp[r] - thread) to[k] = together[k + thread];
    }
    __syncwarp();
  }

  // For the last block.
  __device__ void store_count(void* to) const {
    if (threadIdx.x == Threads - 32 + Repeat - 1) *static_cast<int*>(to) = start + of_warp[Repeat - 1];
  }
};
