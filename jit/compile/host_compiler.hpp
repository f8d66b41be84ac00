#pragma once

#include <string>

#include "jit/compile/compiler.hpp"

namespace fusemat::jit {

/// Makes shared objects for this CPU with FUSEMAT_CXX, else the compiler that built the library, else `c++`.
/// Throws CompileError if there is none.
const Compiler& host_compiler();

/// Its path and version.
std::string describe_host_compiler();

}  // namespace fusemat::jit
