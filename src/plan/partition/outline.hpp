#pragma once

#include "plan/partition/partition.hpp"

namespace fusemat::plan {

/// What one group does, as far as its values tell without being lowered.
struct GroupOutline {
  struct Totals {
    double bytes = 0;
    double work = 0;  ///< at the least, as if no value were computed twice
    int values = 0;

    friend auto operator<=>(const Totals&, const Totals&) = default;
  };

  Totals totals;
  std::vector<ValueId> loaded;
};

GroupOutline outline_of(const Graph& graph, const Partition& parts, const Group& group, const jit::Target& target);

}  // namespace fusemat::plan
