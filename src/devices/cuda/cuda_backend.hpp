#pragma once

#include "devices/backend.hpp"

namespace fusemat::devices::cuda {

/// On the device's primary context, which the CUDA runtime and so other libraries use too.
Backend* start_backend(Device device);

}  // namespace fusemat::devices::cuda
