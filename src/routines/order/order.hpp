#pragma once

#include "fusemat/detail/op.hpp"
#include "routines/routine.hpp"

namespace fusemat::routines {

/// What `fold` makes of each line along the last axis of a dense operand. `Fold::Select` also takes dense int64 ranks,
/// one or several for each line with the lines varying fastest, and gives an element for each.
const Routine& ordering(detail::Fold fold);

}  // namespace fusemat::routines
