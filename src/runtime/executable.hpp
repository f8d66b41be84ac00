#pragma once

#include "plan/plan.hpp"
#include "runtime/kernel_cache.hpp"
#include "runtime/replays.hpp"

namespace fusemat::runtime {

using detail::Origin;

/// A plan with its kernels loaded, its routines prepared and its arguments packed, but for those that change from run
/// to run.
struct Executable {
  struct Patch {
    enum class Source : std::uint8_t {
      Slot,     ///< the address of slot `index`, plus `distance`
      Start,    ///< moves the address that is there on by word `index` times `distance`
      Scratch,  ///< the address of byte `index` of the temporaries
      Workspace,
      Word,
      Flag,      ///< that of the value `index`
      Counters,  ///< the address of counter `index`
    };
    Source source;
    std::uint8_t bytes;
    std::size_t offset;  ///< in `arguments`
    std::size_t index;
    std::int64_t distance = 0;  ///< in bytes
  };
  struct Call {
    devices::Launch launch;             ///< without arguments
    std::size_t offset = 0, bytes = 0;  ///< of those
    std::shared_ptr<const void> owner;  ///< of what it launches
  };

  /// If it ends with a loop of so many `turns`, the plan has to compare well with that of the first on its own.
  explicit Executable(plan::Key key, plan::Key first_turn = {}, int turns = 0);

  devices::Backend& device;
  plan::Plan plan;
  std::shared_ptr<const Origin> origin;  ///< without names
  std::vector<Call> calls;               ///< one for each task
  std::vector<std::byte> arguments;
  std::vector<Patch> patches;
  std::size_t workspace_bytes = 0;  ///< enough for any one routine
  std::vector<int> involved;        ///< the positions on the tape of the values that are read from memory or stored
  bool checks_indices = false;
  bool must_be_cut = false;          ///< in which case nothing is loaded, and it cannot run
  std::unique_ptr<Replays> replays;  ///< if the plan is replayable
};

/// The plans that ran most recently. These need `graph_mutex`; `remember` returns what it evicts.
std::shared_ptr<const Executable> find_executable(plan::Key key);
[[nodiscard]] std::vector<std::shared_ptr<const Executable>> remember(std::shared_ptr<const Executable> executable);

}  // namespace fusemat::runtime
