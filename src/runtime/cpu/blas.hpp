#pragma once

#include <string>

#include "runtime/backend.hpp"

namespace fusemat::runtime::cpu {

/// By OpenBLAS, which is loaded on first use.
void matmul(const MatmulCall& call);

/// Its path and version.
std::string describe_blas();

}  // namespace fusemat::runtime::cpu
