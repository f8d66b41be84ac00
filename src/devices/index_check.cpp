#include "devices/index_check.hpp"

#include <fmt/format.h>

#include <deque>
#include <map>

#include "base/fork.hpp"
#include "devices/backend.hpp"
#include "fusemat/error.hpp"

namespace fusemat::devices {
namespace {

using Checks = std::vector<Suspicion>;

IndexChecks shared_unless_empty(Checks checks) {
  return checks.empty() ? nullptr : std::make_shared<const Checks>(std::move(checks));
}

}  // namespace

/// The flags of every device.
struct IndexCheck::Flags {
  /// Bounds the checks that one value can carry. A wait this rare does not show.
  static constexpr std::size_t most_running = 256;
  static constexpr std::size_t block = 1024;

  struct OfDevice {
    std::vector<std::uint32_t*> free;
    std::deque<std::shared_ptr<IndexCheck>> running;  ///< in order of launch
    std::size_t settled = 0;                          ///< how many have left `running`
  };

  std::mutex mutex;
  std::map<std::pair<Device::Kind, int>, OfDevice> devices;

  static Flags& instance() {
    static auto* const immortal = [] {
      auto* const flags = new Flags;
      hold_across_fork(flags->mutex);
      return flags;
    }();
    return *immortal;
  }

  OfDevice& of(Device device) { return devices[{device.kind, device.index}]; }

  std::uint32_t* take(Device device) {
    std::unique_lock lock(mutex);
    OfDevice& flags = of(device);
    if (flags.running.size() >= most_running) {
      const std::size_t launched = flags.settled + flags.running.size();
      lock.unlock();
      backend(device).wait();
      lock.lock();
      for (; flags.settled < launched; ++flags.settled) settle_oldest(flags);
    }
    if (flags.free.empty()) {
      lock.unlock();
      auto* const words =
          reinterpret_cast<std::uint32_t*>(backend(device).allocate_shared(block * sizeof(std::uint32_t)));
      lock.lock();
      for (std::size_t k = 0; k < block; ++k) flags.free.push_back(words + k);
    }
    std::uint32_t* const flag = flags.free.back();
    flags.free.pop_back();
    return flag;
  }

  static void settle_oldest(OfDevice& flags) {
    IndexCheck& check = *flags.running.front();
    flags.free.push_back(check.flag_);
    check.state_ = std::exchange(*check.flag_, 0) != 0 ? State::Failed : State::Passed;
    flags.running.pop_front();
  }
};

IndexCheck::IndexCheck(Device device, const char* operation, std::int64_t extent)
    : device_(device), operation_(operation), extent_(extent), flag_(Flags::instance().take(device)) {}

void IndexCheck::launched(std::shared_ptr<IndexCheck> check) {
  Flags& flags = Flags::instance();
  const std::lock_guard lock(flags.mutex);
  flags.of(check->device_).running.push_back(std::move(check));
}

bool IndexCheck::is_over(const Suspicion& suspicion) {
  return suspicion.check->state_ == State::Passed || (suspicion.check->reported_ && !suspicion.outlasts_report);
}

void IndexCheck::verify(const IndexChecks& checks) {
  if (!checks) return;
  const std::lock_guard lock(Flags::instance().mutex);
  std::vector<IndexCheck*> failed;
  for (const Suspicion& suspicion : *checks) {
    const IndexCheck& check = *suspicion.check;
    if (!is_over(suspicion) && (check.state_ == State::Failed || *check.flag_ != 0))
      failed.push_back(suspicion.check.get());
  }
  if (failed.empty()) return;
  for (IndexCheck* check : failed) check->reported_ = true;  // one report stands for them all
  throw IndexError(fmt::format("{}: an index array holds an index that is out of range for an axis of extent {}",
                               failed[0]->operation_, failed[0]->extent_));
}

IndexChecks IndexCheck::merge(const IndexChecks& a, const IndexChecks& b) {
  if (!a || a == b) return b;
  if (!b) return a;
  Checks both;
  std::ranges::set_union(*a, *b, std::back_inserter(both));
  // A loop that goes wrong in every turn must not gather failures without end.
  std::size_t failures = 0;
  std::erase_if(both, [&](const Suspicion& suspicion) {
    return is_over(suspicion) || (suspicion.check->state_ == State::Failed && ++failures > Flags::most_running);
  });
  return shared_unless_empty(std::move(both));
}

IndexChecks IndexCheck::after_write(const IndexChecks& checks) {
  if (!checks || std::ranges::none_of(*checks, &Suspicion::outlasts_report)) return checks;
  Checks once = *checks;
  for (Suspicion& suspicion : once) suspicion.outlasts_report = false;
  once.erase(std::ranges::unique(once).begin(), once.end());
  return shared_unless_empty(std::move(once));
}

IndexChecks& checks_behind_spans() {
  thread_local struct Holder {
    IndexChecks checks;
    ~Holder() { checks.reset(); }  // a destructor of a static object may still look
  } holder;
  return holder.checks;
}

}  // namespace fusemat::devices
