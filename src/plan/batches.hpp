#pragma once

#include "plan/plan.hpp"

namespace fusemat::plan {

/// Makes one task, whose kernel takes a table of arguments, of short tasks that have the same kernel and do not depend
/// on each other. It keeps every in-place write after all that need what it overwrites.
void launch_together(Plan& plan);

}  // namespace fusemat::plan
