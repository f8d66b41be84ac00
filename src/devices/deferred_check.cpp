#include "devices/deferred_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <map>

#include "base/fork.hpp"
#include "devices/backend.hpp"
#include "fusemat/error.hpp"

namespace fusemat::devices {
namespace {

using Checks = std::vector<Suspicion>;

DeferredChecks shared_unless_empty(Checks checks) {
  return checks.empty() ? nullptr : std::make_shared<const Checks>(std::move(checks));
}

}  // namespace

/// The flags of every device.
struct DeferredCheck::Flags {
  /// Bounds the checks that one value can carry. A wait this rare does not show.
  static constexpr std::size_t most_running = 256;
  static constexpr std::size_t block = 1024;

  struct OfDevice {
    std::vector<std::uint32_t*> free;
    std::deque<std::shared_ptr<DeferredCheck>> running;  ///< in order of launch
    std::size_t settled = 0;                             ///< how many have left `running`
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
    DeferredCheck& check = *flags.running.front();
    flags.free.push_back(check.flag_);
    check.settled_mark_ = std::exchange(*check.flag_, 0);
    check.state_ = check.settled_mark_ != 0 ? State::Failed : State::Passed;
    flags.running.pop_front();
  }
};

DeferredCheck::DeferredCheck(Device device, const detail::Indexing& operation, const detail::Dims& extents)
    : device_(device), operation_(operation), extents_(extents), flag_(Flags::instance().take(device)) {}

void DeferredCheck::launched(std::shared_ptr<DeferredCheck> check) {
  Flags& flags = Flags::instance();
  const std::lock_guard lock(flags.mutex);
  flags.of(check->device_).running.push_back(std::move(check));
}

bool DeferredCheck::is_over(const Suspicion& suspicion) {
  return suspicion.check->state_ == State::Passed || (suspicion.check->reported_ && !suspicion.outlasts_report);
}

void DeferredCheck::verify(const DeferredChecks& checks) {
  if (!checks) return;
  const std::lock_guard lock(Flags::instance().mutex);
  std::vector<DeferredCheck*> failed;
  for (const Suspicion& suspicion : *checks) {
    if (!is_over(suspicion) && suspicion.check->mark() != 0) failed.push_back(suspicion.check.get());
  }
  if (failed.empty()) return;
  for (DeferredCheck* check : failed) check->reported_ = true;                 // one report stands for them all
  (*std::ranges::min_element(failed, {}, &DeferredCheck::serial_))->report();  // the others may follow from it
}

void DeferredCheck::report() const {
  if (operation_.flaw == nullptr) {
    throw IndexError(fmt::format("{}: an index array holds an index that is out of range for an axis of extent {}",
                                 operation_.name, extents_[0]));
  }
  const std::int64_t position = element_count(extents_) - mark();
  detail::Dims place = row_major_strides(extents_);
  for (int axis = 0; axis < place.size(); ++axis) place[axis] = position / place[axis] % extents_[axis];
  const std::string where = place.empty() ? "" : fmt::format(" at {{{}}} of the batch", fmt::join(place, ", "));
  throw LinAlgError(fmt::format("{}: the matrix{} {}", operation_.name, where, operation_.flaw));
}

DeferredChecks DeferredCheck::merge(const DeferredChecks& a, const DeferredChecks& b) {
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

DeferredChecks DeferredCheck::after_write(const DeferredChecks& checks) {
  if (!checks || std::ranges::none_of(*checks, &Suspicion::outlasts_report)) return checks;
  Checks once = *checks;
  for (Suspicion& suspicion : once) suspicion.outlasts_report = false;
  once.erase(std::ranges::unique(once).begin(), once.end());
  return shared_unless_empty(std::move(once));
}

DeferredChecks& checks_behind_spans() {
  thread_local struct Holder {
    DeferredChecks checks;
    ~Holder() { checks.reset(); }  // a destructor of a static object may still look
  } holder;
  return holder.checks;
}

}  // namespace fusemat::devices
