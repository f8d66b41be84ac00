// `explain`, `graphviz`, `source` and `ptx`. Each plans again from the keys of the evaluations that it shows.

#include "fusemat/detail/inspect.hpp"

#include "compile/nvrtc.hpp"
#include "inspect/describe.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/job.hpp"

namespace fusemat::detail {
namespace {

using Origins = std::vector<std::shared_ptr<const Origin>>;

plan::NamedPlan plan_again(const Origin& origin, Listing listing) {
  const Device device = plan::device_of(*origin.key);
  const bool for_gpu = listing == Listing::Source || listing == Listing::Ptx;
  jit::Target target = for_gpu && !device.is_cuda() ? jit::reference_gpu : devices::backend(device).target();
  if (listing == Listing::Ptx && !jit::nvrtc_is_at_least(1201)) target.argument_bytes = jit::small_argument_bytes;
  plan::NamedPlan named{plan::make_plan(*origin.key, target), {}};
  for (const auto& [position, name] : origin.names) named.names.emplace(named.plan.graph.of_node[position], *name);
  return named;
}

std::string source_of(std::span<const plan::NamedPlan> plans, bool as_ptx) {
  std::vector<jit::LabelledKernel> kernels;
  int routines = 0;
  for (const plan::NamedPlan& named : plans) {
    for (const plan::Task& task : named.plan.tasks) {
      const auto* call = std::get_if<plan::KernelCall>(&task.call);
      routines += call == nullptr ? 1 : 0;
      const auto is_same = [&](const jit::LabelledKernel& listed) { return *listed.kernel == call->kernel; };
      if (call != nullptr && std::ranges::none_of(kernels, is_same))
        kernels.push_back({&call->kernel, labels_for(*call, named.names)});
    }
  }
  const std::string note = routines > 0 ? "// Calls to libraries, such as cuBLASLt, have no source here.\n" : "";
  if (kernels.empty()) return note + "// No kernel is generated.\n";
  const jit::Source source = jit::emit_listing(kernels);
  if (!as_ptx) return note + source.text;
  const Device device = plans.front().plan.device;
  const jit::Target& target = device.is_cuda() ? devices::backend(device).target() : jit::reference_gpu;
  return jit::compile_to_ptx(source, target.architecture);
}

std::string describe_origins(Listing listing, const Origins& origins) {
  std::vector<plan::NamedPlan> plans;
  plans.reserve(origins.size());
  for (const auto& origin : origins) plans.push_back(plan_again(*origin, listing));
  if (listing == Listing::Explanation) return explain(plans);
  if (listing == Listing::Graphviz) return graphviz(plans);
  return source_of(plans, listing == Listing::Ptx);
}

}  // namespace

std::string describe(Listing listing, std::span<const Ref> roots) {
  Origins origins;
  for (const std::vector<Ref>& group : runtime::by_device(roots)) {
    runtime::with_tape({group}, [&](const plan::Tape& tape) {
      for (const Ref& root : group) {
        const auto origin = as_node(root).is_stored() ? as_node(root).storage().origin : nullptr;
        if (origin && std::ranges::find(origins, origin) == origins.end()) origins.push_back(origin);
      }
      if (tape.size() == 0) return;
      auto key = std::make_shared<const std::vector<std::int64_t>>(tape.key().begin(), tape.key().end());
      origins.push_back(std::make_shared<const Origin>(Origin{std::move(key), runtime::names_on(tape)}));
    });
  }
  return describe_origins(listing, origins);
}

std::string describe(Listing listing, const std::function<std::vector<Ref>()>& work) {
  struct Log {
    Origins origins;
    Origins* outer = std::exchange(runtime::evaluation_log, &origins);
    ~Log() { runtime::evaluation_log = outer; }
  } log;
  std::vector<Ref> results = work();
  for (Ref& result : results) result = detach(std::move(result));
  evaluate(results);
  return describe_origins(listing, log.origins);
}

}  // namespace fusemat::detail
