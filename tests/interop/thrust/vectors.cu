// Built for Thrust's CUDA system, and again for its host system.

#include <fusemat/fusemat.hpp>
#include <fusemat/thrust.hpp>
// After fusemat, which prepares fmt for nvcc.
#include <doctest/doctest.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <vector>

namespace fm = fusemat;

namespace {

template <class T>
std::vector<T> on_host(const thrust::device_vector<T>& vector) {
  std::vector<T> elements(vector.size());
  thrust::copy(vector.begin(), vector.end(), elements.begin());
  return elements;
}

}  // namespace

TEST_CASE("a device vector is read and written in place") {
  thrust::device_vector<float> x(6);
  thrust::sequence(x.begin(), x.end());
  thrust::device_vector<float> y(6, 1.F);
  CHECK(fm::as_span(y).data() == thrust::raw_pointer_cast(y.data()));
  CHECK(fm::as_span(y).device() == fm::current_device());

  const auto read_only = fm::as_span(std::as_const(x));
  static_assert(std::is_same_v<decltype(read_only.data()), const float*>);
  fm::as_span(y) += 2 * read_only;
  CHECK(on_host(y) == std::vector<float>{1, 3, 5, 7, 9, 11});
  CHECK(sum(fm::as_span(y, {2, 3}), fm::axis(1)).to_vector() == std::vector<float>{9, 27});
}

TEST_CASE("Thrust works on an array's memory") {
  fm::Vector<int> values{3, 1, 2};
  const fm::Vector<int> copy = values;
  const auto first = thrust::device_pointer_cast(values.mutable_span().data());
  thrust::sort(first, first + 3);
  CHECK(values.to_vector() == std::vector<int>{1, 2, 3});
  CHECK(copy.to_vector() == std::vector<int>{3, 1, 2});
}

TEST_CASE("complex and empty vectors") {
  thrust::device_vector<thrust::complex<float>> z(2, {3, 4});
  fm::as_span(z) = conj(fm::as_span(std::as_const(z)));
  CHECK(sum(fm::as_span(z)).item() == std::complex<float>(6, -8));

  thrust::device_vector<float> empty;
  CHECK(sum(fm::as_span(empty)).item() == 0);
}

TEST_CASE("a shape must have the vector's size") {
  thrust::device_vector<float> x(6);
  CHECK_THROWS_WITH_AS(static_cast<void>(fm::as_span(x, {2, 4})),
                       "as_span: the vector has 6 elements, and the shape {2, 4} has 8", fm::ShapeError);
  CHECK_THROWS_AS(static_cast<void>(fm::as_span(x, {-2, -3})), fm::ShapeError);
}

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA

/// Writes late, so that work which is not ordered after it reads the old elements.
__global__ void fill_slowly(int* values, int count, int value) {
  for (const long long start = clock64(); clock64() - start < 20'000'000;) {
  }
  for (int k = static_cast<int>(threadIdx.x); k < count; k += static_cast<int>(blockDim.x)) values[k] = value;
}

TEST_CASE("kernels, formulas and Thrust take turns on the user's stream") {
  constexpr int count = 1 << 16;
  thrust::device_vector<int> y(count, 0);
  int* raw = nullptr;
  cudaStream_t stream = nullptr;
  REQUIRE(cudaMalloc(&raw, count * sizeof(int)) == cudaSuccess);
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);

  fm::Vector<int> kept;
  int expected = 0;
  for (int turn = 1; turn <= 3; ++turn) {  // after the first, no compile hides a race
    const fm::UseStream use{stream};
    fill_slowly<<<1, 256, 0, stream>>>(raw, count, turn);
    fm::as_span(y) += 2 * fm::device_span(raw, count);
    expected += 2 * turn;
    CHECK(thrust::reduce(thrust::cuda::par.on(stream), y.begin(), y.end()) == expected * count);

    fill_slowly<<<1, 256, 0, stream>>>(raw, count, 10 * turn);
    kept = fm::device_span(raw, count) + 1;
  }
  REQUIRE(cudaStreamDestroy(stream) == cudaSuccess);
  CHECK(sum(kept).item() == 31 * count);
  CHECK(cudaFree(raw) == cudaSuccess);
}

#endif
