#include "runtime/replays.hpp"

#include <utility>

#include "plan/tuning.hpp"

namespace fusemat::runtime {

Replays::Turn::Turn(Replays* replays) {
  if (replays == nullptr) return;
  // Building a graph costs several runs' worth of launches, so wait to see that the plan recurs.
  if (replays->runs_ < 2) {
    ++replays->runs_;
  } else if (!replays->is_taken_.test_and_set()) {
    replays_ = replays;
  }
}

Replays::Turn::~Turn() {
  if (replays_ != nullptr) replays_->is_taken_.clear();
}

std::size_t Replays::Turn::replay(devices::Backend& device, std::span<const devices::Launch> launches,
                                  std::size_t first) const {
  const auto found = replays_->stretches_.find(first);
  if (found == replays_->stretches_.end()) return 0;
  Stretch& stretch = found->second;
  std::vector<std::size_t> misfits = device.replay(stretch.state, launches.subspan(first, stretch.count));
  if (misfits.empty()) return stretch.count;
  replays_->split(first, std::move(misfits));
  return 0;
}

void Replays::split(std::size_t first, std::vector<std::size_t> misfits) {
  misfits.push_back(stretches_.at(first).count);
  stretches_.erase(first);
  std::size_t begin = 0;
  for (const std::size_t end : misfits) {
    if (std::cmp_greater_equal(end - begin, plan::tuning::fewest_replayed_tasks))
      stretches_.emplace(first + begin, Stretch{end - begin});
    begin = end + 1;
  }
}

}  // namespace fusemat::runtime
