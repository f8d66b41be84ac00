#pragma once

#include <string>
#include <vector>

#include "compile/compiler.hpp"

namespace fusemat::jit {

/// Makes shared objects for this CPU with FUSEMAT_CXX, else the compiler that built the library, else `c++`.
/// Throws CompileError if there is none.
const Compiler& host_compiler();

/// What `native` stands for here, and that compiler as the disk cache knows it on a CPU with `features`.
std::vector<unsigned long> cpu_features();
Compiler host_compiler_on(const std::vector<unsigned long>& features);

/// Its path and version.
std::string describe_host_compiler();

}  // namespace fusemat::jit
