// `unique`, its relatives and `isin`.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/order.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The sorted elements, and whether each is the first of its value.
Paired runs_of(Ref source) {
  const Ref sorted = detach(sort(flattened(std::move(source)), {}));
  const std::int64_t length = sorted->shape[0];
  if (length <= 1) return {sorted, uniform_like(sorted, DType::Bool, {length}, true)};
  const Ref before = slice_of(sorted, 0, 0, length - 1);
  Ref differs = step(Op::NotEqual, before, slice_of(sorted, 0, 1, length - 1));
  if (is_inexact(sorted->type)) differs = step(Op::LogicalAnd, std::move(differs), step(Op::Equal, before, before));
  return {sorted, pad(std::move(differs), {{1}, {0}}, true)};
}

}  // namespace

Ref unique(Ref source) {
  const auto [sorted, is_first] = runs_of(std::move(source));
  return compress(is_first, sorted, 0);
}

Paired unique_counts(Ref source) {
  const auto [sorted, is_first] = runs_of(std::move(source));
  const Ref starts = nonzero(is_first);
  return {gather(sorted, starts, 0, nullptr, current_mode()), diff(pad(starts, {{0}, {1}}, sorted->shape[0]), 1, 0)};
}

Paired unique_inverse(Ref source) {
  source = detach(std::move(source));
  const Ref values = unique(source);
  return {values, searchsorted(values, std::move(source), side::left)};
}

Ref isin(const Ref& source, Ref candidates) {
  const std::int64_t count = element_count(candidates->shape);
  if (count == 0 || element_count(source->shape) == 0) return uniform_like(source, DType::Bool, source->shape, false);
  const Ref sorted = sort(flattened(std::move(candidates)), {});
  const Ref elements = flattened(source);
  Ref place = step(Op::Minimum, searchsorted(sorted, elements, side::left), count - 1);
  return reshape(last_step(Op::Equal, gather(sorted, std::move(place), 0, nullptr, inner_mode()), elements),
                 source->shape);
}

}  // namespace fusemat::detail::ops
