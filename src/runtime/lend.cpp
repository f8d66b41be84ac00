#include "fusemat/detail/lend.hpp"

#include "devices/backend.hpp"
#include "fusemat/detail/evaluate.hpp"
#include "fusemat/error.hpp"

namespace fusemat::detail {

Buffer finished_buffer(Ref node) {
  Buffer memory = buffer_of(detach(std::move(node)));
  synchronize({});
  return memory;
}

Buffer held_until_idle(void* address, Device device, std::shared_ptr<void> owner) {
  devices::Backend& backend = devices::backend(device);
  auto release = [&backend, owner = std::move(owner)](std::byte* /*address*/) mutable {
    try {
      backend.wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that is lost or shut down reads nothing more
    }
    owner.reset();
  };
  return {static_cast<std::byte*>(address), std::move(release)};
}

}  // namespace fusemat::detail
