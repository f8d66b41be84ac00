#include "fusemat/scopes.hpp"

#include <atomic>
#include <utility>

#include "base/settings.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail {
namespace {

/// The thread's switches. One that no scope has set follows the environment.
struct Switches {
  std::optional<bool> fuse;
  std::optional<bool> fast;
  std::optional<bool> check;
  std::uint64_t next_serial = 0;  ///< of a formula
};

constinit thread_local Switches switches;

/// Threads take numbers in batches, so that a formula costs no atomic update.
std::uint64_t next_serial(Switches& own) {
  constexpr std::uint64_t batch = 1 << 16;
  static constinit std::atomic<std::uint64_t> taken{batch};
  std::uint64_t& next = own.next_serial;
  if (next % batch == 0) next = taken.fetch_add(batch, std::memory_order_relaxed);
  return next++;
}

Mode mode_under(const Switches& own, const Settings& defaults) {
  return {.fused = own.fuse.value_or(defaults.fusion), .fast = own.fast.value_or(false)};
}

}  // namespace

SwitchScope::SwitchScope(Switch which, bool on)
    : position_(which == Switch::Fuse   ? &switches.fuse
                : which == Switch::Fast ? &switches.fast
                                        : &switches.check),
      previous_(std::exchange(*position_, on)) {}

SwitchScope::~SwitchScope() { *position_ = previous_; }

namespace ops {

Mode current_mode() { return mode_under(switches, settings()); }

bool checking_finite() { return switches.check.value_or(settings().check_finite); }

Operation operation_here(Op op, DType compute, DType result) {
  const Settings& defaults = settings();
  Switches& own = switches;
  return {.op = op,
          .compute = compute,
          .result = result,
          .mode = mode_under(own, defaults),
          .check_finite = own.check.value_or(defaults.check_finite),
          .serial = next_serial(own)};
}

}  // namespace ops
}  // namespace fusemat::detail
