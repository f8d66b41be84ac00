#pragma once

#include "plan/schedules/gpu_split.hpp"

namespace fusemat::plan {

/// For a scatter that folds, which is the last instruction of its kernel.
void split_scatter(GpuSplit& gpu);

}  // namespace fusemat::plan
