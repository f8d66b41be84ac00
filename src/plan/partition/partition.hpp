#pragma once

// Decides which values are stored, and by which kernel.

#include <string_view>

#include "plan/schedules/schedule.hpp"

namespace fusemat::plan {

/// Why a value is stored.
enum class Reason : std::uint8_t {
  NotStored,
  Wanted,
  Kept,
  Unfused,
  Routine,
  RoutineOperand,
  InPlace,
  Overwritten,
  Overlap,
  Incomplete,
  Board,
  AcrossRows,
  Looped,
  Matrices,
  Broadcast,
  Reindexed,
  Stencil,
  Tiled,
  Realigned,
  NeededLater,
  TooLarge,
};

std::string_view to_string(Reason reason);

/// The values that one kernel, or one call to a library, stores.
struct Group {
  int level = 0;
  Schedule schedule;
  std::vector<ValueId> outputs;
};

struct Partition {
  std::vector<int> levels;
  std::vector<Reason> reasons;
  std::vector<Group> groups;          ///< in an order in which they can run
  std::vector<ValueId> sweep_ends{};  ///< where one ends for want of stages

  /// Whether `group` finds a value in memory, rather than computing it.
  [[nodiscard]] bool loads(const Group& group, ValueId id) const {
    return levels[id] < 0 || (reasons[id] != Reason::NotStored && levels[id] < group.level);
  }
};

/// A kernel is a level and a schedule. Kernels of one level never depend on each other, so no cycle can form.
/// `capacity` is the weight of the values that a level holds; at 1, each operation has a kernel of its own.
Partition partition(const Graph& graph, const jit::Target& target, int capacity);

/// Likewise, but its sweeps are still to be laid out.
Partition outline_partition(const Graph& graph, const jit::Target& target, int capacity);
/// Says whether it could.
bool lay_out_sweep(const Graph& graph, const Partition& parts, Group& group, std::shared_ptr<const StencilUses> uses,
                   const jit::Target& target);

}  // namespace fusemat::plan
