#pragma once

#include "plan/lower/builder.hpp"

namespace fusemat::plan {

/// Has an access move all the lanes of an axis at once, if they lie side by side.
void widen(const Builder& builder, Instruction& access);

}  // namespace fusemat::plan
