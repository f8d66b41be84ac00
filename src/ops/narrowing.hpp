#pragma once

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

/// Every computation on 16-bit floats yields float, even one like `max(x, 0)` that only chooses among them. This casts
/// such a `factor` back to the type of its 16-bit `partner`, which then need not be widened. It changes no value.
Ref narrowed_for(Ref factor, DType partner);

}  // namespace fusemat::detail::ops
