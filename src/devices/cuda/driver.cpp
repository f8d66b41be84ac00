#include "devices/cuda/driver.hpp"

#include <fmt/format.h>

#include "fusemat/error.hpp"

namespace fusemat::devices::cuda {
namespace {

/// Within a major version, any driver loads the cubins of any toolkit.
SharedLibrary load_driver() {
  SharedLibrary library(cuda_driver_library, "It comes with NVIDIA's driver");
  int version = 0;
  library.function<decltype(&cuDriverGetVersion)>("cuDriverGetVersion")(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw DeviceError(fmt::format(
        "the NVIDIA driver is too old: it runs CUDA {}.{}, and fusemat was built with CUDA {}. Update the driver, "
        "build with an older toolkit, or set FUSEMAT_DEVICE=cpu",
        version / 1000, version % 1000 / 10, CUDA_VERSION / 1000));
  }
  return library;
}

}  // namespace

const Driver& driver() {
  static const auto& loaded = *new Driver{load_driver()};
  return loaded;
}

void fail(CUresult result, std::string_view action) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  driver().cuGetErrorName(result, &name);
  driver().cuGetErrorString(result, &meaning);
  const std::string message = name != nullptr && meaning != nullptr
                                  ? fmt::format("CUDA failed to {}: {} ({})", action, meaning, name)
                                  : fmt::format("CUDA failed to {}: error {}", action, static_cast<int>(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory(message);
  throw DeviceError(message);
}

ContextScope::ContextScope(CUcontext context) {
  refuse_after_fork();
  CUcontext current = nullptr;
  check(driver().cuCtxGetCurrent(&current), "find the current context");
  if (current == context) return;
  check(driver().cuCtxSetCurrent(context), "make its context current");
  displaced_ = current;
}

ContextScope::~ContextScope() {
  if (displaced_) driver().cuCtxSetCurrent(*displaced_);
}

Event make_event() {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
  return Event(event);
}

PinnedMemory make_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(driver().cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
        fmt::format("pin {} bytes of host memory", bytes));
  return PinnedMemory(static_cast<std::byte*>(memory));
}

}  // namespace fusemat::devices::cuda
