#pragma once

// Each gives int64 counts if `weights` is null, and otherwise their sums.

#include <cstdint>

#include "fusemat/detail/ref.hpp"

namespace fusemat::detail::ops {

Ref histogram(Ref source, std::int64_t bins, double low, double high, Ref weights);
Ref histogram(Ref source, Ref edges, Ref weights);
Ref bincount(Ref keys, std::int64_t count, Ref weights);

}  // namespace fusemat::detail::ops
