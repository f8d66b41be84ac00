#include "plan/plan.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "fusemat/error.hpp"
#include "graph/window.hpp"
#include "jit/emit/emit.hpp"

namespace fusemat::plan {
namespace {

using Role = jit::Parameter::Role;

Step kernel_step(const Graph& graph, const Builder& lowered, const jit::Target& target, std::int64_t index_limit) {
  Step step{specialise(lowered, target, index_limit), {}, {}};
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
      step.writes.push_back(value);
      step.bytes_written += std::min(bytes, graph[value].bytes());
    }
  }
  for (const auto& [value, bytes] : read) {
    step.reads.push_back(value);
    step.bytes_read += bytes;
  }
  return step;
}

Step product_step(const Graph& graph, ValueId id) {
  const Value& product = graph[id];
  const ProductCall call{id, blas_operand(graph, product.operands[0]), blas_operand(graph, product.operands[1])};
  Step step{call, {call.a.source, call.b.source}, {id}};
  if (product.operands.size() > 2) step.reads.push_back(product.operands[2]);
  for (const ValueId operand : product.operands) step.bytes_read += graph[operand].bytes();
  step.bytes_written = product.bytes();
  return step;
}

/// Fills in the steps of `parts`, up to the first kernel that takes too many bytes of arguments. Returns those, or 0.
std::size_t try_steps(Plan& plan, const Partition& parts, const jit::Target& target, std::int64_t index_limit) {
  plan.reasons = parts.reasons;
  plan.steps.clear();
  for (const Group& group : parts.groups) {
    const ValueId first = group.outputs.front();
    if (plan.graph[first].op == Op::Matmul) {
      plan.steps.push_back(product_step(plan.graph, first));
      continue;
    }
    plan.steps.push_back(kernel_step(plan.graph, lower(plan.graph, parts, group), target, index_limit));
    const std::size_t bytes = jit::argument_layout(std::get<KernelCall>(plan.steps.back().call).kernel).bytes;
    if (std::cmp_greater(bytes, target.argument_bytes)) return bytes;
  }
  return 0;
}

/// A kernel's arguments are known only once it is lowered, since each position at which a value is read has strides
/// and offsets of its own. So levels shrink until every kernel fits, at worst to one operation each.
void choose_steps(Plan& plan, const jit::Target& target, std::int64_t index_limit) {
  std::size_t too_many = 0;
  for (int capacity = 3 * detail::Window::weight_budget / 2; capacity > 0; capacity /= 2) {
    too_many = try_steps(plan, partition(plan.graph, target, capacity), target, index_limit);
    if (too_many == 0) return;
  }
  throw ValueError(fmt::format("{} alone needs {} bytes of arguments, and a kernel on this device can have at most {}",
                               jit::name_of(std::get<KernelCall>(plan.steps.back().call).kernel), too_many,
                               target.argument_bytes));
}

/// The array that `step` writes part of, if it runs in place.
ValueId base_of(const Graph& graph, const Step& step) {
  const Value& written = graph[step.writes.front()];
  return written.in_place && !step.copies ? written.operands[0] : no_value;
}

void find_lifetimes(Plan& plan) {
  plan.last_read.assign(plan.graph.size(), -1);
  plan.written_by.assign(plan.graph.size(), -1);
  for (int at = 0; at < std::ssize(plan.steps); ++at) {
    for (const ValueId value : plan.steps[at].reads) plan.last_read[value] = at;
    for (const ValueId value : plan.steps[at].writes) plan.written_by[value] = at;
    if (const ValueId base = base_of(plan.graph, plan.steps[at]); base != no_value) plan.last_read[base] = at;
  }
}

/// An in-place write whose base is still needed gets a copy to write to.
void insert_copies(Plan& plan, const jit::Target& target, std::int64_t index_limit) {
  const Graph& graph = plan.graph;
  std::vector<Step> steps;
  for (int at = 0; at < std::ssize(plan.steps); ++at) {
    const ValueId written = plan.steps[at].writes.front();
    const ValueId base = base_of(graph, plan.steps[at]);
    if (base != no_value && !graph[written].through) {
      const bool dies = graph[base].is_expendable();
      const bool reads_base = std::ranges::count(graph[written].operands, base) > 1;  // as indices or values
      if (!dies || reads_base || plan.last_read[base] != at) {
        steps.push_back(kernel_step(graph, lower_copy(graph, base, written), target, index_limit));
        steps.back().copies = true;
      }
    }
    steps.push_back(std::move(plan.steps[at]));
  }
  plan.steps = std::move(steps);
}

bool is_many_short_kernels(const Plan& plan) {
  constexpr std::int64_t short_launch_bytes = 32 << 20;  // about 10 us of an H100's memory
  const auto is_kernel = [](const Step& step) { return std::holds_alternative<KernelCall>(step.call); };
  return plan.steps.size() >= 8 && std::ranges::all_of(plan.steps, is_kernel) &&
         plan.bytes_moved() < short_launch_bytes * std::ssize(plan.steps);
}

}  // namespace

std::int64_t Plan::bytes_moved() const {
  return std::accumulate(steps.begin(), steps.end(), std::int64_t{0},
                         [](std::int64_t sum, const Step& step) { return sum + step.bytes_read + step.bytes_written; });
}

Plan make_plan(Key key, const jit::Target& target) {
  Decoded decoded = decode(key);
  Plan plan;
  plan.device = device_of(key);
  plan.graph = std::move(decoded.graph);
  simplify(plan.graph);
  if (target.is_gpu()) leave_totals_in_parts(plan.graph);

  choose_steps(plan, target, decoded.narrow_index_limit);
  find_lifetimes(plan);
  insert_copies(plan, target, decoded.narrow_index_limit);
  find_lifetimes(plan);
  plan.replayable = target.is_gpu() && is_many_short_kernels(plan);
  assign_slots(plan);
  return plan;
}

}  // namespace fusemat::plan
