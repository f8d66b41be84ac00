#include "base/fork.hpp"

#include <pthread.h>

#include <algorithm>
#include <vector>

namespace fusemat {
namespace {

constinit std::mutex list_mutex;

std::vector<std::mutex*>& held_mutexes() {
  static auto& list = *new std::vector<std::mutex*>;
  return list;
}

/// Other threads may nest these mutexes in any order, so this only ever blocks while it holds none of them.
void lock_all() {
  list_mutex.lock();
  auto& list = held_mutexes();
  while (!list.empty()) {
    list.front()->lock();
    const auto busy = std::find_if(list.begin() + 1, list.end(), [](std::mutex* mutex) { return !mutex->try_lock(); });
    if (busy == list.end()) return;
    std::for_each(list.begin(), busy, [](std::mutex* mutex) { mutex->unlock(); });
    std::iter_swap(list.begin(), busy);
  }
}

void unlock_all() {
  for (std::mutex* mutex : held_mutexes()) mutex->unlock();
  list_mutex.unlock();
}

}  // namespace

void hold_across_fork(std::mutex& mutex) {
  [[maybe_unused]] static const int registered = pthread_atfork(lock_all, unlock_all, unlock_all);
  const std::lock_guard lock(list_mutex);
  held_mutexes().push_back(&mutex);
}

}  // namespace fusemat
