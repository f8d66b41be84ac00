#pragma once

#include "runtime/backend.hpp"

namespace fusemat::runtime::cpu {

/// By OpenBLAS, on fusemat's own threads. The result does not depend on their number.
void matmul(const MatmulCall& call);

}  // namespace fusemat::runtime::cpu
