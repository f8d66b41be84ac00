#pragma once

#include <cstdint>
#include <optional>
#include <string>

struct CUstream_st;  // what both cudaStream_t and CUstream point to

namespace fusemat {

/// Where arrays live and kernels run.
struct Device {
  enum class Kind : std::uint8_t { Cpu, Cuda };

  Kind kind = Kind::Cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Kind::Cuda, index}; }
  [[nodiscard]] constexpr bool is_cuda() const { return kind == Kind::Cuda; }
  friend constexpr bool operator==(Device, Device) = default;
};

/// `cpu` or `cuda:N`.
std::string to_string(Device device);

/// Where this thread places new arrays: the innermost `UseDevice`, else FUSEMAT_DEVICE, else a GPU if there is one.
Device current_device();

/// How many CUDA devices there are; 0 with no driver.
int cuda_device_count();

/// Gives the system back the memory that is kept for reuse, on every device, so that other libraries can have it.
void release_unused_memory();

/// Places the arrays that this thread makes, until the scope ends.
class UseDevice {
 public:
  [[nodiscard]] explicit UseDevice(Device device);
  ~UseDevice();
  UseDevice(const UseDevice&) = delete;
  UseDevice& operator=(const UseDevice&) = delete;

 private:
  std::optional<Device> previous_;
};

/// Sends this thread's launches and copies to a CUDA stream, until the scope ends.
class UseStream {
 public:
  [[nodiscard]] explicit UseStream(CUstream_st* stream);
  ~UseStream();
  UseStream(const UseStream&) = delete;
  UseStream& operator=(const UseStream&) = delete;

 private:
  CUstream_st* previous_;
};

}  // namespace fusemat
