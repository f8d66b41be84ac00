#pragma once

#include "plan/plan.hpp"

namespace fusemat::plan {

/// The graph of `plan`, with each pass undone where it added nothing that is stored. So a product reads as a product,
/// however it is computed. Values keep their numbers; those that a pass did away with come last.
Graph as_recorded(const Plan& plan, Key key);

}  // namespace fusemat::plan
