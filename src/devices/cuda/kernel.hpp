#pragma once

#include <array>
#include <string>

#include "devices/backend.hpp"
#include "devices/cuda/queue.hpp"

namespace fusemat::devices::cuda {

class CudaProgram final : public Program {
 public:
  /// `binary` is a cubin or PTX. The caller holds a `Queue::Access`.
  CudaProgram(Queue& queue, const std::string& binary, const jit::Source& source);
  ~CudaProgram() override { queue_.retire(std::move(module_)); }

  static const CudaProgram& of(const Launch& launch) { return *static_cast<const CudaProgram*>(launch.program); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] CUfunction function() const { return function_; }
  [[nodiscard]] unsigned shared_bytes() const { return shared_bytes_; }

 private:
  Queue& queue_;
  std::string name_;
  int shared_bytes_;
  Owned<CUmodule, &Driver::cuModuleUnload> module_;
  CUfunction function_ = nullptr;
};

/// A launch's arguments, in the form that the driver calls `extra`.
class PackedArguments {
 public:
  explicit PackedArguments(const Launch& launch)
      : size_(launch.arguments.size()),
        list_{CU_LAUNCH_PARAM_BUFFER_POINTER, const_cast<std::byte*>(launch.arguments.data()),
              CU_LAUNCH_PARAM_BUFFER_SIZE, &size_, CU_LAUNCH_PARAM_END} {}
  PackedArguments(const PackedArguments&) = delete;
  PackedArguments& operator=(const PackedArguments&) = delete;

  void** extra() { return size_ != 0 ? list_.data() : nullptr; }

 private:
  std::size_t size_;
  std::array<void*, 5> list_;
};

/// For a routine, which is given its stream.
void launch_kernel(const Launch& launch, CUstream stream);
void launch_kernel(Queue& queue, const Launch& launch);

}  // namespace fusemat::devices::cuda
