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

}  // namespace fusemat::runtime
