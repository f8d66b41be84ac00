#include "devices/gpu_probe.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <optional>

#include "base/shared_library.hpp"
#include "fusemat/error.hpp"

namespace fusemat::devices {
namespace {

// Values of CUresult.
constexpr int success = 0;
constexpr int stub_library = 34;
constexpr int no_device = 100;

constinit bool forked = false;

GpuProbe probe() {
  static auto& driver = *new std::optional<SharedLibrary>;  // stays loaded, as it runs threads of its own
  try {
    if (!driver) driver.emplace(cuda_driver_library, "It comes with NVIDIA's driver");
  } catch (const DeviceError& error) {
    return {0, error.what()};
  }

  int count = 0;
  int result = driver->function<int (*)(unsigned)>("cuInit")(0);
  if (result == success) result = driver->function<int (*)(int*)>("cuDeviceGetCount")(&count);
  if (result == stub_library) return {0, driver->path().string() + " is the toolkit's stub, not a driver"};
  if (result == no_device || (result == success && count == 0)) return {0, "the CUDA driver finds no GPU"};
  if (result != success) {
    const char* meaning = nullptr;
    driver->function<int (*)(int, const char**)>("cuGetErrorString")(result, &meaning);
    throw DeviceError(
        fmt::format("the CUDA driver cannot start: {} (error {}). Set FUSEMAT_DEVICE=cpu to do without it",
                    meaning != nullptr ? meaning : "unknown error", result));
  }
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return {count, ""};
}

}  // namespace

const GpuProbe& probe_gpus() {
  static const auto& found = *new GpuProbe(probe());
  return found;
}

bool cuda_lost_to_fork() { return forked; }

void refuse_after_fork() {
  if (cuda_lost_to_fork()) {
    throw DeviceError(
        "CUDA cannot be used in a process that was forked after it started. Fork earlier, or use the CPU");
  }
}

}  // namespace fusemat::devices
