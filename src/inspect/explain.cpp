#include <fmt/format.h>

#include "inspect/describe.hpp"
#include "jit/emit/text.hpp"

namespace fusemat::plan {
namespace {

using Names = std::map<ValueId, std::string>;

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// A name for everything in memory, so that a value can be followed from one kernel to the next.
Names names_in_memory(const NamedPlan& named) {
  Names names = named.names;
  std::map<std::string_view, int> counts;
  for (ValueId id = 0; id < named.plan.graph.size(); ++id) {
    if (named.plan.slot_of[id] < 0 || names.contains(id)) continue;
    const Value& value = named.plan.graph[id];
    const std::string_view stem = value.op == Op::Data ? "in" : (value.output ? "out" : "temp");
    names[id] = fmt::format("{}{}", stem, counts[stem]++);
  }
  return names;
}

std::string heading_of(const Plan& plan, const Task& task) {
  const auto* call = std::get_if<KernelCall>(&task.call);
  if (call == nullptr) return plan.name_of(task) + ", in a library";
  const std::string blocks = counted(std::int64_t{call->grid[0]} * call->grid[1] * call->grid[2], "block");
  const bool on_gpu = call->kernel.dialect == jit::Dialect::Cuda;
  return fmt::format("{}, {}{}", name_of(call->kernel), blocks,
                     on_gpu ? " of " + counted(call->threads, "thread") : "");
}

std::string explain_task(const Plan& plan, const Task& task, const Names& names) {
  const auto describe = [&](ValueId id) {
    return fmt::format("{}: {} {}", jit::identifier_from(names.at(id)), row(plan.graph[id].type).name,
                       to_string(plan.graph[id].shape));
  };
  std::string text = heading_of(plan, task) + '\n';
  if (const auto* call = std::get_if<KernelCall>(&task.call)) {
    for (const std::string& line : formula_of(call->kernel, labels_for(*call, names)))
      text += fmt::format("    {}\n", line);
  }
  constexpr std::size_t most_listed = 8;
  for (const ValueId id : std::span(task.reads).first(std::min(task.reads.size(), most_listed))) {
    text += fmt::format("  reads  {}\n", describe(id));
  }
  if (task.reads.size() > most_listed) text += fmt::format("  reads  {} more\n", task.reads.size() - most_listed);
  for (const ValueId id : task.writes) {
    text +=
        fmt::format("  stores {} ({})\n", describe(id),
                    task.copies ? "a copy to write to, as the original is still in use" : to_string(plan.reasons[id]));
  }
  return text + fmt::format("  moves  {}\n", format_bytes(static_cast<double>(task.bytes_read + task.bytes_written)));
}

}  // namespace

std::string format_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  int unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit < 4; bytes /= 1024) ++unit;
  return fmt::format("{:.1f} {}iB", bytes, "KMGTP"[unit]);
}

jit::Labels labels_for(const KernelCall& call, const Names& names) {
  const auto label = [&](ValueId id) { return names.contains(id) ? names.at(id) : std::string(); };
  jit::Labels labels;
  for (const Binding& binding : call.bindings) {
    const bool is_array = binding.parameter.is_array();
    labels.parameters.push_back(is_array ? label(static_cast<ValueId>(binding.source)) : std::string());
  }
  for (const ValueId origin : call.origins) labels.instructions.push_back(label(origin));
  return labels;
}

std::string explain(std::span<const NamedPlan> plans) {
  if (plans.empty()) return "0 kernels: there is nothing to compute";
  std::string tasks;
  std::int64_t count = 0;
  std::int64_t read = 0;
  std::int64_t written = 0;
  for (const NamedPlan& named : plans) {
    const Names names = names_in_memory(named);
    for (const Task& task : named.plan.tasks) {
      tasks += fmt::format("\nkernel {}: {}", ++count, explain_task(named.plan, task, names));
      read += task.bytes_read;
      written += task.bytes_written;
    }
  }
  tasks.pop_back();
  return fmt::format("{} on {}, reading {} and writing {}\n{}", counted(count, "kernel"),
                     to_string(plans[0].plan.device), format_bytes(static_cast<double>(read)),
                     format_bytes(static_cast<double>(written)), tasks);
}

}  // namespace fusemat::plan
