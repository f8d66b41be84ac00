#pragma once

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

/// `matmul(softmax(scores, axis(-1)), values)`, but a row of -inf gives zeros. If `causal`, a query leaves out the keys
/// after its own, and the last query is at the last key.
///
/// `scores` is {batch..., queries, keys}, of float or double. `values` is {batch..., keys, columns}, of that type or,
/// beside float, of a 16-bit one. The two have one rank, their batch axes broadcast, and no axis is empty.
Ref softmax_weighted(Ref scores, Ref values, bool causal, Mode mode);

}  // namespace fusemat::detail::ops
