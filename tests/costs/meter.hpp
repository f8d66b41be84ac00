#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

namespace costs {

/// What the plans of some evaluations add up to.
struct Costs {
  std::int64_t peak_bytes = 0, bytes_moved = 0, launches = 0;
  std::int64_t plans = 0, kernels = 0;           ///< that differ
  double longest_compile = 0, all_compiles = 0;  ///< estimates, in milliseconds
};

/// Keeps account of evaluations on the dry device.
class Meter {
 public:
  /// Starts the device's peak of memory again.
  Meter();

  /// Runs `work`, and notes what it evaluates on this thread. Only one thread may evaluate at a time.
  void watch(const std::function<void()>& work);

  [[nodiscard]] std::int64_t plans() const { return std::ssize(runs_); }
  [[nodiscard]] Costs costs() const;

 private:
  std::map<std::vector<std::int64_t>, int> runs_;  ///< of each key
};

}  // namespace costs
