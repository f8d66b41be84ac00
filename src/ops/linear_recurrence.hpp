#pragma once

// Runs a linear recurrence along few, long lines in parallel.

#include <functional>
#include <vector>

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

/// A number, and if it is carried at twice the precision of a double, what rounding has left out of it.
struct Precise {
  Ref high;
  Ref low{};
};

Precise operator+(const Precise& a, const Precise& b);
Precise operator*(const Precise& a, const Precise& b);

struct LinearRecurrence {
  int order;    ///< how many states it reads
  int outputs;  ///< more that it only gives
  DType type;
  std::function<std::vector<Precise>(std::span<const Precise> states, std::span<const Precise> inputs)> next;
};

/// Every state and output, from rest, along `axis` of `inputs`, which have one shape.
std::vector<Precise> run_from_rest(const LinearRecurrence& recurrence, const std::vector<Precise>& inputs, int axis,
                                   std::string_view what);

}  // namespace fusemat::detail::ops
