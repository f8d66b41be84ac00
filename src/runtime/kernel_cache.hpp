#pragma once

#include <span>
#include <vector>

#include "devices/backend.hpp"
#include "jit/kernel.hpp"

namespace fusemat::runtime {

struct LoadedKernel {
  Device device;
  jit::Kernel kernel;
  std::shared_ptr<const devices::Program> program;
};

/// Finds each kernel among those that are loaded, and loads the rest in parallel.
std::vector<std::shared_ptr<const LoadedKernel>> load_kernels(Device device,
                                                              std::span<const jit::Kernel* const> kernels);

}  // namespace fusemat::runtime
