// From subscripts to picks.

#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_index(std::int64_t index, Extents shape, std::size_t axis) {
  fail<IndexError>("subscript", "index {} is out of range for axis {} of the shape {}", index, axis, shape_text(shape));
}

std::int64_t checked_index(std::int64_t index, Extents shape, std::size_t axis) {
  const std::int64_t extent = shape[axis];
  if (index < -extent || index >= extent) refuse_index(index, shape, axis);
  return index < 0 ? index + extent : index;
}

/// Where `bound` lies on an axis of this extent, kept from `low` to `low + extent`.
std::int64_t resolve(std::int64_t bound, std::int64_t extent, std::int64_t low, std::int64_t otherwise) {
  if (bound >= 0) return std::min(bound, low + extent);
  return bound == Subscript::omitted ? otherwise : std::max(bound + extent, low);
}

struct Positions {
  std::int64_t start, count, step;
};

/// Those that `range` selects from an axis of this extent, as Python does.
Positions positions_in(const Subscript& range, std::int64_t extent) {
  if (range.step == 0) fail<ValueError>("range", "the step cannot be 0");
  const bool forward = range.step > 0;
  const std::int64_t begin =
      forward ? resolve(range.begin, extent, 0, 0) : resolve(range.begin, extent, -1, extent - 1);
  const std::int64_t end = forward ? resolve(range.end, extent, 0, extent) : resolve(range.end, extent, -1, -1);
  // A start or a step that is never used may be of any size, and would overflow when multiplied by a stride.
  if (forward ? end <= begin : end >= begin) return {0, 0, 1};
  if (range.step == 1) return {begin, end - begin, 1};
  const std::int64_t count = ((forward ? end - 1 : end + 1) - begin) / range.step + 1;
  return {begin, count, count > 1 ? range.step : 1};
}

}  // namespace

std::int64_t checked_position(Extents shape, Extents index) {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + checked_index(index[axis], shape, axis);
  }
  return position;
}

[[gnu::flatten]] Selection select(Extents shape, std::span<const Subscript> subscripts) {
  Selection part;
  const auto add_range = [&](Positions positions) {
    part.picks.push_back({part.shape.size(), positions.start, positions.step});
    part.shape.push_back(positions.count);
  };
  std::size_t axis = 0;
  for (const Subscript& subscript : subscripts) {
    switch (subscript.form) {
      case Subscript::Form::Slice: add_range(positions_in(subscript, shape[axis++])); break;
      case Subscript::Form::Index:
        part.picks.push_back({.start = checked_index(subscript.begin, shape, axis++)});
        break;
      case Subscript::Form::Inserted: part.shape.push_back(1); break;
    }
  }
  while (axis < shape.size()) add_range({0, shape[axis++], 1});
  for (const std::int64_t extent : shape) part.whole.push_back(extent);
  return part;
}

Footprint footprint(const Selection& part, const Dims& strides) {
  Footprint result{nullptr, 0, part.shape, row_major_strides(part.shape)};
  if (element_count(part.shape) == 0) return result;
  for (int axis = 0; axis < strides.size(); ++axis) {
    const Pick& pick = part.picks[axis];
    result.first += pick.start * strides[axis];
    if (pick.axis >= 0) result.strides[pick.axis] = pick.step * strides[axis];
  }
  return result;
}

Footprint footprint(const Handle& array, const Selection& part) {
  Footprint result = footprint(part, row_major_strides(part.whole));
  result.array = &array;
  return result;
}

Ref subscript(Ref source, std::span<const Subscript> subscripts) {
  const Selection part = select(source->shape, subscripts);
  return view(std::move(source), part.shape, part.picks);
}

}  // namespace fusemat::detail::ops
