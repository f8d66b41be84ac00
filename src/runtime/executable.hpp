#pragma once

#include <atomic>

#include "plan/plan.hpp"
#include "runtime/kernel_cache.hpp"

namespace fusemat::runtime {

using detail::Origin;

/// A plan with its kernels loaded and its arguments packed, but for those that change from run to run.
struct Executable {
  struct Patch {
    enum class Source : std::uint8_t { Slot, Scratch, Word, Flag, Counters };
    Source source;
    std::uint8_t bytes;
    std::size_t offset;  ///< in `arguments`
    std::size_t index;   ///< of the slot, byte of scratch memory, word or checked value
  };
  struct Call {
    std::shared_ptr<const LoadedKernel> kernel;  ///< null for a matrix product
    std::size_t offset = 0, bytes = 0;           ///< of its arguments
  };

  explicit Executable(plan::Key key);

  devices::Backend& device;
  plan::Plan plan;
  std::shared_ptr<const Origin> origin;  ///< without names
  std::vector<Call> calls;               ///< one for each step
  std::vector<std::byte> arguments;
  std::vector<Patch> patches;
  std::vector<plan::ValueId> involved;  ///< the values that are read from memory or stored
  bool checks_indices = false;

  mutable std::atomic<int> runs{0};
  mutable std::atomic_flag replaying;
  mutable std::unique_ptr<devices::Replay> replay;  ///< belongs to whoever set `replaying`
};

/// The plans that ran most recently. These need `graph_mutex`; `remember` returns what it evicts.
std::shared_ptr<const Executable> find_executable(plan::Key key);
[[nodiscard]] std::vector<std::shared_ptr<const Executable>> remember(std::shared_ptr<const Executable> executable);

}  // namespace fusemat::runtime
