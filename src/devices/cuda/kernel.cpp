#include "devices/cuda/kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "devices/cuda/profiler_range.hpp"

namespace fusemat::devices::cuda {
namespace {

CUresult enqueue(const Launch& launch, CUstream stream) {
  CUfunction function = CudaProgram::of(launch).function();
  const unsigned shared = CudaProgram::of(launch).shared_bytes();
  PackedArguments arguments(launch);
  const auto [x, y, z] = launch.grid;
  if (!launch.overlaps) {
    return driver().cuLaunchKernel(function, x, y, z, launch.threads, 1, 1, shared, stream, nullptr, arguments.extra());
  }
  CUlaunchAttribute overlap{};
  overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  overlap.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{x, y, z, launch.threads, 1, 1, shared, stream, &overlap, 1};
  return driver().cuLaunchKernelEx(&config, function, nullptr, arguments.extra());
}

}  // namespace

CudaProgram::CudaProgram(Queue& queue, const std::string& binary, const jit::Source& source)
    : queue_(queue), name_(source.entry), shared_bytes_(source.shared_bytes) {
  CUmodule loaded = nullptr;
  check(driver().cuModuleLoadData(&loaded, binary.c_str()), "load the kernel " + name_);
  module_.reset(loaded);
  check(driver().cuModuleGetFunction(&function_, loaded, name_.c_str()), "load the kernel " + name_);
  if (shared_bytes_ == 0) return;
  check(driver().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes_),
        "give shared memory to the kernel " + name_);
}

void launch_kernel(const Launch& launch, CUstream stream) {
  const std::string& name = CudaProgram::of(launch).name();
  const ProfilerRange range(name.c_str());
  if (const CUresult result = enqueue(launch, stream); result != CUDA_SUCCESS) {
    fail(result, fmt::format("launch {} on {} blocks of {} threads, with {} bytes of arguments", name,
                             fmt::join(launch.grid, " x "), launch.threads, launch.arguments.size()));
  }
}

void launch_kernel(Queue& queue, const Launch& launch) {
  queue.submit([&](CUstream stream) { launch_kernel(launch, stream); });
}

}  // namespace fusemat::devices::cuda
