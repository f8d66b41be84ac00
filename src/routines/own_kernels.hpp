#pragma once

// For routines that are launches of the prelude's own kernels.

#include <string>

#include "devices/backend.hpp"
#include "routines/routine.hpp"

namespace fusemat::routines {

/// The kernel `entry` in `code`. There are few of these, and they serve every size, so each stays loaded.
const devices::Program* own_kernel(Device device, const std::string& entry, std::string code);

/// From within `Prepared::run`.
void launch_own_kernel(Device device, const devices::Launch& launch, CUstream_st* stream);

/// The `Routine::accepts` of kernels that take no strides.
bool lies_densely(int operand, const Strided& layout);

}  // namespace fusemat::routines
