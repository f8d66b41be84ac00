#pragma once

// Turns a group of values into instructions over plain axes.

#include "plan/lower/builder.hpp"
#include "plan/partition/partition.hpp"

namespace fusemat::plan {

Builder lower(const Graph& graph, const Partition& partition, const Group& group);

/// A kernel that copies the stored `source` to the memory of `destination`.
Builder lower_copy(const Graph& graph, ValueId source, ValueId destination);

}  // namespace fusemat::plan
