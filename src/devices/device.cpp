// Which device and stream a thread is using, and the backend behind each device.

#include "fusemat/device.hpp"

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "base/settings.hpp"
#include "devices/backend.hpp"
#include "devices/cpu/cpu_backend.hpp"
#include "devices/gpu_probe.hpp"
#include "fusemat/detail/lend.hpp"
#include "fusemat/error.hpp"

#if FUSEMAT_HAVE_CUDA
#include "devices/cuda/cuda_backend.hpp"
#endif

namespace fusemat {
namespace {

using devices::Backend;

constexpr int most_gpus = 64;

constinit thread_local std::optional<Device> scoped_device;
constinit thread_local CUstream_st* scoped_stream = nullptr;

constinit std::array<std::atomic<Backend*>, most_gpus> started_gpus{};

void require(Device device) {
  if (device == Device::cpu()) return;
  if (!device.is_cuda()) throw DeviceError(fmt::format("there is one CPU device, and none of index {}", device.index));
  const int count = cuda_device_count();
  if (count == 0)
    throw DeviceError(fmt::format("there is no {}: {}", to_string(device), devices::probe_gpus().why_none));
  if (device.index < 0 || device.index >= count) {
    throw DeviceError(fmt::format("there is no {}: the last GPU is cuda:{}", to_string(device), count - 1));
  }
}

Device default_device() {
  const std::optional<Device>& chosen = settings().device;
  if (!chosen) return cuda_device_count() > 0 ? Device::cuda() : Device::cpu();
  require(*chosen);
  return *chosen;
}

Backend& start_gpu(Device device) {
  require(device);
#if FUSEMAT_HAVE_CUDA
  devices::refuse_after_fork();  // before the lock, which the parent may have held
  static constinit std::array<std::mutex, most_gpus> starting;
  const auto index = static_cast<std::size_t>(device.index);
  const std::lock_guard lock(starting[index]);
  if (started_gpus[index] == nullptr) started_gpus[index] = devices::cuda::start_backend(device);
  return *started_gpus[index];
#else
  throw DeviceError(
      "this machine has a GPU, but fusemat was built without the CUDA Toolkit. Build it again with the toolkit, or set "
      "FUSEMAT_DEVICE=cpu");
#endif
}

template <class Action>
void for_each_usable_gpu(const Action& action) {
  if (devices::cuda_lost_to_fork()) return;
  for (Backend* gpu : started_gpus) {
    if (gpu != nullptr) action(*gpu);
  }
}

}  // namespace

std::string to_string(Device device) { return device.is_cuda() ? fmt::format("cuda:{}", device.index) : "cpu"; }

Device current_device() {
  if (scoped_device) return *scoped_device;
  static const Device device = default_device();
  return device;
}

int cuda_device_count() { return std::min(devices::probe_gpus().count, most_gpus); }

void release_unused_memory() {
  devices::backend(Device::cpu()).release_unused_memory();
  for_each_usable_gpu([](Backend& gpu) { gpu.release_unused_memory(); });
}

UseDevice::UseDevice(Device device) : previous_(scoped_device) {
  require(device);
  scoped_device = device;
}

UseDevice::~UseDevice() { scoped_device = previous_; }

UseStream::UseStream(CUstream_st* stream) : previous_(std::exchange(scoped_stream, stream)) {}

UseStream::~UseStream() {
  for_each_usable_gpu([](Backend& gpu) { gpu.leave_stream(scoped_stream); });
  scoped_stream = previous_;
}

std::shared_ptr<void> detail::hold_context(Device device) { return devices::backend(device).hold_context(); }

namespace devices {

CUstream_st* current_stream() { return scoped_stream; }

Backend& backend(Device device) {
  if (!device.is_cuda()) {
    static Backend& host = *cpu::start_backend();
    return host;
  }
  const auto index = static_cast<std::size_t>(device.index);
  Backend* started = index < started_gpus.size() ? started_gpus[index].load() : nullptr;
  return started != nullptr ? *started : start_gpu(device);
}

void wait_for_all_devices() {
  for_each_usable_gpu([](Backend& gpu) { gpu.wait(); });
}

}  // namespace devices
}  // namespace fusemat
