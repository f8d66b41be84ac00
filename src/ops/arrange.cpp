// The operations that are one view, or a view and a mask.

#include "fusemat/detail/ops/arrange.hpp"

#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// Keeps the elements whose column stands in the relation `keep` to that of the diagonal.
Ref triangle(Ref source, std::int64_t offset, Op keep) {
  const Dims shape = source->shape;
  const DType type = source->type;
  const std::int64_t rows = shape[shape.size() - 2];
  const std::int64_t cols = shape[shape.size() - 1];
  Ref kept = step(keep, iota(cols), positions_along(0, 2, rows) + std::clamp(offset, -rows, cols));
  // The primitive, unlike `where`, leaves 16-bit floats as they are.
  std::array operands{std::move(kept), std::move(source), constant(type, {})};
  return elementwise(Op::Where, type, shape, operands, current_mode());
}

}  // namespace

Ref transpose(Ref source) {
  Dims order;
  for (int axis = source->shape.size() - 1; axis >= 0; --axis) order.push_back(axis);
  return transpose(std::move(source), order);
}

Ref transpose(Ref source, const Dims& order) {
  checked_axes(order, source->shape, "transpose");
  Dims shape = source->shape;
  Picks picks = whole_axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int from = checked_axis(order[axis], source->shape, "transpose");
    shape[axis] = source->shape[from];
    picks[from].axis = axis;
  }
  return view(std::move(source), shape, picks);
}

Ref reshape_to(Ref source, const Dims& shape) {
  const Dims resolved = resolve_shape(source->shape, shape, "reshape");
  return reshape(std::move(source), resolved);
}

Ref broadcast_to(Ref source, const Dims& shape, std::string_view what) {
  if (source->shape == shape) return source;
  require_valid(shape, what);
  Picks picks;
  int axis = shape.size() - source->shape.size();
  for (const std::int64_t extent : source->shape) {
    if (axis < 0 || (extent != shape[axis] && extent != 1)) {
      fail<ShapeError>(what, "the shape {} does not broadcast to {}", shape_text(source->shape), shape_text(shape));
    }
    picks.push_back(extent == shape[axis] ? Pick{.axis = axis} : Pick{});
    ++axis;
  }
  return view(std::move(source), shape, picks);
}

Ref diagonal(Ref source, std::int64_t offset, const Dims& axes) {
  const Dims whole = source->shape;
  const AxisSet plane = checked_axes(axes, whole, "diagonal");
  Dims shape;
  Picks picks;
  for (int axis = 0; axis < whole.size(); ++axis) {
    picks.push_back({.axis = shape.size()});
    if (!contains(plane, axis)) shape.push_back(whole[axis]);
  }

  const int down = checked_axis(axes[0], whole, "diagonal");
  const int across = checked_axis(axes[1], whole, "diagonal");
  offset = std::clamp(offset, -whole[down], whole[across]);
  picks[down] = {.axis = shape.size(), .start = std::max<std::int64_t>(-offset, 0)};
  picks[across] = {.axis = shape.size(), .start = std::max<std::int64_t>(offset, 0)};
  shape.push_back(std::min(whole[down] - picks[down].start, whole[across] - picks[across].start));
  return view(std::move(source), shape, picks);
}

Ref tril(Ref source, std::int64_t offset) { return triangle(std::move(source), offset, Op::LessEqual); }

Ref triu(Ref source, std::int64_t offset) { return triangle(std::move(source), offset, Op::GreaterEqual); }

}  // namespace fusemat::detail::ops
