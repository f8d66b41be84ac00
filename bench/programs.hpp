#pragma once

#include "harness/runner.hpp"

namespace bench {

/// Stores the inputs of `workload` on the current device and binds its formula to them.
Program fusemat_program(const Workload& workload);

/// What `explain`, `source` or `ptx`, whichever `listing` names, says of one call.
std::string describe(std::string_view listing, const Program& program);

}  // namespace bench
