#include "graph/graph_mutex.hpp"

#include <pthread.h>

#include <thread>

namespace fusemat::detail {

constinit GraphMutex graph_mutex;

namespace {

// A child must not inherit the graph from the middle of another thread's change.
[[maybe_unused]] const int held_across_fork =
    pthread_atfork([] { graph_mutex.lock(); }, [] { graph_mutex.unlock(); }, [] { graph_mutex.unlock(); });

}  // namespace

void GraphMutex::lock_when_free() noexcept {
  while (locked_.load(std::memory_order_relaxed) || locked_.exchange(true, std::memory_order_acquire)) {
    std::this_thread::yield();
  }
}

}  // namespace fusemat::detail
