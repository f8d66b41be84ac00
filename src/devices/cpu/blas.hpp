#pragma once

#include "devices/backend.hpp"

namespace fusemat::devices::cpu {

/// By OpenBLAS, on fusemat's own threads. The result does not depend on their number.
void matmul(const MatmulCall& call);

}  // namespace fusemat::devices::cpu
