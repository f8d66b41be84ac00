#pragma once

#include <functional>

#include "runtime/evaluation.hpp"

namespace costs {

/// What the plans of some evaluations add up to.
struct Costs {
  std::int64_t bytes_moved = 0, launches = 0;
  std::int64_t plans = 0, kernels = 0;  ///< that differ
  /// In characters of source, without the prelude: a measure of the time to compile them.
  std::int64_t largest_kernel = 0, all_kernels = 0;
};

/// Keeps account of evaluations on the dry device.
class Meter {
 public:
  /// Runs `work`, and notes what it evaluates on this thread. Only one thread may evaluate at a time.
  void watch(const std::function<void()>& work);

  [[nodiscard]] Costs costs() const;

 private:
  std::vector<fusemat::runtime::Evaluation> evaluations_;
};

}  // namespace costs
