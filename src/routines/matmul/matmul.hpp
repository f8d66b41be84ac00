#pragma once

#include "routines/routine.hpp"

namespace fusemat::routines {

/// As recorded: {batch..., m, k} times {batch..., k, n}, of one rank and one type (no bool), with batch axes that
/// broadcast. 16-bit floats yield float.
///
/// As called, after `plan/passes/products.cpp`: both are {batches, rows, columns} of a type that BLAS has. A scalar
/// that scales the product may follow, and then a dense addend: one row, or of the result's shape.
extern const Routine matmul;

}  // namespace fusemat::routines
