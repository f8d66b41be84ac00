#pragma once

#include <cuda.h>

#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include "base/shared_library.hpp"
#include "devices/gpu_probe.hpp"

namespace fusemat::devices::cuda {

/// The part of the driver API that the library uses.
struct Driver {
  SharedLibrary library;
  FUSEMAT_IMPORT(cuGetErrorName);
  FUSEMAT_IMPORT(cuGetErrorString);
  FUSEMAT_IMPORT(cuDriverGetVersion);

  FUSEMAT_IMPORT(cuDeviceGet);
  FUSEMAT_IMPORT(cuDeviceGetName);
  FUSEMAT_IMPORT(cuDeviceGetAttribute);
  FUSEMAT_IMPORT(cuDeviceTotalMem);
  FUSEMAT_IMPORT(cuDevicePrimaryCtxRetain);
  FUSEMAT_IMPORT(cuCtxGetCurrent);
  FUSEMAT_IMPORT(cuCtxSetCurrent);
  FUSEMAT_IMPORT(cuCtxSynchronize);

  FUSEMAT_IMPORT(cuMemAlloc);
  FUSEMAT_IMPORT(cuMemFree);
  FUSEMAT_IMPORT(cuMemHostAlloc);
  FUSEMAT_IMPORT(cuMemFreeHost);
  FUSEMAT_IMPORT(cuMemsetD32Async);
  FUSEMAT_IMPORT(cuMemcpyHtoDAsync);
  FUSEMAT_IMPORT(cuMemcpyDtoHAsync);

  FUSEMAT_IMPORT(cuStreamCreate);
  FUSEMAT_IMPORT(cuStreamDestroy);
  FUSEMAT_IMPORT(cuStreamBeginCapture);
  FUSEMAT_IMPORT(cuStreamEndCapture);
  FUSEMAT_IMPORT(cuStreamGetCtx);
  FUSEMAT_IMPORT(cuStreamIsCapturing);
  FUSEMAT_IMPORT(cuStreamWaitEvent);
  FUSEMAT_IMPORT(cuStreamSynchronize);
  FUSEMAT_IMPORT(cuEventCreate);
  FUSEMAT_IMPORT(cuEventDestroy);
  FUSEMAT_IMPORT(cuEventRecord);
  FUSEMAT_IMPORT(cuEventQuery);
  FUSEMAT_IMPORT(cuEventSynchronize);

  FUSEMAT_IMPORT(cuModuleLoadData);
  FUSEMAT_IMPORT(cuModuleUnload);
  FUSEMAT_IMPORT(cuModuleGetFunction);
  FUSEMAT_IMPORT(cuFuncSetAttribute);
  FUSEMAT_IMPORT(cuOccupancyMaxPotentialClusterSize);
  FUSEMAT_IMPORT(cuLaunchKernel);
  FUSEMAT_IMPORT(cuLaunchKernelEx);

  FUSEMAT_IMPORT(cuGraphCreate);
  FUSEMAT_IMPORT(cuGraphDestroy);
  FUSEMAT_IMPORT(cuGraphAddKernelNode);
  FUSEMAT_IMPORT(cuGraphAddChildGraphNode);
  FUSEMAT_IMPORT(cuGraphInstantiateWithFlags);
  FUSEMAT_IMPORT(cuGraphExecDestroy);
  FUSEMAT_IMPORT(cuGraphExecKernelNodeSetParams);
  FUSEMAT_IMPORT(cuGraphExecChildGraphNodeSetParams);
  FUSEMAT_IMPORT(cuGraphLaunch);
};

/// Throws DeviceError if it is too old for the toolkit.
const Driver& driver();

/// Throws OutOfMemory or DeviceError. `action` completes "CUDA failed to ...".
[[noreturn]] void fail(CUresult result, std::string_view action);

inline void check(CUresult result, std::string_view action) {
  if (result != CUDA_SUCCESS) fail(result, action);
}

/// Makes a context current. When the scope ends the thread has what it had before, be that none.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  std::optional<CUcontext> displaced_;
};

/// Owns a handle that the member `destroy` of the driver frees.
template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { (driver().*destroy)(handle); }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

using Event = Owned<CUevent, &Driver::cuEventDestroy>;
using PinnedMemory = Owned<std::byte*, &Driver::cuMemFreeHost>;

/// These two need a current context.
Event make_event();
PinnedMemory make_pinned(std::size_t bytes);

inline CUdeviceptr device_pointer(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

}  // namespace fusemat::devices::cuda
