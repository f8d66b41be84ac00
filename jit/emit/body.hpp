#pragma once

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Writes what one thread does. Each value goes in the outermost loop that it can; one that varies along a looped axis
/// is computed again in each pass over that axis that needs it.
void write_body(Context& context);

}  // namespace fusemat::jit
