#pragma once

// What an evaluation stores beside, or before, the roots that it was asked for. All of this needs `graph_mutex`.

#include "plan/plan.hpp"

namespace fusemat::runtime {

/// Roots that are best evaluated along with a request. Declare it before the lock.
class Companions {
 public:
  /// Says whether `tape` needs any more, in which case `request` now has them.
  bool join(const plan::Tape& tape, plan::Request& request);

 private:
  void add(detail::Node& node);

  std::vector<detail::Ref> roots_;
};

/// What to store in order to have done with about the older half of `tape`, which is then no longer valid.
std::vector<detail::Ref> older_half(const plan::Tape& tape, const plan::Plan& plan);

/// The first turn of a loop, as if it ended with an `eval`. It must not end under the lock.
struct FirstTurn {
  std::vector<detail::Ref> roots;
  std::vector<std::int64_t> key{};  ///< or none
  int turns = 0;
};
/// It has no key unless `tape` ends with a loop of several turns. That is then no longer valid, but for its own key.
FirstTurn first_turn(const plan::Tape& tape);

}  // namespace fusemat::runtime
