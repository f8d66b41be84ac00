#pragma once

#include "support/workload_plans.hpp"

namespace pins {

/// The benchmark's other stencils, and a full-size use of each primitive that the workloads leave out.
std::vector<WorkloadPlan> other_plans(const fusemat::jit::Target& target);

}  // namespace pins
