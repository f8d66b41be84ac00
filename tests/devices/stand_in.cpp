// The stand-in must agree with a real GPU on correct kernels, and must catch the faults that it claims to.

#include <doctest/doctest.h>

#include <cstdlib>

#include "fusemat/error.hpp"
#include "support/by_hand.hpp"
#include "support/child.hpp"
#include "support/driver.hpp"

namespace {

using namespace by_hand;
using Words = std::vector<unsigned>;

constexpr unsigned threads = 64;
constexpr unsigned blocks = 4;

/// Each thread gives the sum of the numbers of the threads in its block, and in the other block of its cluster.
const fusemat::jit::Source cluster_sum{"cluster_sum", R"(
struct alignas(16) Four { unsigned word[4]; };
extern "C" __global__ void __launch_bounds__(64) __cluster_dims__(1, 2, 1) cluster_sum(char fault, unsigned* out) {
  struct Shared { unsigned warps[2]; };
  __shared__ Shared shared;
  const unsigned number = blockIdx.y * blockDim.x + threadIdx.x;
  unsigned sum = number;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) shared.warps[threadIdx.x / 32] = sum;
  if (fault != 'b') __syncthreads();
  sum = shared.warps[0] + shared.warps[1];

  if (fault != 'c') { __cluster_barrier_arrive(); __cluster_barrier_wait(); }
  const Shared* other = (const Shared*)__cluster_map_shared_rank(&shared, __clusterRelativeBlockRank() ^ 1);
  sum += other->warps[0] + other->warps[1];
  if (fault != 'e') { __cluster_barrier_arrive(); __cluster_barrier_wait(); }

  if (fault == 'a') *(Four*)(out + 1) = Four{};
  if (fault == 'd') threadIdx.x == 0 ? __syncthreads() : __syncwarp();
  out[number + (fault == 'o')] = sum;
})"};

struct alignas(16) Arguments {
  char fault;
  void* out;
};

fusemat::devices::Launch launch_of(const fusemat::jit::Source& source, const Arguments& arguments) {
  static std::shared_ptr<const fusemat::devices::Program> program;
  program = backend().load(source);
  return {program.get(), {1, blocks, 1}, threads, std::as_bytes(std::span(&arguments, 1))};
}

Words run(const fusemat::jit::Source& source, char fault, std::size_t count) {
  const Buffer out = upload(Words(count));
  const Arguments arguments{fault, out.get()};
  backend().launch(launch_of(source, arguments));
  return download<unsigned>(out, count);
}

bool sums_are_right(char fault) {
  Words expected(2UL * threads, 127 * 128 / 2);
  expected.resize(4UL * threads, 127 * 128 / 2 + 128 * 128);
  return run(cluster_sum, fault, expected.size()) == expected;
}

TEST_CASE("shuffles, barriers and clusters") {
  if (backend().target().architecture < 90) return;
  CHECK(sums_are_right(0));
  CHECK(sums_are_right(0));  // the stand-in runs this one backwards
}

TEST_CASE("narrow shuffles, votes and atomics") {
  if (!on_gpu()) return;
  const fusemat::jit::Source source{"mixture", R"(
    extern "C" __global__ void mixture(char, unsigned* out) {
      const unsigned t = threadIdx.x;
      const unsigned found[] = {__shfl_sync(~0u, t, 11, 8), __shfl_up_sync(~0u, t, 1, 8), __shfl_up_sync(~0u, t, 2, 8),
                                __shfl_down_sync(~0u, t, 6, 8), __shfl_down_sync(~0u, t, 7, 8),
                                (unsigned)!!__syncthreads_or(t == 3), (unsigned)!!__syncthreads_or(t == 99)};
      for (int i = 0; i < 7 && t == 41 && blockIdx.y == 0; ++i) out[i] = found[i];
      atomicAdd(out + 7, 2u);
      atomicInc(out + 8, 99u);
      atomicMax((int*)out + 9, (int)t);
      atomicCAS(out + 10, 0u, 5u);
    })"};
  CHECK(run(source, 0, 11) == Words{43, 40, 41, 47, 41, 1, 0, 512, 56, 63, 5});
}

TEST_CASE("the stand-in catches a missing barrier") {
  if (!on_stand_in()) return;
  for (const char fault : {'b', 'b', 'c', 'c', 'e', 'e'}) {
    CAPTURE(fault);
    CHECK_FALSE(sums_are_right(fault));
  }
}

CHILD_CASE("a kernel with a planted fault") { sums_are_right(*std::getenv("FAULT")); }

TEST_CASE("the stand-in stops at undefined behaviour") {
  if (!on_stand_in()) return;
  check_child_fails(run_child("a kernel with a planted fault", {"FAULT=a"}), "misaligned");
  check_child_fails(run_child("a kernel with a planted fault", {"FAULT=d"}), "a barrier that can never open");
  check_child_fails(run_child("a kernel with a planted fault", {"FAULT=o"}), "wrote outside");
}

TEST_CASE("a launch past a limit throws and names the kernel") {
  if (backend().target().architecture < 90) return;
  const Arguments arguments{};
  const fusemat::devices::Launch good = launch_of(cluster_sum, arguments);
  std::array bad{good, good, good, good};
  bad[0].grid = {1, 65536, 1};
  bad[1].grid = {0, 2, 1};
  bad[2].grid = {1, 3, 1};
  bad[3].threads = 2048;
  for (const auto& launch : bad) {
    CHECK_THROWS_WITH_AS(backend().launch(launch), doctest::Contains("cluster_sum"), fusemat::DeviceError);
  }
  CHECK(sums_are_right(0));
}

}  // namespace
