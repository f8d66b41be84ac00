#pragma once

#include "harness/runner.hpp"

namespace bench {

/// Stores the inputs of `workload` on the current device and binds its formula to them.
Program fusemat_program(const Workload& workload);

}  // namespace bench
