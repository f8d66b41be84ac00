#pragma once

#include "jit/kernel.hpp"

namespace costs {

/// About how many milliseconds NVRTC or g++ would take over `kernel`, told from its size.
double compile_time(const fusemat::jit::Kernel& kernel);

}  // namespace costs
