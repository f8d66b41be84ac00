#pragma once

#include "devices/backend.hpp"

namespace fusemat::devices::cpu {

Backend* start_backend();

}  // namespace fusemat::devices::cpu
