#pragma once

#include "plan/partition/levels.hpp"

namespace fusemat::plan {

/// Gives each stored value a schedule, and puts those of one level together that can share a launch.
std::vector<Group> form_groups(const Graph& graph, const std::vector<Cone>& cones, const Partition& parts,
                               const jit::Target& target);

}  // namespace fusemat::plan
