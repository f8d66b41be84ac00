// Scatters, which pass over no more of their array than their values are worth.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "graph/node.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The places that a scatter writes to.
struct Places {
  Ref indices;  ///< with the extent of the values along `axis`
  int axis;
  const Indexing* operation;

  [[nodiscard]] std::int64_t count() const { return indices->shape[axis]; }
  /// 0, 1, ... along the indices.
  [[nodiscard]] Ref positions() const { return view(iota(count()), indices->shape, {Pick{.axis = axis}}); }
  [[nodiscard]] Ref read(Ref source) const { return gather(std::move(source), indices, axis, operation, inner_mode()); }
  [[nodiscard]] Ref write(Fold fold, const Ref& base, Ref values, Mode mode = inner_mode(), Ref mask = {}) const {
    return scatter(fold, base, indices, std::move(values), axis, operation, mode, std::move(mask));
  }
};

/// For each index, a number that only those of its place share: 1 more than the position of whichever of them wins
/// the place, or 0 if it is out of range. The memory for that is touched only where the indices point, so it needs no
/// filling.
Ref group_numbers(const Places& places, std::int64_t extent, Device device) {
  const DType type = unsigned_type_for(places.count());
  const Dims shape = replace_axis(places.indices->shape, places.axis, {extent});
  const Ref ballot = unfilled(type, shape, device);
  return places.read(places.write(Fold::Replace, ballot, cast_to(places.positions() + 1, type)));
}

/// The sum of each group of `values`, at the position that its number stands for.
Ref sums_of_groups(const Places& groups, const Ref& values) {
  const Dims shape = replace_axis(values->shape, groups.axis, {groups.count() + 1});
  const Ref zeros = uniform_like(values, values->type, shape, std::complex(-0.0, -0.0));
  return slice_of(groups.write(Fold::Sum, zeros, values), groups.axis, 1, groups.count());
}

}  // namespace

Ref scattered(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode) {
  if (element_count(values->shape) == 0) return base;
  const std::int64_t extent = merged_to_rank(base->shape, axis, values->shape.size())[axis];
  const Dims indices_shape = replace_axis(indices->shape, axis, {values->shape[axis]});
  const Places places{broadcast_to(std::move(indices), indices_shape, "scatter"), axis, operation};

  Ref mask;
  // Accurate sums take wide words for every place, which cost no more than the values do unless those are far fewer.
  if (fold == Fold::Sum && is_inexact(base->type) && places.count() > most_plain_terms && 2 * places.count() < extent) {
    const Device device = device_of(base->device ? base : (values->device ? values : places.indices));
    const Places groups{group_numbers(places, extent, device), axis, nullptr};
    values = sums_of_groups(groups, values);
    mask = step(Op::Equal, groups.indices, places.positions() + 1);
  }
  return places.write(fold, base, std::move(values), mode, std::move(mask));
}

}  // namespace fusemat::detail::ops
