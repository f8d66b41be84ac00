#pragma once

#include <array>

#include "plan/schedules/split.hpp"

namespace fusemat::plan {

/// A finished kernel, and what this plan launches it with.
struct KernelCall {
  jit::Kernel kernel;
  std::vector<Binding> bindings;  ///< of each parameter
  std::vector<ValueId> origins;   ///< of each instruction, for naming it
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  std::uint32_t threads = 1;  ///< as `Launch::threads`
  /// Pairs of an output and an input that the kernel reads only where the same thread then writes.
  std::vector<std::pair<ValueId, ValueId>> may_overwrite;
};

/// Merges axes, splits them for `target`, and moves the sizes out of the kernel into its parameters.
KernelCall specialise(const Builder& lowered, Split (*choose_split)(const Profile&, const jit::Target&),
                      const jit::Target& target, std::int64_t narrow_index_limit);

}  // namespace fusemat::plan
