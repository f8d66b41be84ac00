#pragma once

// Hand-written kernels and buffers, for tests of a backend without the planner.

#include <cstring>
#include <span>
#include <vector>

#include "devices/backend.hpp"

namespace by_hand {

using fusemat::detail::Buffer;

inline fusemat::devices::Backend& backend() { return fusemat::devices::backend(fusemat::current_device()); }

template <class T>
Buffer upload(const std::vector<T>& values) {
  Buffer buffer = backend().allocate(values.size() * sizeof(T));
  backend().upload(buffer.get(), values.data(), values.size() * sizeof(T));
  return buffer;
}

template <class T>
std::vector<T> download(const Buffer& buffer, std::size_t count) {
  std::vector<T> values(count);
  backend().download(values.data(), buffer.get(), count * sizeof(T));
  return values;
}

/// values[block] = values[block] * factor + term, on the current device.
inline fusemat::jit::Source affine_source() {
  if (!backend().target().is_gpu()) {
    return {"affine", R"(
      struct Arguments { int* values; int factor, term; };
      extern "C" void affine(const Arguments* a, long long first, long long last) {
        for (; first < last; ++first) a->values[first] = a->values[first] * a->factor + a->term;
      })"};
  }
  return {"affine", R"(
    extern "C" __global__ void affine(int* values, int factor, int term) {
    #if __CUDA_ARCH__ >= 900
      asm volatile("griddepcontrol.wait;" ::: "memory");
    #endif
      if (threadIdx.x == 0) values[blockIdx.x] = values[blockIdx.x] * factor + term;
    })"};
}

struct alignas(16) Affine {
  void* values;
  int factor;
  int term;

  /// It points into this object.
  [[nodiscard]] fusemat::devices::Launch launch(const fusemat::devices::Program& program, std::uint32_t count) const {
    return {&program, {count, 1, 1}, 4, std::as_bytes(std::span(this, 1)), backend().target().architecture >= 90};
  }
};

}  // namespace by_hand
