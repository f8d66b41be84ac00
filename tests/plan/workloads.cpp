// The benchmark's workloads, as an H100 would run them.

#include <doctest/doctest.h>

#include "support/workload_plans.hpp"

TEST_CASE("the 27 workloads take their kernel counts, at round and at odd sizes" * doctest::test_suite("host")) {
  for (const bool odd : {false, true}) {
    const std::vector<WorkloadPlan> plans = workload_plans(fusemat::jit::reference_gpu, odd);
    CHECK(plans.size() == 27);
    for (const WorkloadPlan& workload : plans) {
      INFO(workload.name, ", odd: ", odd);
      CHECK(std::ssize(workload.plan.tasks) >= workload.fewest_kernels);
      CHECK(std::ssize(workload.plan.tasks) <= workload.most_kernels);
    }
  }
}

TEST_CASE("a workload of one kernel needs no temporary the size of a broadcast" * doctest::test_suite("host")) {
  for (const WorkloadPlan& workload : workload_plans(fusemat::jit::reference_gpu, false)) {
    INFO(workload.name);
    if (workload.most_kernels == 1) CHECK(workload.plan.scratch_bytes <= 2 << 20);
  }
}
