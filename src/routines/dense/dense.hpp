#pragma once

// The dense factorisations and solvers. An operand is {count, rows, columns}, of float, double or a complex type, with
// no empty axis and fewer than 2^31 elements in a matrix. It may lie at any strides, and is never overwritten.
//
// LAPACK stores columns, so each result that is a matrix comes transposed, as {count, columns, rows}. A `status` is an
// int32 for each matrix, and 0 if all went well. If it is not, the results may be anything, but for those of `lu`.

#include "routines/routine.hpp"

namespace fusemat::routines {

/// (a, b) gives (x, status) with a x = b.
extern const Routine solve;

/// (a, b) gives x. The options say whether it reads the lower triangle, and whether it takes the diagonal for ones.
extern const Routine solve_triangular;

/// (a) gives (factors, swaps, status, order). L lies below the diagonal, and U on and above it. Step k exchanged rows k
/// and `swaps[k] - 1`, which left row `order[k]` of `a` in row k. The status says whether a pivot was 0.
extern const Routine lu;

/// (a) gives (l, status), and reads only the lower triangle. What lies above the diagonal of `l` may be anything.
extern const Routine cholesky;

/// (a) gives (r, q). `r` has the shape of `a`, and anything below its diagonal. The option counts the columns of `q`.
extern const Routine qr;

/// (a) gives (values, status, vectors). The option says whether it finds vectors. `a` is Hermitian in both its halves,
/// as cuSOLVER's batched call has been known to stop early on the strength of the half that it should not read.
extern const Routine eigh;

/// (a) gives (values, status, u, vh), and takes no matrix that is wider than tall. The option counts the columns of
/// `u`; with 0 it finds no vectors.
extern const Routine svd;

}  // namespace fusemat::routines
