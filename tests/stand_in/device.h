#pragma once

// What CUDA C++ has built in, for the host compiler. The stand-in for NVRTC includes this before each kernel.

#include "device_math.h"
#include "kernel_abi.h"

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __cluster_dims__(...)

#define threadIdx (stand_in::current->thread_index)
#define blockIdx (stand_in::current->block_index)
#define blockDim (stand_in::current->block_size)
#define gridDim (stand_in::current->grid_size)

using size_t = decltype(sizeof 0);
extern "C" void* memcpy(void*, const void*, size_t) noexcept;

namespace stand_in {

static Thread* current;

/// Reads the lane at `place` in the caller's group of `width` lanes, or the caller's own if the group has none there.
inline unsigned shuffle(unsigned mask, unsigned value, int place, int width) {
  const unsigned lane = threadIdx.x % 32;
  return current->meet_warp(mask, value, place >= 0 && place < width ? lane - lane % width + place : lane);
}

template <class T>
constexpr size_t aligned_for(size_t offset) {
  return (offset + alignof(T) - 1) / alignof(T) * alignof(T);
}

template <class... Parameters>
constexpr size_t argument_bytes(void (*)(Parameters...)) {
  size_t end = 0;
  ((end = aligned_for<Parameters>(end) + sizeof(Parameters)), ...);
  return end;
}

template <class T>
T next_argument(const char* arguments, size_t& end) {
  end = aligned_for<T>(end) + sizeof(T);
  return *reinterpret_cast<const T*>(arguments + end - sizeof(T));
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), const char* arguments) {
  struct InOrder {  // braces evaluate from left to right, and a plain call need not
    InOrder(void (*function)(Parameters...), Parameters... values) { function(values...); }
  };
  size_t end = 0;
  InOrder{kernel, next_argument<Parameters>(arguments, end)...};
}

template <class Shared>
void* launch_memory() {
  if (sizeof(Shared) > current->launched_shared_bytes) current->fail("more shared memory than its launch gave it");
  return current->shared_memory(sizeof(Shared));
}

constexpr unsigned first_of(unsigned first, unsigned = 0, unsigned = 0) { return first; }

/// Threads take turns, so every update is atomic.
template <class T>
T exchange(T* address, T value) {
  const T old = *address;
  *address = value;
  return old;
}

template <class T>
struct Same {
  using Type = T;
};

}  // namespace stand_in

inline void __syncthreads() { stand_in::current->meet_block(false); }
inline int __syncthreads_or(int vote) { return stand_in::current->meet_block(vote != 0); }
inline void __syncwarp(unsigned mask = ~0u) { stand_in::shuffle(mask, 0, -1, 32); }
inline void __threadfence() {}
inline void __threadfence_system() {}

inline unsigned __shfl_sync(unsigned mask, unsigned value, int lane, int width = 32) {
  return stand_in::shuffle(mask, value, lane & (width - 1), width);
}
inline unsigned __shfl_xor_sync(unsigned mask, unsigned value, int flipped, int width = 32) {
  return stand_in::shuffle(mask, value, (threadIdx.x % width) ^ flipped, width);
}
inline unsigned __shfl_up_sync(unsigned mask, unsigned value, unsigned distance, int width = 32) {
  return stand_in::shuffle(mask, value, threadIdx.x % width - distance, width);
}
inline unsigned __shfl_down_sync(unsigned mask, unsigned value, unsigned distance, int width = 32) {
  return stand_in::shuffle(mask, value, threadIdx.x % width + distance, width);
}

/// The votes travel inverted, so that the poison of a lane that a small block lacks counts as none.
inline unsigned __ballot_sync(unsigned mask, int vote) {
  unsigned noes = ~((vote != 0 ? 1u : 0u) << threadIdx.x % 32);
  for (int distance = 1; distance < 32; distance *= 2) noes &= __shfl_xor_sync(mask, noes, distance);
  return ~noes;
}
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

inline void __cluster_barrier_arrive() { stand_in::current->arrive_in_cluster(); }
inline void __cluster_barrier_wait() { stand_in::current->wait_for_cluster(); }
inline unsigned __clusterRelativeBlockRank() { return stand_in::current->rank_in_cluster; }
inline void* __cluster_map_shared_rank(const void* address, unsigned rank) {
  return stand_in::current->shared_memory_of(address, rank);
}

// The real NVRTC sees each kernel too, and refuses the types that these do not have on a GPU.
template <class T>
T atomicAdd(T* address, typename stand_in::Same<T>::Type value) {
  return stand_in::exchange<T>(address, *address + value);
}
template <class T>
T atomicMax(T* address, typename stand_in::Same<T>::Type value) {
  return stand_in::exchange(address, *address < value ? value : *address);
}
template <class T>
T atomicOr(T* address, typename stand_in::Same<T>::Type value) {
  return stand_in::exchange<T>(address, *address | value);
}
template <class T>
T atomicCAS(T* address, typename stand_in::Same<T>::Type expected, typename stand_in::Same<T>::Type value) {
  return stand_in::exchange(address, *address == expected ? value : *address);
}
inline unsigned atomicInc(unsigned* address, unsigned last) {
  return stand_in::exchange(address, *address >= last ? 0 : *address + 1);
}

#ifndef __SANITIZE_ADDRESS__
/// Where -fsanitize=alignment reports, in place of the sanitizer's own library.
extern "C" __attribute__((visibility("hidden"))) void __ubsan_handle_type_mismatch_v1_abort(void*, void*) {
  stand_in::current->fail("a misaligned access");
}
#endif
