#pragma once

// Whether there is a GPU. This needs no CUDA header, so that a build without the toolkit can tell too.

#include <string>

namespace fusemat::devices {

inline constexpr const char* cuda_driver_library = "libcuda.so.1";

struct GpuProbe {
  int count = 0;
  std::string why_none;
};

/// Starts the CUDA driver on first use. Throws DeviceError if there is one and it is broken.
const GpuProbe& probe_gpus();

/// Whether this process was forked after the driver had started, which leaves it unusable.
bool cuda_lost_to_fork();
/// Throws DeviceError if so.
void refuse_after_fork();

}  // namespace fusemat::devices
