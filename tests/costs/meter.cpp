#include "meter.hpp"

#include <set>

#include "dry_device.hpp"
#include "plan/compile_time.hpp"
#include "runtime/evaluate.hpp"

namespace costs {
namespace {

using namespace fusemat;

/// Planning is most of a test's time, so it takes the plan from the cache if that still has it.
std::shared_ptr<const runtime::Executable> executable_for(plan::Key key) {
  {
    const std::lock_guard lock(detail::graph_mutex);
    if (auto executable = runtime::find_executable(key)) return executable;
  }
  return std::make_shared<const runtime::Executable>(key);
}

}  // namespace

Meter::Meter() { DryDevice::instance().peak_bytes = DryDevice::instance().bytes_in_use; }

void Meter::watch(const std::function<void()>& work) {
  std::vector<runtime::Evaluation> evaluations;
  runtime::evaluation_log = &evaluations;
  const std::shared_ptr<void> at_the_end(nullptr, [](void* /*none*/) { runtime::evaluation_log = nullptr; });
  work();
  for (const runtime::Evaluation& evaluation : evaluations) ++runs_[*evaluation.origin->key];
}

Costs Meter::costs() const {
  Costs costs{.peak_bytes = DryDevice::instance().peak_bytes, .plans = plans()};
  std::set<jit::Kernel> kernels;
  for (const auto& [key, count] : runs_) {
    const std::shared_ptr executable = executable_for(key);
    costs.bytes_moved += count * executable->plan.bytes_moved();
    costs.launches += count * std::ssize(executable->plan.tasks);
    for (const plan::Task& task : executable->plan.tasks) {
      if (const auto* call = std::get_if<plan::KernelCall>(&task.call)) kernels.insert(call->kernel);
    }
  }
  costs.kernels = std::ssize(kernels);
  for (const jit::Kernel& kernel : kernels) {
    const double time = plan::compile_time(kernel);
    costs.longest_compile = std::max(costs.longest_compile, time);
    costs.all_compiles += time;
  }
  return costs;
}

}  // namespace costs
