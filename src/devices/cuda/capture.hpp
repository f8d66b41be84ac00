#pragma once

#include "devices/backend.hpp"
#include "devices/cuda/driver.hpp"

namespace fusemat::devices::cuda {

using Graph = Owned<CUgraph, &Driver::cuGraphDestroy>;

/// The work of a call to a library as a graph, without running it. Null if it cannot be had safely. Needs a current
/// context.
Graph capture(const Launch& launch);

}  // namespace fusemat::devices::cuda
