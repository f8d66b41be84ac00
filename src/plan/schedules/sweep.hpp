#pragma once

#include "plan/lower/elements.hpp"
#include "plan/readers.hpp"
#include "plan/schedules/split.hpp"

namespace fusemat::plan {

/// Several turns of a stencil in one kernel. A warp walks down a strip of the array, and computes each stage once: a
/// reader gets earlier rows from a delay line, and other columns from neighbouring lanes.
struct SweepSchedule {
  static constexpr std::string_view name = "sweep";
  Dims shape;

  friend bool operator==(const SweepSchedule&, const SweepSchedule&) = default;
  [[nodiscard]] bool admits(const Value& value) const { return value.shape == shape; }
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  static Split split(const Profile& profile, const jit::Target& target);
};

/// Says where the sweeps of one level have to end.
class SweepBudget {
 public:
  /// Whether there is room to share `value` among its readers. If so it widens `halo`, the reach of what lies behind.
  bool take(const Value& value, const Readers& readers, int& halo, const jit::Target& target);

 private:
  int delayed_rows_ = 0;
};

}  // namespace fusemat::plan
