#pragma once

// Whether a partition is safe. This looks only at what each kernel will load, and not at why, so no choice that is made
// for speed can bring in a race.

#include "plan/partition/partition.hpp"

namespace fusemat::plan {

/// The operands of in-place writes that have to be stored first, since they read what has been overwritten by then: by
/// another thread of their own kernel, or by an earlier write of their level.
std::vector<ValueId> find_hazards(const Graph& graph, const Partition& partition);

}  // namespace fusemat::plan
