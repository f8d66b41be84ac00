// The `fusemat` command: what the library finds on this machine, and its disk cache.

#include <fmt/format.h>

#include <functional>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "compile/disk_cache.hpp"
#include "compile/host_compiler.hpp"
#include "compile/nvrtc.hpp"
#include "devices/backend.hpp"
#include "devices/cpu/open_blas.hpp"
#include "devices/gpu_probe.hpp"
#include "fusemat/device.hpp"
#include "fusemat/error.hpp"

#if FUSEMAT_HAVE_CUDA
#include "devices/cuda/card.hpp"
#include "routines/dense/cuda/libraries.hpp"
#include "routines/matmul/call.hpp"
#endif

namespace fusemat {
namespace {

constexpr std::string_view usage = R"(Usage:
  fusemat info          the devices and compilers, and why a GPU is not in use
  fusemat cache         where compiled kernels are kept, and how much
  fusemat cache clear   remove them
  fusemat --version
)";

void print_row(std::string_view label, std::string_view text) { fmt::print("{:<10}{}\n", label, text); }

/// One missing part must not hide the others. False if this one is missing.
bool report(std::string_view label, const std::function<std::string()>& describe) try {
  print_row(label, describe());
  return true;
} catch (const Error& error) {
  print_row(label, fmt::format("unusable: {}", error.what()));
  return false;
}

/// Also checks that the device starts, and that its compiler is there and knows it.
std::string describe_default_device() {
  const Device device = current_device();
  const jit::Target& target = devices::backend(device).target();
  device.is_cuda() ? jit::compile_to_ptx({}, target.architecture) : jit::describe_host_compiler();
  if (settings().device) return to_string(device) + ", as FUSEMAT_DEVICE says";
  return to_string(device) + (device.is_cuda() ? "" : ", as there is no GPU");
}

void report_gpus() {
  int count = 0;
  report("GPUs", [&] {
    count = cuda_device_count();
    return count > 0 ? std::to_string(count) : "none: " + devices::probe_gpus().why_none;
  });
  report("NVRTC", jit::describe_nvrtc);
#if FUSEMAT_HAVE_CUDA
  report("cuBLASLt", routines::describe_cublas);
  report("cuSOLVER", routines::dense::describe_cusolver);
  for (Device gpu = Device::cuda(); gpu.index < count; ++gpu.index) {
    report(to_string(gpu), [&] { return devices::cuda::Card(gpu).describe(); });
  }
#endif
}

void show_cache() {
  const jit::DiskCache& cache = jit::disk_cache();
  if (!cache.folder().empty()) print_row("Cache", cache.folder().string());
  if (const auto problem = cache.problem()) return print_row("Cache", "off: " + *problem);
  const auto [entries, bytes] = cache.usage();
  print_row("Kernels", fmt::format("{}, in {:.1f} of {} MiB", entries, static_cast<double>(bytes) / (1 << 20),
                                   settings().cache_bytes >> 20));
}

bool show_info() {
  const int threads = settings().threads;
  print_row("Version", FUSEMAT_VERSION);
  const bool usable = report("Device", describe_default_device);
  report_gpus();
  print_row("Threads", std::to_string(threads));
  report("Compiler", jit::describe_host_compiler);
  report("BLAS", devices::cpu::describe_open_blas);
  show_cache();
  return usable;
}

int run(const std::vector<std::string_view>& words) {
  const auto is = [&](const std::vector<std::string_view>& command) { return words == command; };
  if (is({"info"})) return show_info() ? 0 : 1;
  if (is({"cache"})) {
    show_cache();
  } else if (is({"cache", "clear"})) {
    jit::disk_cache().clear();
    show_cache();
  } else if (is({"--version"})) {
    fmt::print("fusemat {}\n", FUSEMAT_VERSION);
  } else {
    const bool asked = is({"--help"}) || is({"-h"});
    fmt::print(asked ? stdout : stderr, "{}", usage);
    return asked ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace fusemat

int main(int argc, char** argv) try {
  return fusemat::run({argv + 1, argv + argc});
} catch (const fusemat::Error& error) {
  fmt::print(stderr, "fusemat: {}\n", error.what());
  return 1;
}
