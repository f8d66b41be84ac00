#pragma once

#include <map>

#include "plan/partition/partition.hpp"

namespace fusemat::plan {

/// How long partitions of one graph would take. It is good enough to choose between them, and for nothing else.
class Estimates {
 public:
  explicit Estimates(const jit::Target& target) : target_(target) {}

  /// Its time is infinite if one of the sweeps does not fit a block. Only those count as compiled, each kind once. It
  /// lays out some of them.
  Estimate of(const Graph& graph, Partition& parts);

 private:
  /// Of one group. That is enough to know the equal passes of a loop, which are then lowered only once.
  struct Outline {
    double bytes = 0;
    double work = 0;  ///< at the least, as if no value were computed twice
    int values = 0;

    friend auto operator<=>(const Outline&, const Outline&) = default;
  };

  [[nodiscard]] Outline outline_of(const Graph& graph, const Partition& parts, const Group& group) const;

  const jit::Target& target_;
  std::map<Outline, Estimate> sweeps_;
};

}  // namespace fusemat::plan
