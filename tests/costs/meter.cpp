#include "meter.hpp"

#include <map>

#include "dry_device.hpp"
#include "jit/emit/emit.hpp"
#include "runtime/evaluate.hpp"

namespace costs {

void Meter::watch(const std::function<void()>& work) {
  struct Watch {
    std::vector<fusemat::runtime::Evaluation>* outer;
    ~Watch() { fusemat::runtime::evaluation_log = outer; }
  } const watch{std::exchange(fusemat::runtime::evaluation_log, &evaluations_)};
  work();
}

Costs Meter::costs() const {
  using namespace fusemat;
  std::map<std::vector<std::int64_t>, int> runs;
  for (const runtime::Evaluation& evaluation : evaluations_) ++runs[*evaluation.origin->key];

  Costs costs{.plans = std::ssize(runs)};
  std::vector<jit::Kernel> kernels;
  for (const auto& [key, count] : runs) {
    const plan::Plan plan = plan::make_plan(key, DryDevice::instance().target());
    costs.bytes_moved += count * plan.bytes_moved();
    costs.launches += count * std::ssize(plan.tasks);
    for (const plan::Task& task : plan.tasks) {
      const auto* call = std::get_if<plan::KernelCall>(&task.call);
      if (call != nullptr && std::ranges::count(kernels, call->kernel) == 0) kernels.push_back(call->kernel);
    }
  }
  costs.kernels = std::ssize(kernels);
  for (const jit::Kernel& kernel : kernels) {
    const jit::Source source = jit::emit(kernel);
    const auto size = static_cast<std::int64_t>(source.text.size() - source.text.rfind(source.entry));
    costs.largest_kernel = std::max(costs.largest_kernel, size);
    costs.all_kernels += size;
  }
  return costs;
}

}  // namespace costs
