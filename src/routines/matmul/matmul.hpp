#pragma once

#include "routines/routine.hpp"

namespace fusemat::routines {

/// As recorded: {batch..., m, k} times {batch..., k, n}, of one rank and one type (no bool), with batch axes that
/// broadcast. 16-bit floats yield float.
///
/// As called, after the passes: both have the same batch axes, one or more, and a type that BLAS has. A scalar that
/// scales the product may follow, and then a dense addend of the result's type: one row, or as large as the result.
/// That may have any shape of the right size, and the type of 16-bit factors.
extern const Routine matmul;

}  // namespace fusemat::routines
