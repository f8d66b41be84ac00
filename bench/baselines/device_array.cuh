#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "harness/runner.hpp"

namespace bench {

/// Throws unless `status`, from any of CUDA's libraries, means success.
template <class Status>
void expect_success(Status status, const char* call) {
  if (status != 0) throw std::runtime_error(std::string(call) + " failed with status " + std::to_string(status));
}

inline void wait_for_device() { expect_success(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

/// Makes the default pool keep what is freed, so that an allocation in a timed loop costs next to nothing.
inline void keep_freed_memory() {
  cudaMemPool_t pool = nullptr;
  expect_success(cudaDeviceGetDefaultMemPool(&pool, 0), "cudaDeviceGetDefaultMemPool");
  std::uint64_t everything = UINT64_MAX;
  expect_success(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything),
                 "cudaMemPoolSetAttribute");
}

/// Shared memory on the device, from the default stream's pool.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(Index size) : size_(size) {
    T* data = nullptr;
    expect_success(cudaMallocAsync(&data, bytes(), nullptr), "cudaMallocAsync");
    data_.reset(data, [](T* memory) { cudaFreeAsync(memory, nullptr); });
  }
  explicit DeviceArray(const std::vector<T>& host) : DeviceArray(std::ssize(host)) {
    expect_success(cudaMemcpy(data(), host.data(), bytes(), cudaMemcpyHostToDevice), "cudaMemcpy");
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  [[nodiscard]] Result readable() const {
    return {size_, [array = *this](Index i) {
              T element{};
              expect_success(cudaMemcpy(&element, array.data() + i, sizeof(T), cudaMemcpyDeviceToHost), "cudaMemcpy");
              return static_cast<float>(element);
            }};
  }

 private:
  Index size_;
  std::shared_ptr<T> data_;
};

}  // namespace bench
