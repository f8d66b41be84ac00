#pragma once

#include <map>

#include "plan/partition/outline.hpp"

namespace fusemat::plan {

/// How long partitions of one graph would take. It is good enough to choose between them, and for nothing else.
class Estimates {
 public:
  explicit Estimates(const jit::Target& target) : target_(target) {}

  /// For each group. The time is infinite for a sweep that does not fit a block. Only sweeps count as compiled, each
  /// kind once. It lays out some of them.
  std::vector<Estimate> of(const Graph& graph, Partition& parts);

 private:
  const jit::Target& target_;
  /// Totals are enough to know the equal passes of a loop, which are then lowered only once.
  std::map<GroupOutline::Totals, Estimate> sweeps_;
};

}  // namespace fusemat::plan
