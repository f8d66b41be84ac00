#pragma once

#include "plan/schedules/profile.hpp"
#include "plan/schedules/split.hpp"
#include "plan/schedules/sweep_strip.hpp"
#include "plan/schedules/sweep_tile.hpp"

namespace fusemat::plan {

/// Several turns of a stencil in one kernel, with their walls, probes and totals. A block takes a strip of the grid and
/// computes each stage once. A reader gets earlier rows from a delay line, and other points from neighbouring threads.
struct SweepSchedule {
  static constexpr std::string_view name = "sweep";

  Dims shape;                            ///< of one of the values that it computes
  std::shared_ptr<const Strip> strip{};  ///< once the outputs are known

  friend bool operator==(const SweepSchedule& a, const SweepSchedule& b) {
    return are_alike(grid_of(a.shape), grid_of(b.shape));
  }
  [[nodiscard]] bool admits(const Value& value) const { return value.shape == shape && value.op != Op::View; }
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  static Split split(const Profile& profile, const jit::Target& target);

  /// Its time is infinite if it would spill registers or be slow to compile.
  [[nodiscard]] Estimate estimate(const Graph& graph, const Loads& loads, const jit::Target& target) const;
};

}  // namespace fusemat::plan
