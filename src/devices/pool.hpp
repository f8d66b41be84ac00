#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "fusemat/detail/graph.hpp"

namespace fusemat::devices {

/// Where a pool gets its memory.
class MemorySource {
 public:
  struct Block {
    std::byte* address;
    std::size_t bytes;
  };

  virtual ~MemorySource() = default;
  /// Null if there is not enough.
  virtual std::byte* obtain(std::size_t bytes) = 0;
  /// Work that is still running may be using them.
  virtual void give_back(std::span<const Block> blocks) = 0;
  [[nodiscard]] virtual std::size_t capacity() const = 0;
};

/// Keeps released buffers for reuse, in a list for each class of sizes. Releasing a buffer never calls the source, so
/// it is safe at exit and in a forked child. A pool must never be destroyed.
class Pool {
 public:
  Pool(Device device, MemorySource& source);

  /// Throws OutOfMemory if the source refuses even after the idle memory has been given back.
  detail::Buffer allocate(std::size_t bytes);

  /// Likewise, but for good, and not counted in `stats()`.
  std::byte* allocate_permanent(std::size_t bytes);

  void release_idle() { shrink_idle_to(0); }

 private:
  struct SizeClass {
    std::vector<std::byte*> idle;  ///< has room for all `blocks`, so that a release cannot throw
    std::size_t blocks = 0;
    std::uint64_t last_used = 0;
  };
  static constexpr std::size_t class_count = 512;

  std::byte* take_idle(std::size_t index);
  std::byte* take_new(std::size_t index);
  std::size_t idle_allowance(std::size_t new_bytes);
  std::byte* obtain(std::size_t bytes);
  void put_back(std::byte* address, std::size_t bytes) noexcept;
  void shrink_idle_to(std::size_t bytes);
  [[noreturn]] void refuse(std::size_t bytes);

  Device device_;
  MemorySource& source_;
  std::mutex mutex_;
  std::array<SizeClass, class_count> classes_;
  std::uint64_t clock_ = 0;
  std::size_t idle_bytes_ = 0;
  std::size_t busy_bytes_ = 0;
  std::size_t most_busy_bytes_ = 0;
};

}  // namespace fusemat::devices
