// `explain`, `graphviz`, `source` and `ptx`. Each plans again from the keys of the evaluations that it shows.

#include "fusemat/detail/inspect.hpp"

#include "compile/nvrtc.hpp"
#include "inspect/describe.hpp"
#include "jit/emit/emit.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/job.hpp"

namespace fusemat::detail {
namespace {

using Evaluations = std::vector<runtime::Evaluation>;

plan::Plan plan_again(plan::Key key, Listing listing) {
  const Device device = plan::device_of(key);
  const bool for_gpu = listing == Listing::Source || listing == Listing::Ptx;
  jit::Target target = for_gpu && !device.is_cuda() ? jit::reference_gpu : devices::backend(device).target();
  if (listing == Listing::Ptx && !jit::nvrtc_is_at_least(1201)) target.argument_bytes = jit::small_argument_bytes;
  return plan::make_plan(key, target);
}

/// The users' names for the parameters and values of `call`.
jit::Labels labels_for(const plan::KernelCall& call, const std::map<plan::ValueId, std::string>& names) {
  const auto label = [&](plan::ValueId id) { return names.contains(id) ? names.at(id) : std::string(); };
  jit::Labels labels;
  for (const plan::Binding& binding : call.bindings) {
    const bool is_array = binding.parameter.is_array();
    labels.parameters.push_back(is_array ? label(static_cast<plan::ValueId>(binding.source)) : std::string());
  }
  for (const plan::ValueId origin : call.origins) labels.instructions.push_back(label(origin));
  return labels;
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

std::string describe_all(Listing listing, const Evaluations& evaluations) {
  std::map<std::vector<std::int64_t>, plan::Plan> by_key;
  std::vector<plan::NamedPlan> plans;
  plans.reserve(evaluations.size());
  for (const runtime::Evaluation& evaluation : evaluations) {
    const auto [known, is_new] = by_key.try_emplace(*evaluation.origin->key);
    if (is_new) known->second = plan_again(known->first, listing);
    plans.push_back({known->second, evaluation});
    for (const auto& [position, name] : evaluation.origin->names) {
      const plan::ValueId id = known->second.graph.of_node[position];
      if (id != plan::no_value) plans.back().names.emplace(id, *name);
    }
  }
  if (listing == Listing::Explanation) return explain(plans);
  if (listing == Listing::Graphviz) return graphviz(plans);
  return source_of(plans, listing == Listing::Ptx);
}

}  // namespace

std::string describe(Listing listing, std::span<const Ref> roots) {
  Evaluations evaluations;
  for (const std::vector<Ref>& group : runtime::by_device(roots)) {
    runtime::with_tape({group}, [&](const plan::Tape& tape) {
      for (const Ref& root : group) {
        const auto origin = as_node(root).is_stored() ? as_node(root).storage().origin : nullptr;
        if (origin && std::ranges::count(evaluations, origin, &runtime::Evaluation::origin) == 0)
          evaluations.push_back({origin});
      }
      if (tape.size() == 0) return;
      auto key = std::make_shared<const std::vector<std::int64_t>>(tape.key().begin(), tape.key().end());
      evaluations.push_back({std::make_shared<const Origin>(Origin{std::move(key), runtime::names_on(tape)}),
                             std::vector(tape.words().begin(), tape.words().end())});
    });
  }
  return describe_all(listing, evaluations);
}

std::string describe(Listing listing, const std::function<std::vector<Ref>()>& work) {
  struct Log {
    Evaluations evaluations;
    Evaluations* outer = std::exchange(runtime::evaluation_log, &evaluations);
    ~Log() { runtime::evaluation_log = outer; }
  } log;
  std::vector<Ref> results = work();
  for (Ref& result : results) result = detach(std::move(result));
  evaluate(results);
  return describe_all(listing, log.evaluations);
}

}  // namespace fusemat::detail
