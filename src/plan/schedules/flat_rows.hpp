#pragma once

// Rows that are short or oddly long, such as colours and coordinates, leave a GPU's stores narrow and scattered.
// As one axis they are wide and aligned, and the cache gathers whatever the loads then take from here and there.

#include "plan/schedules/gpu_split.hpp"

namespace fusemat::plan {

/// Makes one axis of the last outer axes of a map that stores them densely, if that pays.
Builder flatten_rows(Builder builder);

/// For an axis that `flatten_rows` has given a period.
void split_flat_rows(GpuSplit& gpu);

}  // namespace fusemat::plan
