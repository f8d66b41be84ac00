#pragma once

#include <atomic>

namespace fusemat::detail {

/// Held while nodes are linked, walked or committed: never while compiling, running a kernel or waiting for a device.
/// Every recorded operation takes it for a few nanoseconds, so it spins: `std::mutex` made recording a tenth slower.
class GraphMutex {
 public:
  void lock() noexcept {
    if (locked_.exchange(true, std::memory_order_acquire)) lock_when_free();
  }
  void unlock() noexcept { locked_.store(false, std::memory_order_release); }

 private:
  void lock_when_free() noexcept;

  std::atomic<bool> locked_{false};
};

extern constinit GraphMutex graph_mutex;

}  // namespace fusemat::detail
