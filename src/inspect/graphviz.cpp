#include <fmt/format.h>

#include "inspect/describe.hpp"
#include "inspect/launches.hpp"
#include "jit/emit/names.hpp"
#include "jit/emit/text.hpp"

namespace fusemat::plan {
namespace {

std::string label_of(const NamedPlan& named, ValueId id) {
  const Value& value = named.plan.graph[id];
  std::string title(value.op == Op::Reduce ? jit::name_of(value.along.fold) : row(value.op).name);
  if (value.function != nullptr) title = jit::identifier_from(value.function->name);
  if (value.use.routine != nullptr) title = value.use.routine->name;
  if (named.names.contains(id)) title = fmt::format("{} = {}", jit::identifier_from(named.names.at(id)), title);
  return fmt::format("{}\\n{}", title, type_and_shape(value));
}

/// The first task that computes each value; -1 for stored data.
std::vector<int> tasks_of(const Plan& plan) {
  std::vector<int> tasks(plan.graph.size(), -1);
  for (ValueId id = plan.graph.size() - 1; id >= 0; --id) {
    const Value& value = plan.graph[id];
    if (value.op == Op::Data) continue;
    if (plan.slot_of[id] >= 0) tasks[id] = plan.written_by[id];
    for (const ValueId user : value.users) {
      if (plan.slot_of[id] < 0 && (tasks[id] < 0 || tasks[user] < tasks[id])) tasks[id] = tasks[user];
    }
  }
  return tasks;
}

}  // namespace

std::string graphviz(std::span<const NamedPlan> plans) {
  std::string text = "digraph fusemat {\n  node [shape=box, style=rounded];\n";
  int kernel = 0;
  for (std::size_t number = 0; number < plans.size(); ++number) {
    const Plan& plan = plans[number].plan;
    const std::vector<int> tasks = tasks_of(plan);
    std::map<int, std::string> nodes;
    std::string edges;
    for (ValueId id = 0; id < plan.graph.size(); ++id) {
      nodes[tasks[id]] += fmt::format("    v{}_{} [label=\"{}\"{}];\n", number, id, label_of(plans[number], id),
                                      plan.slot_of[id] >= 0 ? ", style=filled" : "");
      for (const ValueId operand : plan.graph[id].operands)
        edges += fmt::format("  v{0}_{1} -> v{0}_{2};\n", number, operand, id);
    }
    text += nodes[-1];
    for (int task = 0; task < std::ssize(plan.tasks); ++task) {
      text += fmt::format("  subgraph cluster_{0} {{\n    label=\"kernel {0}\";\n{1}  }}\n", ++kernel, nodes[task]);
    }
    text += edges;
  }
  return text + "}\n";
}

}  // namespace fusemat::plan
