#pragma once

// A kernel that meets a bad index touches no memory, and raises a flag that the host can read. The stored values that
// depend on that gather or scatter carry its check, and reading one of them throws.
//
// After that report, an array that missed a write is as good as any other. One with an element that was never gathered
// has no right value, and keeps throwing until the program writes to it.

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "fusemat/device.hpp"

namespace fusemat::devices {

struct Suspicion;

/// The checks behind a value that are not yet known to have passed. Null if there are none.
using IndexChecks = std::shared_ptr<const std::vector<Suspicion>>;

class IndexCheck {
 public:
  /// Takes a lowered flag, waiting for the device if many are out.
  IndexCheck(Device device, const char* operation, std::int64_t extent);

  [[nodiscard]] std::uint32_t* flag() const { return flag_; }

  /// Says that every launch that may raise the flag has been made, so that the flag can be taken back after a wait.
  static void launched(std::shared_ptr<IndexCheck> check);

  /// Throws IndexError if any of `checks` stands failed. The device must have finished its launches.
  static void verify(const IndexChecks& checks);

  /// The checks of both that may still throw.
  static IndexChecks merge(const IndexChecks& a, const IndexChecks& b);
  /// `checks`, for an array that the program has written to, so that they throw only until they are reported.
  static IndexChecks after_write(const IndexChecks& checks);

 private:
  struct Flags;
  enum class State : std::uint8_t { Running, Passed, Failed };

  static bool is_over(const Suspicion& suspicion);

  Device device_;
  const char* operation_;
  std::int64_t extent_;
  std::uint32_t* flag_;
  std::atomic<State> state_{State::Running};
  std::atomic<bool> reported_{false};
};

/// A check that a value depends on.
struct Suspicion {
  std::shared_ptr<IndexCheck> check;
  bool outlasts_report;

  friend auto operator<=>(const Suspicion&, const Suspicion&) = default;
};

/// The checks behind what this thread has written to spans, which its next `synchronize` takes.
IndexChecks& checks_behind_spans();

}  // namespace fusemat::devices
