#pragma once

#include <string>
#include <string_view>

#include "jit/target.hpp"

namespace fusemat::jit {

/// The text that must precede `code`: the element types, and those parts of `jit/prelude` that `code` uses.
std::string prelude_for(std::string_view code, Dialect dialect);

/// Whether the prelude has a part called `name`, such as the `fast_` form of an operation.
bool prelude_defines(std::string_view name, Dialect dialect);

}  // namespace fusemat::jit
