#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace costs {

/// A loop over square fields, as people write them, made from a seed.
class Loop {
 public:
  explicit Loop(std::uint64_t seed);

  /// From making its arrays to evaluating them. With `eager` they are also evaluated after each turn.
  void run(bool eager) const;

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
