#pragma once

#include <string>

#include "compile/compiler.hpp"
#include "devices/cuda/queue.hpp"

namespace fusemat::devices::cuda {

/// What the driver knows of one GPU.
class Card {
 public:
  explicit Card(Device device);

  [[nodiscard]] int architecture() const;
  [[nodiscard]] std::size_t memory_bytes() const;
  /// Its name, architecture and size. This starts no context.
  [[nodiscard]] std::string describe() const;

  [[nodiscard]] CUcontext primary_context() const;
  /// With the limits of this card, or slice of one, under this driver and this NVRTC.
  [[nodiscard]] jit::Target target(const Queue& queue, const jit::Compiler& compiler) const;

 private:
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  [[nodiscard]] int largest_cluster(const jit::Compiler& compiler, int most) const;

  CUdevice handle_ = 0;
};

}  // namespace fusemat::devices::cuda
