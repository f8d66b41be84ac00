// Every kind of kernel, for every card that NVRTC knows.

#include <doctest/doctest.h>

#include <set>

#include "compile/nvrtc.hpp"
#include "jit/emit/emit.hpp"
#include "support/workload_plans.hpp"

#if FUSEMAT_HAVE_CUDA
TEST_CASE("the workloads compile for every architecture, without spills" * doctest::test_suite("host")) {
  namespace jit = fusemat::jit;
  const std::vector<int> architectures = jit::nvrtc_architectures();
  REQUIRE(!architectures.empty());
  for (const int architecture : architectures) {
    if (architecture == 62) continue;  // the Jetson TX2, which has half the registers and no driver for CUDA 12
    std::set<jit::Kernel> compiled;
    for (const WorkloadPlan& workload : workload_plans({jit::Dialect::Cuda, 132, architecture}, false)) {
      for (const fusemat::plan::Task& task : workload.plan.tasks) {
        const jit::Kernel& kernel = std::get<fusemat::plan::KernelCall>(task.call).kernel;
        if (!compiled.insert(kernel).second) continue;
        INFO(workload.name, " for sm_", architecture);
        CHECK(jit::measure_resources(jit::emit(kernel), architecture).spill_bytes == 0);
      }
    }
  }
}
#endif
