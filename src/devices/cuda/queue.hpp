#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "devices/backend.hpp"
#include "devices/cuda/driver.hpp"

namespace fusemat::devices::cuda {

/// Puts all the library's work on one GPU in a single order, whatever the threads and streams. That is what lets the
/// pool reuse a buffer at once, and kernels share their counters.
class Queue {
 public:
  /// What a thread holds while it calls the driver: the context, and the check that its stream is not being captured.
  /// That comes first, as even an allocation would spoil the capture.
  class Access {
   public:
    explicit Access(const Queue& queue);

   private:
    ContextScope scope_;
  };

  explicit Queue(CUcontext context);

  /// Calls `enqueue(stream)` with the calling thread's stream, once that is ordered after all earlier work.
  template <class Enqueue>
  void submit(const Enqueue& enqueue) {
    submit_to(current_stream(), enqueue);
  }

  /// Returns when all earlier work has finished.
  void wait();

  /// Lets go of a user's stream.
  void leave(CUstream stream) noexcept;

  /// Keeps `resource` until a later `collect`. It makes no driver call, so destructors may use it at any time.
  template <class Resource>
  void retire(Resource resource) {
    if (cuda_lost_to_fork()) {
      [[maybe_unused]] const auto* still_the_parents = resource.release();
      return;
    }
    const std::lock_guard lock(retired_mutex_);
    retired_.emplace_back(std::move(resource));
  }

  /// Frees what was retired, once the work that may use it has finished.
  void collect();

 private:
  template <class Enqueue>
  void submit_to(CUstream stream, const Enqueue& enqueue) {
    const Access access(*this);
    const std::lock_guard lock(mutex_);
    if (last_stream_ != stream) move_to(stream);
    enqueue(stream);
    if (stream == CU_STREAM_PER_THREAD) mark_end();  // in another thread this handle is another stream
  }

  [[nodiscard]] bool owns(CUstream stream) const;
  void move_to(CUstream stream);
  void mark_end();

  CUcontext context_;
  std::mutex mutex_;
  std::optional<CUstream> last_stream_;  ///< where the latest work went; if none, `end_` marks it
  Event end_;
  bool end_is_lost_ = false;  ///< that stream was left during a capture, when it could not be marked
  std::mutex retired_mutex_;
  std::vector<std::shared_ptr<void>> retired_;
};

}  // namespace fusemat::devices::cuda
