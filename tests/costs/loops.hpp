#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meter.hpp"

namespace costs {

/// A loop over square fields and a volume, as people write them, made from a seed.
class Loop {
 public:
  explicit Loop(std::uint64_t seed);

  /// From making its arrays to evaluating them. With `eager` they are also evaluated after each turn.
  void run(bool eager, Meter& meter, const std::function<void(int turn)>& after_turn = nullptr) const;

  [[nodiscard]] Loop with_turns(int turns) const;
  /// The loops that lack one of its statements, or its changes of thread.
  [[nodiscard]] std::vector<Loop> simpler() const;

  [[nodiscard]] std::string describe() const;

 private:
  struct Line {
    std::size_t statement;
    int written, read;  ///< fields
  };

  std::int64_t side_;
  int turns_;
  int fields_;
  bool changes_thread_;  ///< in each turn
  std::vector<Line> body_;
};

}  // namespace costs
