#pragma once

#include "plan/lower/elements.hpp"
#include "plan/schedules/split.hpp"

namespace fusemat::plan {

/// A thread computes one member of a batch of small matrices, with no loop. It moves each matrix as one line.
struct MatrixSchedule {
  static constexpr std::string_view name = "matrices";
  std::int64_t batch;

  friend bool operator==(const MatrixSchedule&, const MatrixSchedule&) = default;
  [[nodiscard]] static bool admits(const Value& /*value*/) { return false; }
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  static Split split(const Profile& profile, const jit::Target& target);
};

}  // namespace fusemat::plan
