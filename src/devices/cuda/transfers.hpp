#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>

#include "devices/cuda/queue.hpp"

namespace fusemat::devices::cuda {

/// Copies between the host and a GPU, piece by piece through pinned memory, so that the host copies one piece while
/// the bus moves another. An upload does not wait for earlier kernels until it runs out of pieces.
class Transfers {
 public:
  explicit Transfers(Queue& queue) : queue_(queue) {}

  void upload(std::byte* to, const std::byte* from, std::size_t bytes);
  void download(std::byte* to, const std::byte* from, std::size_t bytes);

 private:
  struct Stage {
    PinnedMemory memory;
    Event copied;  ///< the last copy that used the memory

    void wait() const { check(driver().cuEventSynchronize(copied.get()), "finish its work"); }
  };

  /// Stages of one size.
  class Stages {
   public:
    struct Return {
      Stages* home;
      void operator()(Stage* stage) const;
    };
    using Loan = std::unique_ptr<Stage, Return>;

    Stages(std::size_t bytes, std::size_t depth) : bytes_(bytes), depth_(depth) {}
    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    /// One that no copy is using.
    Loan borrow();

   private:
    std::size_t bytes_;
    std::size_t depth_;  ///< how many copies may be under way before another waits
    std::mutex mutex_;
    std::deque<std::unique_ptr<Stage>> returned_;
  };

  Stages& stages_for(std::size_t bytes) { return bytes <= small_.bytes() ? small_ : large_; }
  void download_small(std::byte* to, const std::byte* from, std::size_t bytes);
  Stages::Loan begin_download(const std::byte* from, std::size_t bytes);

  Queue& queue_;
  Stages small_{std::size_t{16} << 10, 64};
  Stages large_{std::size_t{1} << 20, 8};
};

}  // namespace fusemat::devices::cuda
