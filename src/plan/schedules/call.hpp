#pragma once

#include "plan/lower/strided.hpp"

namespace fusemat::plan {

struct RoutineCall {
  ValueId value = no_value;  ///< of `Op::Routine`
  std::vector<StridedOperand> operands;
  std::vector<ValueId> results;  ///< by number; `no_value` for one that is left out
};

/// A routine stores all its results.
struct CallSchedule {
  static constexpr std::string_view name = "library";
  ValueId routine;

  friend bool operator==(const CallSchedule&, const CallSchedule&) = default;
  [[nodiscard]] static bool admits(const Value& /*value*/) { return false; }
  [[nodiscard]] RoutineCall call(const Graph& graph, std::span<const ValueId> outputs) const;
};

}  // namespace fusemat::plan
