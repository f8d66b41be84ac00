#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "devices/backend.hpp"

namespace fusemat::runtime {

/// How the launches of one plan are replayed: all as one, or else in the stretches between those that the device will
/// not replay, such as a routine whose operand moves on in every run.
class Replays {
 public:
  /// The sole use of the replays, for as long as it lives.
  class Turn {
   public:
    /// Empty if another thread has the turn, if the plan has hardly run yet, or if `replays` is null.
    explicit Turn(Replays* replays);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    explicit operator bool() const { return replays_ != nullptr; }

    /// Makes the stretch of `launches` that begins at `first`, if one does, and returns how many that is.
    std::size_t replay(devices::Backend& device, std::span<const devices::Launch> launches, std::size_t first) const;

   private:
    Replays* replays_ = nullptr;
  };

  explicit Replays(std::size_t launches) { stretches_.emplace(0, Stretch{launches}); }

 private:
  struct Stretch {
    std::size_t count;
    std::unique_ptr<devices::Replay> state{};
  };

  /// Replaces the stretch at `first` by its long parts between `misfits`, which count from there.
  void split(std::size_t first, std::vector<std::size_t> misfits);

  std::atomic<int> runs_{0};
  std::atomic_flag is_taken_;
  std::map<std::size_t, Stretch> stretches_;  ///< by their first launches
};

}  // namespace fusemat::runtime
