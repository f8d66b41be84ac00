#include "plan/plan.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "fusemat/error.hpp"
#include "jit/emit/emit.hpp"
#include "plan/batches.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/products.hpp"

namespace fusemat::plan {
namespace {

/// Fills in what `task` reads and writes.
void count_traffic(Task& task, const Graph& graph, const Builder& lowered) {
  const std::vector<bool> live = live_instructions(lowered.kernel);
  std::map<ValueId, std::int64_t> read;
  for (Id id = 0; id < lowered.kernel.size(); ++id) {
    const Instruction& access = lowered.kernel[id];
    if (live[id] && access.links_blocks()) read[static_cast<ValueId>(lowered.bindings[access.parameter].source)] = 0;
    if (!live[id] || !access.is_access()) continue;
    double moved = size_of(access.type);
    for (int axis = 0; axis < lowered.kernel.axis_count(); ++axis) {
      if ((access.varies & jit::axis_bits(axis)) != 0) moved *= magnitude(lowered.extent(axis));
    }
    const auto value = static_cast<ValueId>(lowered.bindings[access.parameter].source);
    const auto bytes = static_cast<std::int64_t>(std::min(moved, magnitude(graph[value].bytes())));
    if (access.code == Code::Load) {
      read[value] = std::min(read[value] + bytes, graph[value].bytes());
    } else {
      if (std::ranges::count(task.writes, value) == 0) task.writes.push_back(value);  // a sweep stores each channel
      task.bytes_written += bytes;
    }
  }
  for (const auto& [value, bytes] : read) {
    task.reads.push_back(value);
    task.bytes_read += bytes;
  }
}

bool follows_library(const Graph& graph, const Builder& lowered) {
  return std::ranges::any_of(lowered.bindings, [&](const Binding& binding) {
    if (binding.parameter.role != jit::Parameter::Role::Input) return false;
    const Value& input = graph[static_cast<ValueId>(binding.source)];
    return is_product(input) && input.bytes() >= tuning::outlasts_cache;
  });
}

/// Makes the tasks of a plan whose graph has been through the passes.
class Tasks {
 public:
  Tasks(Plan& plan, const jit::Target& target, std::int64_t index_limit)
      : plan_(plan), graph_(plan.graph), target_(target), index_limit_(index_limit) {}

  /// A kernel's arguments are known only once it is lowered, since each position at which a value is read has strides
  /// and offsets of its own. So levels shrink until every kernel fits, at worst to one operation each.
  void choose() {
    std::size_t too_many = 0;
    for (int capacity = tuning::level_capacity; capacity > 0; capacity /= 2) {
      too_many = try_tasks(partition(graph_, target_, capacity));
      if (too_many == 0) return;
    }
    throw ValueError(
        fmt::format("{} alone needs {} bytes of arguments, and a kernel on this device can have at most {}",
                    plan_.name_of(plan_.tasks.back()), too_many, target_.argument_bytes));
  }

  /// What runs in place gets a copy to write to, if its base is still needed.
  void insert_copies() {
    std::vector<Task> tasks;
    for (int at = 0; at < std::ssize(plan_.tasks); ++at) {
      const ValueId written = plan_.tasks[at].writes.front();
      if (graph_[written].in_place && !can_overwrite_base(plan_, at)) {
        tasks.push_back(task_for(CopySchedule{}, {written}, [](ValueId) { return true; }));
        tasks.back().copies = true;
      }
      tasks.push_back(std::move(plan_.tasks[at]));
    }
    plan_.tasks = std::move(tasks);
  }

 private:
  /// Stops at the first kernel that takes too many bytes of arguments. Returns those, or 0.
  std::size_t try_tasks(const Partition& parts) {
    plan_.reasons = parts.reasons;
    plan_.tasks.clear();
    for (const Group& group : parts.groups) {
      const auto loads = [&](ValueId id) { return parts.loads(group, id); };
      plan_.tasks.push_back(
          std::visit([&](const auto& schedule) { return task_for(schedule, group.outputs, loads); }, group.schedule));
      const auto* call = std::get_if<KernelCall>(&plan_.tasks.back().call);
      const std::size_t bytes = call != nullptr ? jit::argument_layout(call->kernel).bytes : 0;
      if (std::cmp_greater(bytes, target_.argument_bytes)) return bytes;
    }
    return 0;
  }

  template <class KernelSchedule>
  Task task_for(const KernelSchedule& schedule, const std::vector<ValueId>& outputs, const Loads& loads) {
    Elements elements(graph_, loads);
    schedule.lower(elements, outputs);
    if (std::is_same_v<KernelSchedule, MapSchedule> && target_.is_gpu() && follows_library(graph_, elements.builder)) {
      for (Axis& axis : elements.builder.kernel.axes) axis.backwards = axis.role == Axis::Role::Outer;
    }
    Task task{specialise(elements.builder, KernelSchedule::split, target_, index_limit_), KernelSchedule::name};
    count_traffic(task, graph_, elements.builder);
    return task;
  }

  Task task_for(const TileSchedule& schedule, const std::vector<ValueId>& outputs, const Loads& loads) {
    Elements elements(graph_, loads);
    schedule.lower(elements, outputs);
    const std::optional<Builder> staged = TileSchedule::staged(elements.builder, target_);
    if (!staged) return std::visit([&](const auto& plain) { return task_for(plain, outputs, loads); }, schedule.around);
    Task task{specialise(*staged, TileSchedule::split, target_, index_limit_), TileSchedule::name};
    count_traffic(task, graph_, elements.builder);
    return task;
  }

  Task task_for(const CallSchedule& schedule, const std::vector<ValueId>& outputs, const Loads& /*loads*/) {
    Task task{schedule.call(graph_, outputs), CallSchedule::name, {}, outputs};
    for (const StridedOperand& operand : std::get<RoutineCall>(task.call).operands) {
      if (operand.source == no_value) continue;
      task.reads.push_back(operand.source);
      task.bytes_read += element_count(operand.layout.shape) * size_of(operand.layout.type);
    }
    for (const ValueId result : outputs) task.bytes_written += graph_[result].bytes();
    return task;
  }

  Plan& plan_;
  const Graph& graph_;
  const jit::Target& target_;
  std::int64_t index_limit_;
};

bool is_many_short_tasks(const Plan& plan) {
  const auto count = std::ssize(plan.tasks);
  return count >= tuning::fewest_replayed_tasks && plan.bytes_moved() < tuning::short_task_bytes * count;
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

  Tasks tasks(plan, target, decoded.narrow_index_limit);
  tasks.choose();
  find_lifetimes(plan);
  tasks.insert_copies();
  launch_together(plan);
  find_lifetimes(plan);
  plan.replayable = target.is_gpu() && is_many_short_tasks(plan);
  assign_slots(plan);
  return plan;
}

}  // namespace fusemat::plan
