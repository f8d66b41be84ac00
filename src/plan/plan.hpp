#pragma once

// A plan is everything about an evaluation that does not depend on addresses or scalar values.

#include <variant>

#include "plan/key/tape.hpp"
#include "plan/partition/partition.hpp"
#include "plan/specialise.hpp"

namespace fusemat::plan {

/// One launch.
struct Task {
  std::variant<KernelCall, RoutineCall> call;
  std::string_view schedule;
  std::vector<ValueId> reads{}, writes{};
  bool copies = false;  ///< it only copies the base of an in-place write, which something else still needs
  std::int64_t bytes_read = 0, bytes_written = 0;
  std::vector<std::size_t> partials{};  ///< where each `Partials` parameter lies in the scratch memory

  /// What it reads, and the base that it writes to if it runs in place.
  [[nodiscard]] std::vector<ValueId> needs(const Graph& graph) const;
  /// What it writes, but for the stages of a join that it also carries on.
  [[nodiscard]] std::vector<ValueId> results(const Graph& graph) const;
};

/// A piece of memory, which may hold several values one after another.
struct Slot {
  enum class Place : std::uint8_t {
    Given,    ///< the buffer of stored data
    Own,      ///< allocated, because it ends up holding an output
    Scratch,  ///< at `offset` in one allocation for all temporaries
  };
  Place place = Place::Scratch;
  std::size_t bytes = 0;
  std::size_t offset = 0;
  bool overwritten = false;  ///< of a given buffer
};

struct Plan {
  Device device;
  Graph graph;
  std::vector<Reason> reasons;  ///< of each value
  std::vector<Task> tasks;

  std::vector<Slot> slots;
  std::vector<int> slot_of;     ///< each stored value; otherwise -1
  std::vector<int> written_by;  ///< the task that completes each stored value
  std::vector<int> last_read;   ///< the last task that reads each value, or whose failure needs it; -1 if none
  std::size_t scratch_bytes = 0;
  bool replayable = false;  ///< many tasks, so short that launching them is the cost

  [[nodiscard]] std::int64_t bytes_moved() const;
  /// That of its kernel or routine.
  [[nodiscard]] std::string name_of(const Task& task) const;
};

Plan make_plan(Key key, const jit::Target& target);

/// Fills in `written_by` and `last_read`.
void find_lifetimes(Plan& plan);

/// Whether the memory of the base of task `at`, which runs in place, is free for it to write to.
bool can_overwrite_base(const Plan& plan, int at);

/// Gives each stored value a slot, reusing those whose values are dead.
void assign_slots(Plan& plan);

}  // namespace fusemat::plan
