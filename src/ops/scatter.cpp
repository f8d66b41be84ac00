// Scatters whose results do not suffer from the order in which their values arrive.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// A reduction, too, adds so many terms one after another.
constexpr std::int64_t most_plain_terms = 16;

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

/// `base` plus `values`, each place added up with twice the digits of their type.
Ref wide_sums(const Ref& base, const Places& places, const Ref& values, Mode mode) {
  if (real_type(base->type) == DType::Float32) {
    const DType wide = is_complex(base->type) ? DType::Complex128 : DType::Float64;
    return cast_to(places.write(Fold::Sum, cast_to(base, wide), cast_to(values, wide)), base->type, mode);
  }
  if (is_complex(base->type)) {
    const auto sums_of = [&](Op part) { return wide_sums(step(part, base), places, step(part, values), inner_mode()); };
    return step_with(mode, Op::MakeComplex, sums_of(Op::Real), sums_of(Op::Imag));
  }
  const Ref pairs =
      places.write(Fold::CompensatedSum, step(Op::MakeComplex, base, -0.0), cast_to(values, DType::Complex128));
  return step_with(mode, Op::Add, step(Op::Real, pairs), step(Op::Imag, pairs));
}

/// For each index, a number that only those of its place share: 1 more than the position of whichever of them wins
/// the place, or 0 if it is out of range. The memory for that is touched only where the indices point, so it needs no
/// filling.
Ref group_numbers(const Places& places, std::int64_t extent, Device device) {
  DType type = DType::UInt8;
  while (!fits(places.count(), type)) type = integer_type(false, 2 * static_cast<std::size_t>(size_of(type)));
  const Dims shape = replace_axis(places.indices->shape, places.axis, {extent});
  const auto bytes = static_cast<std::size_t>(element_count(shape) * size_of(type));
  const Ref ballot = stored(type, shape, allocate(device, bytes), device);
  return places.read(places.write(Fold::Replace, ballot, cast_to(places.positions() + 1, type)));
}

/// The sum of each group of `values`, at the position that its number stands for.
Ref sums_of_groups(const Places& groups, const Ref& values) {
  const Dims shape = replace_axis(values->shape, groups.axis, {groups.count() + 1});
  const Ref zeros = uniform_like(values, values->type, shape, std::complex(-0.0, -0.0));
  return slice_of(wide_sums(zeros, groups, values, inner_mode()), groups.axis, 1, groups.count());
}

}  // namespace

Ref scattered(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode) {
  if (element_count(values->shape) == 0) return base;
  const std::int64_t extent = merged_to_rank(base->shape, axis, values->shape.size())[axis];
  const Dims indices_shape = replace_axis(indices->shape, axis, {values->shape[axis]});
  const Places places{broadcast_to(std::move(indices), indices_shape, operation->name), axis, operation};

  Ref mask;
  if (fold == Fold::Sum && is_inexact(base->type) && places.count() > most_plain_terms) {
    // A wide copy of the whole array costs no more than the values do, unless they are far fewer.
    if (2 * places.count() >= extent) return wide_sums(base, places, values, mode);
    const Device device = device_of(base->device ? base : (values->device ? values : places.indices));
    const Places groups{group_numbers(places, extent, device), axis, nullptr};
    values = sums_of_groups(groups, values);
    mask = step(Op::Equal, groups.indices, places.positions() + 1);
  }
  return places.write(fold, base, std::move(values), mode, std::move(mask));
}

}  // namespace fusemat::detail::ops
