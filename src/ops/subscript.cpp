// From subscripts to picks.

#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

std::int64_t checked_index(std::int64_t index, Extents shape, std::size_t axis) {
  const std::int64_t extent = shape[axis];
  if (index < -extent || index >= extent) {
    fail<IndexError>("subscript", "index {} is out of range for axis {} of the shape {}", index, axis,
                     shape_text(shape));
  }
  return index < 0 ? index + extent : index;
}

/// Adds to `part` the positions that `range` selects from an axis of this extent, as Python does.
void add_range(Selection& part, const Range& range, std::int64_t extent) {
  if (range.step == 0) fail<ValueError>("range", "the step cannot be 0");
  const bool forward = range.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto resolve = [&](const Bound& bound, std::int64_t otherwise) {
    if (!bound.position) return otherwise;
    return std::clamp(*bound.position < 0 ? *bound.position + extent : *bound.position, low, high);
  };
  const std::int64_t begin = resolve(range.begin, forward ? low : high);
  const std::int64_t end = resolve(range.end, forward ? high : low);

  const bool empty = forward ? end <= begin : end >= begin;
  const std::int64_t last = forward ? end - 1 : end + 1;
  const std::int64_t count = empty ? 0 : (last - begin) / range.step + 1;
  // A start or a step that is never used may be of any size, and would overflow when multiplied by a stride.
  part.picks.push_back({part.shape.size(), empty ? 0 : begin, count > 1 ? range.step : 1});
  part.shape.push_back(count);
}

}  // namespace

std::int64_t checked_position(Extents shape, Extents index) {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + checked_index(index[axis], shape, axis);
  }
  return position;
}

Selection select(Extents shape, std::span<const Subscript> subscripts) {
  Selection part{Dims(shape.begin(), shape.end()), {}, {}};
  std::size_t axis = 0;
  for (const Subscript& subscript : subscripts) {
    switch (subscript.form) {
      case Subscript::Form::Index:
        part.picks.push_back({.start = checked_index(subscript.index, shape, axis++)});
        break;
      case Subscript::Form::Slice: add_range(part, subscript.slice, shape[axis++]); break;
      case Subscript::Form::Inserted: part.shape.push_back(1); break;
    }
  }
  while (axis < shape.size()) add_range(part, all, shape[axis++]);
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
