#include "routines/own_kernels.hpp"

#include <map>
#include <mutex>

#include "base/fork.hpp"
#include "jit/prelude.hpp"

#if FUSEMAT_HAVE_CUDA
#include "devices/cuda/kernel.hpp"
#endif

namespace fusemat::routines {

const devices::Program* own_kernel(Device device, const std::string& entry, std::string code) {
  struct Programs {
    Programs() { hold_across_fork(mutex); }
    std::mutex mutex;
    std::map<std::pair<devices::Backend*, std::string>, std::shared_ptr<const devices::Program>> loaded;
  };
  static auto& immortal = *new Programs;
  devices::Backend& backend = devices::backend(device);
  std::pair key{&backend, std::move(code)};
  std::unique_lock lock(immortal.mutex);
  if (const auto found = immortal.loaded.find(key); found != immortal.loaded.end()) return found->second.get();
  lock.unlock();
  const std::shared_ptr program = backend.load(jit::with_prelude(entry, key.second, backend.target().dialect));
  lock.lock();
  return immortal.loaded.try_emplace(std::move(key), program).first->second.get();
}

void launch_own_kernel(Device device, const devices::Launch& launch, [[maybe_unused]] CUstream_st* stream) {
  if (!device.is_cuda()) devices::backend(device).launch(launch);
#if FUSEMAT_HAVE_CUDA
  if (device.is_cuda()) devices::cuda::launch_kernel(launch, stream);
#endif
}

bool lies_densely(int /*operand*/, const Strided& layout) {
  const Dims dense = row_major_strides(layout.shape);
  for (int axis = 0; axis < dense.size(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != dense[axis]) return false;
  }
  return true;
}

}  // namespace fusemat::routines
