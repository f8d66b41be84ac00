#pragma once

// Memory that changes hands with another library, which knows nothing of this one's order of work.

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail {

/// The row-major memory of `node`, which may borrow, once it has been written. Throws IndexError for a bad index
/// behind it. While the result is held, the library does not write to that memory.
Buffer finished_buffer(Ref node);

/// The memory at `address`. Its last holder waits for `device`, where kernels may still be reading it, and only then
/// lets go of `owner`.
Buffer held_until_idle(void* address, Device device, std::shared_ptr<void> owner);

/// Keeps a GPU's context current in this thread while the result lives, for a library that is lent its memory and calls
/// the driver. Null for the CPU.
std::shared_ptr<void> hold_context(Device device);

}  // namespace fusemat::detail
