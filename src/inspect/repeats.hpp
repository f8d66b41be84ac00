#pragma once

#include <span>
#include <vector>

namespace fusemat::plan {

/// A stretch of a sequence: one item, or `body` several times over.
struct Stretch {
  int kind = 0;    ///< the same for stretches that are alike
  int length = 1;  ///< in items
  int times = 1;
  std::vector<Stretch> body{};
};

/// Folds the repeats in a sequence, and the repeats of those. `kinds` are not negative, and equal for items alike.
std::vector<Stretch> fold_repeats(std::span<const int> kinds);

}  // namespace fusemat::plan
