#include "devices/cuda/card.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/rounding.hpp"
#include "compile/nvrtc.hpp"

namespace fusemat::devices::cuda {
namespace {

constexpr std::string_view describing = "describe the GPU";

/// 12010 for CUDA 12.1.
int driver_version() {
  int version = 0;
  check(driver().cuDriverGetVersion(&version), describing);
  return version;
}

}  // namespace

Card::Card(Device device) { check(driver().cuDeviceGet(&handle_, device.index), "find " + to_string(device)); }

int Card::architecture() const {
  return 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

std::size_t Card::memory_bytes() const {
  std::size_t bytes = 0;
  check(driver().cuDeviceTotalMem(&bytes, handle_), describing);
  return bytes;
}

std::string Card::describe() const {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), static_cast<int>(name.size()), handle_), describing);
  return fmt::format("{}, sm_{}, {} multiprocessors, {} MiB, driver for CUDA {}.{}", name.data(), architecture(),
                     attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), memory_bytes() >> 20, driver_version() / 1000,
                     driver_version() % 1000 / 10);
}

CUcontext Card::primary_context() const {
  CUcontext context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, handle_), "start the GPU");
  return context;
}

jit::Target Card::target(const Queue& queue, const jit::Compiler& compiler) const {
  const Queue::Access access(queue);
  jit::Target target{jit::Dialect::Cuda, attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), architecture()};
  if (target.cluster_blocks > 1) target.cluster_blocks = largest_cluster(compiler, target.cluster_blocks);
  if (target.architecture < 70 || driver_version() < 12010 || !jit::nvrtc_is_at_least(1201))
    target.argument_bytes = jit::small_argument_bytes;
  return target;
}

int Card::attribute(CUdevice_attribute which) const {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, handle_), describing);
  return value;
}

// The driver answers only for a kernel. This one takes all of a multiprocessor's shared memory, so that the answer
// holds for any kernel, even one whose blocks each need a multiprocessor to themselves.
int Card::largest_cluster(const jit::Compiler& compiler, int most) const {
  if (attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) return 1;
  constexpr std::string_view action = "find the size of the GPU's clusters";
  const jit::Source probe{"probe", R"(extern "C" __global__ void probe() {})"};
  Owned<CUmodule, &Driver::cuModuleUnload> module;
  jit::build_unseen(compiler, probe, [&](const std::string& binary) {
    CUmodule loaded = nullptr;
    check(driver().cuModuleLoadData(&loaded, binary.c_str()), action);
    module.reset(loaded);
  });

  CUfunction function = nullptr;
  const int shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  check(driver().cuModuleGetFunction(&function, module.get(), probe.entry.c_str()), action);
  check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes), action);
  const CUlaunchConfig launch{static_cast<unsigned>(most),         1,       1,       512, 1, 1,
                              static_cast<unsigned>(shared_bytes), nullptr, nullptr, 0};
  int blocks = 0;
  check(driver().cuOccupancyMaxPotentialClusterSize(&blocks, function, &launch), action);
  return power_of_two_in(std::clamp(blocks, 1, most));
}

}  // namespace fusemat::devices::cuda
