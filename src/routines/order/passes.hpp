#pragma once

// These routines are made of the prelude's own kernels, which all take one `fm::Lines`.

#include <string>

#include "fusemat/detail/op.hpp"
#include "routines/routine.hpp"

namespace fusemat::routines {

struct Ordering {
  detail::Fold fold;
  DType type;
  std::int64_t lines, length;
  std::int64_t selected;  ///< from each line
};

struct Pass {
  std::string name;
  std::string body;  ///< with `lines`, and on the CPU `block` and the `first_block` of its thread
  std::int64_t blocks;
  std::int64_t threads;  ///< as for a launch
  std::int64_t blocks_each = 0, number = 0;
};

struct Passes {
  std::vector<Pass> passes;
  std::int64_t workspace_bytes = 0;
};

Passes passes_on_cpu(const Ordering& ordering);
Passes passes_on_gpu(const Ordering& ordering, const jit::Target& target);

}  // namespace fusemat::routines
