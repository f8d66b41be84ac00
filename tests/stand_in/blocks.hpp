#pragma once

#include "kernel_abi.h"

namespace stand_in {

/// Runs every thread of a launch to its end.
void run_grid(const Kernel& kernel, Triple grid, unsigned block_threads, unsigned shared_bytes, const char* arguments);

}  // namespace stand_in
