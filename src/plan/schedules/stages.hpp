#pragma once

// A sweep runs several stencil steps in one pass. A warp walks down a strip of the array, and computes each value that
// is read at several offsets once: a reader gets earlier rows from a delay line, and other columns from neighbouring
// lanes.

#include <map>

#include "plan/edges.hpp"
#include "plan/partition/partition.hpp"

namespace fusemat::plan {

struct Stages {
  /// Where each stage is computed, relative to the element that the kernel stores in the same turn.
  std::map<ValueId, Offset> offsets;
  /// How much more than it stores a strip must compute: rows above it, and columns on either side.
  int above = 0, left = 0, right = 0;
};

Stages find_stages(const Graph& graph, const Partition& partition, const Group& group);

}  // namespace fusemat::plan
