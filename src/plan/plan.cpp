#include "plan/plan.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "fusemat/error.hpp"
#include "graph/window.hpp"
#include "jit/emit/emit.hpp"
#include "plan/lower/lower.hpp"
#include "plan/passes/passes.hpp"

namespace fusemat::plan {
namespace {

using Role = jit::Parameter::Role;

Task kernel_task(const Graph& graph, const Builder& lowered, const jit::Target& target, std::int64_t index_limit) {
  Task task{specialise(lowered, target, index_limit), {}, {}};
  const std::vector<bool> live = live_instructions(lowered.kernel);
  std::map<ValueId, std::int64_t> read;
  for (Id id = 0; id < lowered.kernel.size(); ++id) {
    const Instruction& access = lowered.kernel[id];
    if (!live[id] || !access.is_access()) continue;
    std::int64_t bytes = size_of(access.type);
    for (int axis = 0; axis < lowered.kernel.axis_count(); ++axis) {
      if ((access.varies & jit::axis_bits(axis)) != 0) bytes *= lowered.extent(axis);
    }
    const auto value = static_cast<ValueId>(lowered.bindings[access.parameter].source);
    if (access.code == Code::Load) {
      read[value] = std::min(read[value] + bytes, graph[value].bytes());
    } else {
      task.writes.push_back(value);
      task.bytes_written += std::min(bytes, graph[value].bytes());
    }
  }
  for (const auto& [value, bytes] : read) {
    task.reads.push_back(value);
    task.bytes_read += bytes;
  }
  return task;
}

Task routine_task(const Graph& graph, const std::vector<ValueId>& outputs) {
  const Value& value = graph[outputs.front()];
  RoutineCall call{outputs.front(), {}, std::vector<ValueId>(value.use.routine->results, no_value)};
  Task task{{}, {}, outputs};
  for (int k = 0; k < std::ssize(value.operands); ++k) {
    const ValueId source = call.operands.emplace_back(strided_operand(graph, value, k)).source;
    if (source == no_value) continue;
    task.reads.push_back(source);
    task.bytes_read += graph.operand(value, k).bytes();
  }
  for (const ValueId result : outputs) {
    call.results[graph[result].result] = result;
    task.bytes_written += graph[result].bytes();
  }
  task.call = std::move(call);
  return task;
}

/// Fills in the tasks of `parts`, up to the first kernel that takes too many bytes of arguments. Returns those, or 0.
std::size_t try_tasks(Plan& plan, const Partition& parts, const jit::Target& target, std::int64_t index_limit) {
  plan.reasons = parts.reasons;
  plan.tasks.clear();
  for (const Group& group : parts.groups) {
    if (plan.graph[group.outputs.front()].op == Op::Routine) {
      plan.tasks.push_back(routine_task(plan.graph, group.outputs));
      continue;
    }
    plan.tasks.push_back(kernel_task(plan.graph, lower(plan.graph, parts, group), target, index_limit));
    const std::size_t bytes = jit::argument_layout(std::get<KernelCall>(plan.tasks.back().call).kernel).bytes;
    if (std::cmp_greater(bytes, target.argument_bytes)) return bytes;
  }
  return 0;
}

/// A kernel's arguments are known only once it is lowered, since each position at which a value is read has strides
/// and offsets of its own. So levels shrink until every kernel fits, at worst to one operation each.
void choose_tasks(Plan& plan, const jit::Target& target, std::int64_t index_limit) {
  std::size_t too_many = 0;
  for (int capacity = 3 * detail::Window::weight_budget / 2; capacity > 0; capacity /= 2) {
    too_many = try_tasks(plan, partition(plan.graph, target, capacity), target, index_limit);
    if (too_many == 0) return;
  }
  throw ValueError(fmt::format("{} alone needs {} bytes of arguments, and a kernel on this device can have at most {}",
                               plan.name_of(plan.tasks.back()), too_many, target.argument_bytes));
}

/// The array that `task` writes part of, if it runs in place.
ValueId base_of(const Graph& graph, const Task& task) {
  const Value& written = graph[task.writes.front()];
  return written.in_place && !task.copies ? written.operands[0] : no_value;
}

/// After a failed launch, nodes take over the stored values that are still needed, and the rest is computed again from
/// those. A value that a pass made has no node, so what it is made from is needed for as long as it is.
void keep_for_recovery(Plan& plan) {
  const Graph& graph = plan.graph;
  std::vector<int> needed_until(graph.size(), -1);
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    if (graph[id].op == Op::Data || (graph[id].recorded && plan.written_by[id] >= 0)) {
      plan.last_read[id] = std::max(plan.last_read[id], needed_until[id]);
      continue;
    }
    const int until = std::max(needed_until[id], plan.last_read[id]);
    for (const ValueId operand : graph[id].operands) needed_until[operand] = std::max(needed_until[operand], until);
  }
}

void find_lifetimes(Plan& plan) {
  plan.last_read.assign(plan.graph.size(), -1);
  plan.written_by.assign(plan.graph.size(), -1);
  for (int at = 0; at < std::ssize(plan.tasks); ++at) {
    for (const ValueId value : plan.tasks[at].reads) plan.last_read[value] = at;
    for (const ValueId value : plan.tasks[at].writes) plan.written_by[value] = at;
    if (const ValueId base = base_of(plan.graph, plan.tasks[at]); base != no_value) plan.last_read[base] = at;
  }
  keep_for_recovery(plan);
}

/// An in-place write whose base is still needed gets a copy to write to.
void insert_copies(Plan& plan, const jit::Target& target, std::int64_t index_limit) {
  const Graph& graph = plan.graph;
  std::vector<Task> tasks;
  for (int at = 0; at < std::ssize(plan.tasks); ++at) {
    const ValueId written = plan.tasks[at].writes.front();
    const ValueId base = base_of(graph, plan.tasks[at]);
    if (base != no_value && !graph[written].through) {
      const bool dies = graph[base].is_expendable();
      const bool reads_base = std::ranges::count(graph[written].operands, base) > 1;  // as indices or values
      if (!dies || reads_base || plan.last_read[base] != at) {
        tasks.push_back(kernel_task(graph, lower_copy(graph, base, written), target, index_limit));
        tasks.back().copies = true;
      }
    }
    tasks.push_back(std::move(plan.tasks[at]));
  }
  plan.tasks = std::move(tasks);
}

bool is_many_short_tasks(const Plan& plan) {
  constexpr std::int64_t short_launch_bytes = 32 << 20;  // about 10 us of an H100's memory
  return plan.tasks.size() >= 8 && plan.bytes_moved() < short_launch_bytes * std::ssize(plan.tasks);
}

}  // namespace

std::int64_t Plan::bytes_moved() const {
  return std::accumulate(tasks.begin(), tasks.end(), std::int64_t{0},
                         [](std::int64_t sum, const Task& task) { return sum + task.bytes_read + task.bytes_written; });
}

std::string Plan::name_of(const Task& task) const {
  if (const auto* call = std::get_if<KernelCall>(&task.call)) return jit::name_of(call->kernel);
  return std::string(graph[std::get<RoutineCall>(task.call).value].use.routine->name);
}

Plan make_plan(Key key, const jit::Target& target) {
  Decoded decoded = decode(key);
  Plan plan;
  plan.device = device_of(key);
  plan.graph = std::move(decoded.graph);
  for (const auto pass : passes) plan.graph = pass(std::move(plan.graph), target);

  choose_tasks(plan, target, decoded.narrow_index_limit);
  find_lifetimes(plan);
  insert_copies(plan, target, decoded.narrow_index_limit);
  find_lifetimes(plan);
  plan.replayable = target.is_gpu() && is_many_short_tasks(plan);
  assign_slots(plan);
  return plan;
}

}  // namespace fusemat::plan
