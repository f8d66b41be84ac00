#include "fusemat/scopes.hpp"

#include <array>
#include <utility>

#include "base/settings.hpp"
#include "graph/ops/steps.hpp"

namespace fusemat::detail {
namespace {

/// The thread's switches. One that no scope has set follows the environment.
struct Switches {
  std::optional<bool> fuse;
  std::optional<bool> fast;
  std::optional<bool> check;
};

constinit thread_local Switches switches;

Mode mode_under(const Settings& defaults) {
  return {.fused = switches.fuse.value_or(defaults.fusion), .fast = switches.fast.value_or(false)};
}

}  // namespace

SwitchScope::SwitchScope(Switch which, bool on)
    : position_(std::array{&switches.fuse, &switches.fast, &switches.check}.at(static_cast<std::size_t>(which))),
      previous_(std::exchange(*position_, on)) {}

SwitchScope::~SwitchScope() { *position_ = previous_; }

namespace ops {

Mode current_mode() { return mode_under(settings()); }

bool checking_finite() { return switches.check.value_or(settings().check_finite); }

Operation operation_here(Op op, DType compute, DType result) {
  const Settings& defaults = settings();
  return {op, compute, result, mode_under(defaults), switches.check.value_or(defaults.check_finite)};
}

}  // namespace ops
}  // namespace fusemat::detail
