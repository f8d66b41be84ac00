// From subscripts to picks.

#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

[[noreturn]] void refuse_index(std::int64_t index, Extents shape, std::size_t axis) {
  fail<IndexError>("subscript", "index {} is out of range for axis {} of the shape {}", index, axis, shape_text(shape));
}

std::int64_t checked_index(std::int64_t index, Extents shape, std::size_t axis) {
  const std::int64_t extent = shape[axis];
  if (index < -extent || index >= extent) refuse_index(index, shape, axis);
  return index < 0 ? index + extent : index;
}

/// Where `bound` lies on an axis of this extent, kept from `low` to `low + extent`.
std::int64_t resolve(const Bound& bound, std::int64_t extent, std::int64_t low, std::int64_t otherwise) {
  if (!bound.position) return otherwise;
  return *bound.position < 0 ? std::max(*bound.position + extent, low) : std::min(*bound.position, low + extent);
}

/// Adds to `part` the positions that `range` selects from an axis of this extent, as Python does.
[[gnu::always_inline]] inline void add_range(Selection& part, const Range& range, std::int64_t extent) {
  std::int64_t begin = 0;
  std::int64_t count = 0;
  if (range.step > 0) {
    begin = resolve(range.begin, extent, 0, 0);
    count = std::max<std::int64_t>(resolve(range.end, extent, 0, extent) - begin, 0);
    if (range.step > 1 && count > 0) count = (count - 1) / range.step + 1;
  } else if (range.step < 0) {
    begin = resolve(range.begin, extent, -1, extent - 1);
    const std::int64_t end = resolve(range.end, extent, -1, -1);
    if (end < begin) count = (end + 1 - begin) / range.step + 1;
  } else {
    fail<ValueError>("range", "the step cannot be 0");
  }
  // A start or a step that is never used may be of any size, and would overflow when multiplied by a stride.
  part.picks.push_back({part.shape.size(), count > 0 ? begin : 0, count > 1 ? range.step : 1});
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
