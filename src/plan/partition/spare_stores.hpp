#pragma once

#include "plan/partition/partition.hpp"

namespace fusemat::plan {

/// Levels are assigned before it is known what will be stored, so they may store `4 * x` beside `x`. This takes back
/// every store whose readers move fewer bytes by computing the value from others that are stored anyway, and says
/// whether there was any. The groups then have to be formed again.
bool spare_stores(const Graph& graph, Partition& parts, const std::vector<bool>& hazards, const jit::Target& target);

}  // namespace fusemat::plan
