#include "devices/cpu/workers.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <system_error>
#include <thread>

namespace fusemat::devices::cpu {
namespace {

/// Threads take blocks in this many helpings each, so that one that starts late or is interrupted delays nobody.
constexpr std::int64_t helpings_per_thread = 8;

/// Waking a thread takes tens of microseconds, so a worker stays awake that long for the next kernel of a loop.
constexpr std::chrono::microseconds time_awake{100};

class Workers {
 public:
  /// False if another caller has the workers.
  bool try_run(Entry entry, const void* arguments, std::int64_t blocks, int threads) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    hire(threads - 1);
    const int helpers = std::min(threads - 1, hired_);
    entry_ = entry;
    arguments_ = arguments;
    blocks_ = blocks;
    helping_ = std::max<std::int64_t>(blocks / (threads * helpings_per_thread), 1);
    next_block_ = 0;
    unfinished_ = helpers;
    vacancies_ = helpers;
    for (int i = 0; i < helpers; ++i) vacancies_.notify_one();

    take_blocks();
    unfinished_ -= vacancies_.exchange(0);  // those who have not come by now are not needed
    while (unfinished_ != 0) std::this_thread::yield();
    taken_.store(false, std::memory_order_release);
    return true;
  }

  /// A forked child has none of its parent's threads.
  void forget_threads() {
    hired_ = 0;
    vacancies_ = 0;
    taken_ = false;
  }

 private:
  void hire(int count) try {
    for (; hired_ < count; ++hired_) std::thread([this] { serve(); }).detach();
  } catch (const std::system_error&) {
    return;  // at the limit on threads, fewer do the same work
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), worker_name);
    while (true) {
      await_vacancy();
      take_blocks();
      --unfinished_;
    }
  }

  void await_vacancy() {
    const auto bedtime = std::chrono::steady_clock::now() + time_awake;
    for (int open = 0; open == 0 || !vacancies_.compare_exchange_weak(open, open - 1); open = vacancies_) {
      if (std::chrono::steady_clock::now() > bedtime) vacancies_.wait(0);
    }
  }

  void take_blocks() {
    for (std::int64_t first = 0; (first = next_block_.fetch_add(helping_)) < blocks_;) {
      entry_(arguments_, first, std::min(first + helping_, blocks_));
    }
  }

  std::atomic<bool> taken_{false};
  int hired_ = 0;
  Entry entry_ = nullptr;
  const void* arguments_ = nullptr;
  std::int64_t blocks_ = 0;
  std::int64_t helping_ = 0;
  alignas(64) std::atomic<std::int64_t> next_block_{0};
  alignas(64) std::atomic<int> vacancies_{0};
  alignas(64) std::atomic<int> unfinished_{0};
};

constinit Workers workers;

}  // namespace

void run_blocks(Entry entry, const void* arguments, std::int64_t blocks, int threads) {
  threads = static_cast<int>(std::min<std::int64_t>(threads, blocks));
  if (threads > 1) {
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { workers.forget_threads(); });
    if (workers.try_run(entry, arguments, blocks, threads)) return;
  }
  entry(arguments, 0, blocks);
}

}  // namespace fusemat::devices::cpu
