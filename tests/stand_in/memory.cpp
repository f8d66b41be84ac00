// Device and pinned memory, which are both the host's, and copies.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "driver.hpp"

namespace stand_in {
namespace {

constexpr std::size_t guard_bytes = 256;  // also the alignment
constexpr char guard_value = -3;          // not quite poison, so that copying poison past the end shows

struct Allocation {
  void* block;
  std::size_t bytes;
  CUcontext device;  ///< null for pinned memory

  [[nodiscard]] char* begin() const { return static_cast<char*>(block) + guard_bytes; }
  [[nodiscard]] bool is_guarded() const {
    static const std::string& intact = *new std::string(guard_bytes, guard_value);
    return intact == std::string_view(begin() - guard_bytes, guard_bytes) &&
           intact == std::string_view(begin() + bytes, guard_bytes);
  }
  void count(long sign) const {
    (device != nullptr ? counts.device_bytes : counts.pinned_bytes) += sign * static_cast<long>(bytes);
    if (device != nullptr) device->bytes_allocated += sign * static_cast<long>(bytes);
  }
};

auto& allocations = *new std::map<CUdeviceptr, Allocation>;

CUdeviceptr number_of(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }
char* address_of(CUdeviceptr number) { return std::bit_cast<char*>(number); }

const Allocation* holder_of(CUdeviceptr address, std::size_t bytes) {
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  return address - start <= allocation.bytes && bytes <= allocation.bytes - (address - start) ? &allocation : nullptr;
}

CUresult allocate(CUdeviceptr& address, std::size_t bytes, CUcontext device) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (spoils_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  const long left = std::max(memory_bytes - (device != nullptr ? device->bytes_allocated : 0), 0L);
  if (must_fail(stand_in_allocation) || std::cmp_greater(bytes, left)) return CUDA_ERROR_OUT_OF_MEMORY;
  Allocation allocation{nullptr, bytes, device};
  if (posix_memalign(&allocation.block, guard_bytes, bytes + 2 * guard_bytes) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  std::memset(allocation.block, guard_value, guard_bytes);
  std::memset(allocation.begin(), poison, bytes);
  std::memset(allocation.begin() + bytes, guard_value, guard_bytes);
  allocation.count(1);
  address = number_of(allocation.begin());
  allocations[address] = allocation;
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr address) {
  finish_all_streams();
  const auto entry = allocations.extract(address);
  if (!entry) return CUDA_ERROR_INVALID_VALUE;
  entry.mapped().count(-1);
  std::free(entry.mapped().block);
  return CUDA_SUCCESS;
}

}  // namespace

bool is_on_device(const void* data, std::size_t bytes) {
  const Lock lock(mutex);
  const Allocation* allocation = holder_of(number_of(data), bytes);
  return allocation != nullptr && allocation->device != nullptr;
}

void check_guards(std::span<const char> arguments, std::string_view culprit) {
  for (std::size_t at = 0; at + sizeof(CUdeviceptr) <= arguments.size(); at += sizeof(CUdeviceptr)) {
    CUdeviceptr word = 0;
    std::memcpy(&word, &arguments[at], sizeof word);
    const Allocation* allocation = holder_of(word, 0);
    if (allocation != nullptr && !allocation->is_guarded()) {
      die(fmt::format("{} wrote outside the allocation of its argument at byte {}", culprit, at));
    }
  }
}

}  // namespace stand_in

using namespace stand_in;

long stand_in_set_memory(long bytes) {
  const Lock lock(mutex);
  return std::exchange(memory_bytes, bytes);
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  const Lock lock(mutex);
  *bytes = static_cast<std::size_t>(memory_bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return in_context([&] { return allocate(*address, bytes, current_context()); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&] { return release(address); });
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  CUdeviceptr number = 0;
  const CUresult result = in_context([&] { return allocate(number, bytes, nullptr); });
  *address = address_of(number);
  return result;
}

CUresult cuMemFreeHost(void* address) { return cuMemFree(number_of(address)); }

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return in_context([&] {
    if (holder_of(to, count * sizeof value) == nullptr) return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, [=] { std::fill_n(reinterpret_cast<unsigned*>(address_of(to)), count, value); });
  });
}

/// As with the real driver, memory that is not pinned has been read, or written, when these two return.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    if (must_fail(stand_in_copy) || holder_of(to, bytes) == nullptr) return CUDA_ERROR_INVALID_VALUE;
    if (holder_of(number_of(from), bytes) != nullptr) {
      return enqueue(stream, [=] { std::memcpy(address_of(to), from, bytes); });
    }
    const std::string snapshot(static_cast<const char*>(from), bytes);
    return enqueue(stream, [=] { snapshot.copy(address_of(to), bytes); });
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    if (must_fail(stand_in_copy) || holder_of(from, bytes) == nullptr) return CUDA_ERROR_INVALID_VALUE;
    const CUresult result = enqueue(stream, [=] { std::memcpy(to, address_of(from), bytes); });
    return result == CUDA_SUCCESS && holder_of(number_of(to), bytes) == nullptr ? cuStreamSynchronize(stream) : result;
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    if (holder_of(to, bytes) == nullptr || holder_of(from, bytes) == nullptr) return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, [=] { std::memcpy(address_of(to), address_of(from), bytes); });
  });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  const CUresult result = cuMemcpyHtoDAsync(to, from, bytes, nullptr);
  return result == CUDA_SUCCESS ? cuStreamSynchronize(nullptr) : result;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  const CUresult result = cuMemcpyDtoHAsync(to, from, bytes, nullptr);
  return result == CUDA_SUCCESS ? cuStreamSynchronize(nullptr) : result;
}
