#pragma once

#include "runtime/backend.hpp"

namespace fusemat::runtime::cuda {

/// On the device's primary context, which the CUDA runtime and so other libraries use too.
Backend* start_backend(Device device);

}  // namespace fusemat::runtime::cuda
