#pragma once

// A kernel that meets a bad index touches no memory, and raises a flag that the host can read. The stored values that
// depend on that gather or scatter carry its check, and reading one of them throws. A kernel that finds that a solver
// has failed does the same, and the flag says on which matrix.
//
// After that report, an array that missed a write is as good as any other, as is one with NaN for a failed matrix. One
// with an element that was never gathered has no right value, and keeps throwing until the program writes to it.

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "fusemat/detail/graph.hpp"
#include "fusemat/device.hpp"

namespace fusemat::devices {

struct Suspicion;

/// The checks behind a value that are not yet known to have passed. Null if there are none.
using DeferredChecks = std::shared_ptr<const std::vector<Suspicion>>;

class DeferredCheck {
 public:
  /// Takes a lowered flag, waiting for the device if many are out. `extents` are those of the indexed axis, or of the
  /// batch.
  DeferredCheck(Device device, const detail::Indexing& operation, const detail::Dims& extents);

  [[nodiscard]] std::uint32_t* flag() const { return flag_; }

  /// Says that every launch that may raise the flag has been made, so that the flag can be taken back after a wait.
  static void launched(std::shared_ptr<DeferredCheck> check);

  /// Throws IndexError or LinAlgError if any of `checks` stands failed. The device must have finished its launches.
  static void verify(const DeferredChecks& checks);

  /// The checks of both that may still throw.
  static DeferredChecks merge(const DeferredChecks& a, const DeferredChecks& b);
  /// `checks`, for an array that the program has written to, so that they throw only until they are reported.
  static DeferredChecks after_write(const DeferredChecks& checks);

 private:
  struct Flags;
  enum class State : std::uint8_t { Running, Passed, Failed };

  static bool is_over(const Suspicion& suspicion);
  /// 0 if it has not failed so far. Needs the lock of the flags.
  [[nodiscard]] std::uint32_t mark() const { return state_ == State::Running ? *flag_ : settled_mark_; }
  [[noreturn]] void report() const;

  Device device_;
  const detail::Indexing& operation_;
  detail::Dims extents_;
  std::uint32_t* flag_;
  std::uint32_t settled_mark_ = 0;
  static inline std::atomic<std::uint64_t> made_{0};
  std::uint64_t serial_ = made_++;
  std::atomic<State> state_{State::Running};
  std::atomic<bool> reported_{false};
};

/// A check that a value depends on.
struct Suspicion {
  std::shared_ptr<DeferredCheck> check;
  bool outlasts_report;

  friend auto operator<=>(const Suspicion&, const Suspicion&) = default;
};

/// The checks behind what this thread has written to spans, which its next `synchronize` takes.
DeferredChecks& checks_behind_spans();

}  // namespace fusemat::devices
