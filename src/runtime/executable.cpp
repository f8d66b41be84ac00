#include "runtime/executable.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "base/recent_cache.hpp"
#include "base/rounding.hpp"
#include "fusemat/error.hpp"
#include "jit/emit/emit.hpp"
#include "plan/cutting.hpp"

namespace fusemat::runtime {
namespace {

using Role = jit::Parameter::Role;
using Source = Executable::Patch::Source;

// A plan weighs its values and a little more, so the cache holds about 1,000 small plans or 50 whole windows.
constexpr std::size_t plan_weight = 64;
constexpr std::size_t cache_weight = 1 << 16;

struct PlanHash {
  /// Keys run to thousands of words, and few such fit the cache, so a sample tells those apart well enough.
  std::size_t operator()(plan::Key key) const {
    std::uint64_t hash = key.size();
    for (std::size_t at = 0; at < key.size(); at += 1 + key.size() / 512)
      hash = std::rotl(hash, 5) + static_cast<std::uint64_t>(key[at]) * 0x9E3779B97F4A7C15;
    return hash;
  }
};
struct KeyEqual {
  bool operator()(plan::Key a, plan::Key b) const { return std::ranges::equal(a, b); }
};

auto& plan_cache() {
  static auto* const immortal = new RecentCache<plan::Key, Executable, PlanHash, KeyEqual>(cache_weight);
  return *immortal;
}

/// Adds a call, and gives the place of its arguments.
std::size_t add_call(Executable& executable, const devices::Launch& launch, std::size_t bytes,
                     std::shared_ptr<const void> owner) {
  const std::size_t offset = round_up(std::ssize(executable.arguments), 16);
  executable.arguments.resize(offset + bytes);
  executable.calls.push_back({launch, offset, bytes, std::move(owner)});
  return offset;
}

void add_kernel(Executable& executable, const plan::Task& task, const std::shared_ptr<const LoadedKernel>& loaded) {
  const auto& kernel_call = std::get<plan::KernelCall>(task.call);
  const jit::ArgumentLayout layout = jit::argument_layout(kernel_call.kernel);
  const devices::Launch launch{
      loaded->program.get(), kernel_call.grid, kernel_call.threads, {}, kernel_call.kernel.overlaps};
  const std::size_t start = add_call(executable, launch, layout.bytes, loaded);

  auto partials = task.partials.begin();
  for (std::size_t k = 0; k < kernel_call.bindings.size(); ++k) {
    const plan::Binding& binding = kernel_call.bindings[k];
    const std::size_t offset = start + layout.fields[k].offset;
    const auto patch = [&](Source source, std::size_t index) {
      executable.patches.push_back({source, static_cast<std::uint8_t>(layout.fields[k].bytes), offset, index});
    };
    switch (binding.parameter.role) {
      case Role::Input:
      case Role::Board:
      case Role::Output: patch(Source::Slot, executable.plan.slot_of[binding.source]); break;
      case Role::Partials: patch(Source::Scratch, *partials++); break;
      case Role::Counters: patch(Source::Counters, binding.source); break;
      case Role::Flag:
        patch(Source::Flag, binding.source);
        executable.checks_indices = true;
        break;
      case Role::Scalar:
      case Role::Number:
        static_assert(std::endian::native == std::endian::little, "a narrow index is the first bytes of a wide one");
        if (binding.literal) {
          std::memcpy(&executable.arguments[offset], &binding.source, layout.fields[k].bytes);
        } else {
          patch(Source::Word, binding.source);
        }
    }
  }
}

routines::Signature signature_of(const plan::Graph& graph, const plan::RoutineCall& call) {
  routines::Signature signature{{}, {}, graph[call.value].use.options, graph[call.value].mode.fast};
  for (const plan::StridedOperand& operand : call.operands) signature.operands.push_back(operand.layout);
  for (const plan::ValueId id : call.results) {
    auto& result = signature.results.emplace_back();
    if (id != plan::no_value) result = {graph[id].type, graph[id].shape, graph[id].strides};
  }
  return signature;
}

void add_routine(Executable& executable, const plan::RoutineCall& call) {
  const plan::Plan& plan = executable.plan;
  const plan::Value& value = plan.graph[call.value];
  const std::shared_ptr<void> context = executable.device.hold_context();
  const std::shared_ptr prepared = value.use.routine->prepare(plan.device, signature_of(plan.graph, call));
  executable.workspace_bytes = std::max(executable.workspace_bytes, prepared->workspace_bytes());

  constexpr std::size_t cell_bytes = devices::Arguments::cell_bytes;
  const std::size_t cells = call.operands.size() + call.results.size() + 1;
  std::size_t cell = add_call(executable, {.prepared = prepared.get()}, cells * cell_bytes, prepared);
  const auto patch = [&](Source source, std::size_t index, std::int64_t distance = 0) {
    executable.patches.push_back({source, cell_bytes, cell, index, distance});
  };
  for (int k = 0; k < std::ssize(call.operands); ++k, cell += cell_bytes) {
    const plan::StridedOperand& operand = call.operands[k];
    if (operand.layout.is_scalar) {
      patch(Source::Word, plan.graph.operand(value, k).word);
      continue;
    }
    const int element = size_of(operand.layout.type);
    const bool is_overwritten = value.in_place && k == 0;  // and so may have been copied
    patch(Source::Slot, plan.slot_of[is_overwritten ? call.value : operand.source], operand.offset * element);
    for (const auto& [word, stride] : operand.late_offsets) patch(Source::Start, word, stride * element);
  }
  for (const plan::ValueId result : call.results) {
    if (result != plan::no_value) patch(Source::Slot, plan.slot_of[result]);
    cell += cell_bytes;
  }
  patch(Source::Workspace, 0);
}

}  // namespace

Executable::Executable(plan::Key key, plan::Key first_turn, int turns)
    : device(devices::backend(plan::device_of(key))), plan(plan::make_plan(key, device.target())) {
  origin = std::make_shared<const Origin>(
      Origin{std::make_shared<const std::vector<std::int64_t>>(key.begin(), key.end()), {}});
  must_be_cut = plan::is_better_cut(plan, plan::cutting_of(key), first_turn, turns, device.target());
  if (must_be_cut) return;

  std::vector<const jit::Kernel*> kernels;
  for (const plan::Task& task : plan.tasks) {
    if (const auto* call = std::get_if<plan::KernelCall>(&task.call)) kernels.push_back(&call->kernel);
  }
  const std::vector loaded = load_kernels(plan.device, kernels);
  auto next = loaded.begin();
  for (const plan::Task& task : plan.tasks) {
    const auto* call = std::get_if<plan::RoutineCall>(&task.call);
    call != nullptr ? add_routine(*this, *call) : add_kernel(*this, task, *next++);
  }
  if (plan.replayable) replays = std::make_unique<Replays>(calls.size());

  for (int position = 0; position < std::ssize(plan.graph.of_node); ++position) {
    const plan::ValueId id = plan.graph.of_node[position];
    if (id != plan::no_value && plan.slot_of[id] >= 0) involved.push_back(position);
  }
}

std::shared_ptr<const Executable> find_executable(plan::Key key) { return plan_cache().find(key); }

std::vector<std::shared_ptr<const Executable>> remember(std::shared_ptr<const Executable> executable) {
  const plan::Key key = *executable->origin->key;
  const std::size_t weight = plan_weight + executable->plan.graph.values.size();
  return plan_cache().insert(key, std::move(executable), weight);
}

}  // namespace fusemat::runtime
