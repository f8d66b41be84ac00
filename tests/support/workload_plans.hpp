#pragma once

// The plans of the benchmark's workloads at full size, for any card. Their inputs have no memory, and nothing runs.

#include <string>
#include <vector>

#include "plan/plan.hpp"

struct WorkloadPlan {
  std::string name;
  int fewest_kernels, most_kernels;
  fusemat::plan::Plan plan;
};

/// With `odd`, every extent above 64 is one less.
std::vector<WorkloadPlan> workload_plans(const fusemat::jit::Target& target, bool odd);
