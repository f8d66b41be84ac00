#pragma once

#include <mutex>

namespace fusemat {

/// Makes `fork` wait until `mutex` is free, so that a child never inherits it locked, or what it guards half changed.
/// The mutex must never be destroyed, and the caller must hold no mutex that was passed here.
void hold_across_fork(std::mutex& mutex);

}  // namespace fusemat
