#pragma once

#include "plan/key/tape.hpp"

namespace fusemat::plan {

/// A loop and its body, whose only leaves are constants and arguments.
struct RecordedLoop {
  std::int64_t turns;
  int axis;
  bool backwards;
  int own_state;                      ///< which the loop's node is
  std::span<const detail::Ref> next;  ///< null for a state that is left out
  detail::Ref condition;
};

/// Takes `graph_mutex`.
detail::LoopNode encode(const RecordedLoop& loop);

Loop decode(const detail::LoopNode& node);

}  // namespace fusemat::plan
