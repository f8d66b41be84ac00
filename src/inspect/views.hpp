#pragma once

// Views and reshapes, as a user would write them.

#include <functional>
#include <string>

#include "jit/emit/expression.hpp"
#include "plan/graph.hpp"

namespace fusemat::plan {

/// Where a slice starts, or how long it is: `symbol`, or without one `value`.
struct Quantity {
  std::int64_t value = 0;
  std::string symbol{};
};

/// `source`, of the shape `whole`, seen through `slices` as an array of the shape `part`.
jit::Expression spell_view(jit::Expression source, const Dims& whole, Slices slices, const Dims& part,
                           const std::function<Quantity(int axis)>& start_along,
                           const std::function<Quantity(int axis)>& late_length_along);

jit::Expression spell_reshape(const jit::Expression& source, const Dims& from, const Dims& to);

/// Whether `view` of an array of the shape `whole` does no more than broadcasting would.
bool only_broadcasts(const Definition& view, const Dims& whole);

/// As `axis(1)` or `axes(0, 2)`.
jit::Expression spell_axes(std::span<const int> axes);

}  // namespace fusemat::plan
