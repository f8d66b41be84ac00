// Devices, contexts, error texts and injected failures.

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "driver.hpp"

namespace stand_in {
namespace {

/// So few that small arrays reach every way of splitting work.
constexpr int multiprocessors = 2;

std::array<CUctx_st, 2> primary_contexts;
thread_local CUcontext context_of_thread = nullptr;

std::array<long, stand_in_convergence + 1> successes_left{-1, -1, -1, -1, -1, -1};
long failures = 0;

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : otherwise;
}

const char* name_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_INVALID_VALUE: return "CUDA_ERROR_INVALID_VALUE";
    case CUDA_ERROR_OUT_OF_MEMORY: return "CUDA_ERROR_OUT_OF_MEMORY";
    case CUDA_ERROR_INVALID_CONTEXT: return "CUDA_ERROR_INVALID_CONTEXT";
    case CUDA_ERROR_INVALID_HANDLE: return "CUDA_ERROR_INVALID_HANDLE";
    case CUDA_ERROR_INVALID_IMAGE: return "CUDA_ERROR_INVALID_IMAGE";
    case CUDA_ERROR_INVALID_CLUSTER_SIZE: return "CUDA_ERROR_INVALID_CLUSTER_SIZE";
    case CUDA_ERROR_NOT_FOUND: return "CUDA_ERROR_NOT_FOUND";
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES";
    default: return nullptr;
  }
}

}  // namespace

int architecture() { return setting("STAND_IN_ARCHITECTURE", 90); }

int cluster_blocks() { return setting("STAND_IN_CLUSTER_BLOCKS", 8); }

std::size_t most_argument_bytes() {
  return architecture() >= 70 && setting("STAND_IN_DRIVER_VERSION", CUDA_VERSION) >= 12010 ? 32764 : 4096;
}

CUcontext current_context() { return context_of_thread; }

bool must_fail(StandInStep step) {
  const Lock lock(mutex);
  const bool fails = successes_left[step] == 0;
  if (fails) ++failures;
  if (successes_left[step] > 0) --successes_left[step];
  return fails;
}

void die(const std::string& fault) {
  fmt::print(stderr, "stand-in GPU: {}\n", fault);
  std::abort();
}

}  // namespace stand_in

using namespace stand_in;

void stand_in_fail_after(StandInStep step, long successes) {
  const Lock lock(mutex);
  successes_left[step] = successes;
  failures = 0;
}

long stand_in_failures() {
  const Lock lock(mutex);
  return failures;
}

void stand_in_count(StandInCounts* result) {
  const Lock lock(mutex);
  *result = counts;
}

CUresult cuInit(unsigned /*flags*/) { return static_cast<CUresult>(setting("STAND_IN_INIT_ERROR", CUDA_SUCCESS)); }

CUresult cuDriverGetVersion(int* version) {
  *version = setting("STAND_IN_DRIVER_VERSION", CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult result, const char** name) {
  *name = name_of(result);
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult /*result*/, const char** meaning) {
  *meaning = "refused by the stand-in driver";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(primary_contexts.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal >= 0 && ordinal < std::ssize(primary_contexts) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(length), "Stand-in GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = multiprocessors; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = architecture() / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = architecture() % 10; break;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: *value = architecture() >= 90 && cluster_blocks() > 0 ? 1 : 0; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = most_shared_bytes; break;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &primary_contexts.at(static_cast<std::size_t>(device));
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = context_of_thread;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  context_of_thread = context;
  return CUDA_SUCCESS;
}
