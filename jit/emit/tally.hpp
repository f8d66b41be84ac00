#pragma once

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// The body of a scatter whose blocks fold in shared memory first.
void write_body_with_tally(Context& context);

}  // namespace fusemat::jit
