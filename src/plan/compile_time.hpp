#pragma once

#include "jit/kernel.hpp"

namespace fusemat::plan {

/// About how many milliseconds NVRTC or g++ would take over `kernel`, told from its size.
double compile_time(const jit::Kernel& kernel);

}  // namespace fusemat::plan
