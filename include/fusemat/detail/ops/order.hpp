#pragma once

// Sorting, selection, and what is made of them.

#include <span>

#include "fusemat/detail/ops/reduce.hpp"

namespace fusemat::detail::ops {

/// The options of a sort.
struct Sorting {
  std::int64_t axis = -1;
  bool is_reversed = false;  ///< from what the function does by default
};

Ref sort(Ref source, const Sorting& sorting);
Ref argsort(Ref source, const Sorting& sorting);

struct Paired {
  Ref values, others;
};

/// With their places.
Paired top_k(const Ref& source, std::int64_t k, const Sorting& sorting);

Ref median(Ref source, const Over& over);
Ref nanmedian(Ref source, const Over& over);
/// It has a first axis for `shares`.
Ref quantiles(Ref source, std::span<const double> shares, const Over& over);
Ref quantile(Ref source, double share, const Over& over);

/// These wait for the number of values, which their shapes depend on.
Ref unique(Ref source);
Paired unique_counts(Ref source);
Paired unique_inverse(Ref source);

Ref isin(const Ref& source, Ref candidates);

}  // namespace fusemat::detail::ops
