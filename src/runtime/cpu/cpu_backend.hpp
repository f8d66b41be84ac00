#pragma once

#include "runtime/backend.hpp"

namespace fusemat::runtime::cpu {

Backend* start_backend();

}  // namespace fusemat::runtime::cpu
