#include "runtime/executable.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "base/recent_cache.hpp"
#include "fusemat/error.hpp"
#include "jit/emit/emit.hpp"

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

void pack_arguments(Executable& executable, const plan::Step& step, Executable::Call& call) {
  const auto& kernel_call = std::get<plan::KernelCall>(step.call);
  const jit::ArgumentLayout layout = jit::argument_layout(kernel_call.kernel);
  call.offset = (executable.arguments.size() + 15) / 16 * 16;
  call.bytes = layout.bytes;
  executable.arguments.resize(call.offset + call.bytes);

  auto partials = step.partials.begin();
  for (std::size_t k = 0; k < layout.fields.size(); ++k) {
    const plan::Binding& binding = kernel_call.bindings[k];
    const std::size_t offset = call.offset + layout.fields[k].offset;
    const auto patch = [&](Source source, std::size_t index) {
      executable.patches.push_back({source, static_cast<std::uint8_t>(layout.fields[k].bytes), offset, index});
    };
    switch (binding.parameter.role) {
      case Role::Input:
      case Role::Output: patch(Source::Slot, executable.plan.slot_of[binding.source]); break;
      case Role::Partials: patch(Source::Scratch, *partials++); break;
      case Role::Counters: patch(Source::Counters, 0); break;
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

}  // namespace

Executable::Executable(plan::Key key)
    : device(devices::backend(plan::device_of(key))), plan(plan::make_plan(key, device.target())) {
  origin = std::make_shared<const Origin>(
      Origin{std::make_shared<const std::vector<std::int64_t>>(key.begin(), key.end()), {}});

  std::vector<const jit::Kernel*> kernels;
  calls.resize(plan.steps.size());
  for (std::size_t at = 0; at < plan.steps.size(); ++at) {
    if (const auto* call = std::get_if<plan::KernelCall>(&plan.steps[at].call)) {
      kernels.push_back(&call->kernel);
      pack_arguments(*this, plan.steps[at], calls[at]);
    }
  }
  const std::vector loaded = load_kernels(plan.device, kernels);
  auto next = loaded.begin();
  for (std::size_t at = 0; at < plan.steps.size(); ++at) {
    if (std::holds_alternative<plan::KernelCall>(plan.steps[at].call)) calls[at].kernel = *next++;
  }

  for (plan::ValueId id = 0; id < plan.graph.size(); ++id) {
    if (plan.slot_of[plan.graph.canonical(id)] >= 0) involved.push_back(id);
  }
}

std::shared_ptr<const Executable> find_executable(plan::Key key) { return plan_cache().find(key); }

std::vector<std::shared_ptr<const Executable>> remember(std::shared_ptr<const Executable> executable) {
  const plan::Key key = *executable->origin->key;
  const std::size_t weight = plan_weight + executable->plan.graph.values.size();
  return plan_cache().insert(key, std::move(executable), weight);
}

}  // namespace fusemat::runtime
