#include "ops/rules.hpp"

#include <fmt/ranges.h>

namespace fusemat::detail {

std::string to_string(const Dims& shape) { return ops::shape_text(shape); }

namespace ops {

std::string shape_text(Extents shape) { return fmt::format("{{{}}}", fmt::join(shape, ", ")); }

void require_valid(Extents shape, std::string_view what) {
  // Empty axes count as 1, so that the strides of an empty array cannot overflow either.
  WideInteger count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ShapeError>(what, "the shape {} has a negative extent", shape_text(shape));
    count *= std::max<std::int64_t>(extent, 1);
    if (count > max_elements) {
      fail<ShapeError>(what, "the shape {} is past the limit of 2^48 elements", shape_text(shape));
    }
  }
}

Dims resolve_shape(const Dims& source, Dims wanted, std::string_view what) {
  const Dims as_written = wanted;
  std::int64_t* const open = std::find(wanted.begin(), wanted.end(), -1);
  if (open != wanted.end()) *open = 1;
  if (std::count(wanted.begin(), wanted.end(), -1) > 0) {
    fail<ShapeError>(what, "only one extent of {} may be -1", shape_text(as_written));
  }
  require_valid(wanted, what);

  const std::int64_t count = element_count(source);
  const std::int64_t given = element_count(wanted);
  if (open != wanted.end() && given > 0) *open = count / given;
  if (element_count(wanted) != count || (open != wanted.end() && given == 0)) {
    fail<ShapeError>(what, "cannot arrange the {} elements of {} as {}", count, shape_text(source),
                     shape_text(as_written));
  }
  return wanted;
}

int checked_axis(std::int64_t axis, Extents shape, std::string_view what) {
  const std::int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank)
    fail<ShapeError>(what, "axis {} is out of range for the shape {}", axis, shape_text(shape));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

AxisSet checked_axes(const Dims& axes, const Dims& shape, std::string_view what) {
  AxisSet set = 0;
  for (const std::int64_t number : axes) {
    const int axis = checked_axis(number, shape, what);
    if (contains(set, axis)) {
      fail<ShapeError>(what, "axis {} of the shape {} is repeated in {}", axis, shape_text(shape), shape_text(axes));
    }
    set |= 1U << axis;
  }
  return set;
}

bool broadcast_into(std::span<std::int64_t> result, Extents shape) {
  const std::span<std::int64_t> aligned = result.last(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || shape[axis] == aligned[axis]) continue;
    if (aligned[axis] != 1) return false;
    aligned[axis] = shape[axis];
  }
  return true;
}

Dims broadcast_shapes(const Dims& a, const Dims& b, std::string_view what) {
  Dims result = a.size() >= b.size() ? a : b;
  if (!broadcast_into(result, a.size() >= b.size() ? b : a)) {
    fail<ShapeError>(what, "the shapes {} and {} do not broadcast", shape_text(a), shape_text(b));
  }
  require_valid(result, what);
  return result;
}

}  // namespace ops
}  // namespace fusemat::detail
