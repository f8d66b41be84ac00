// The operations that are one view, or a view and a mask.

#include "fusemat/detail/ops/arrange.hpp"

#include <cstdlib>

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
  return chosen(std::move(kept), std::move(source), constant(type, {}));
}

Ref reversed(Ref source, AxisSet axes) {
  const Dims shape = source->shape;
  Picks picks = whole_axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (contains(axes, axis) && shape[axis] > 1) picks[axis] = {axis, shape[axis] - 1, -1};
  }
  return view(std::move(source), shape, picks);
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

Ref diag(Ref source, std::int64_t offset) {
  if (source->shape.size() == 2) return diagonal(std::move(source), offset, {0, 1});
  if (offset < -max_elements || offset > max_elements) fail<ValueError>("diag", "the offset {} is past 2^48", offset);
  const std::int64_t side = source->shape[0] + std::abs(offset);
  require_valid(Dims{side, side}, "diag");
  const Margins to_columns{{std::max<std::int64_t>(offset, 0)}, {std::max<std::int64_t>(-offset, 0)}};
  return triangle(broadcast_to(pad(std::move(source), to_columns, false), {side, side}, "diag"), offset, Op::Equal);
}

Ref flip(Ref source) {
  const AxisSet axes = every_axis(source->shape);
  return reversed(std::move(source), axes);
}

Ref flip(Ref source, const Dims& axes) {
  const AxisSet checked = checked_axes(axes, source->shape, "flip");
  return reversed(std::move(source), checked);
}

Ref squeeze(Ref source, const Dims& axes) {
  const Dims shape = source->shape;
  const AxisSet dropped = checked_axes(axes, shape, "squeeze");
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (contains(dropped, axis) && shape[axis] != 1) {
      fail<ShapeError>("squeeze", "axis {} of the shape {} has the extent {}, not 1", axis, shape_text(shape),
                       shape[axis]);
    }
  }
  return reshape(std::move(source), folded_shape(shape, dropped, Folded::Dropped));
}

Ref move_axis(Ref source, const Dims& from, const Dims& to) {
  const Dims shape = source->shape;
  const AxisSet moved = checked_axes(from, shape, "move_axis");
  const AxisSet taken = checked_axes(to, shape, "move_axis");
  Dims order = shape;
  for (int k = 0; k < from.size(); ++k) order[checked_axis(to[k], shape, "move_axis")] = from[k];
  for (int axis = 0, next = 0; axis < shape.size(); ++axis) {
    if (contains(taken, axis)) continue;
    while (contains(moved, next)) ++next;
    order[axis] = next++;
  }
  return transpose(std::move(source), order);
}

Ref sliding_window(Ref source, const Dims& lengths, const Dims& axes) {
  constexpr std::string_view what = "sliding_window";
  const Dims whole = source->shape;
  for (int k = 0; k < axes.size(); ++k) {
    const int axis = checked_axis(axes[k], whole, what);
    const std::int64_t extent = source->shape[axis];  // which is less if the axis is named twice
    if (lengths[k] < 0) fail<ValueError>(what, "the length {} is negative", lengths[k]);
    if (lengths[k] > extent) {
      fail<ShapeError>(what, "a window of {} is longer than axis {} of the shape {}", lengths[k], axis,
                       shape_text(source->shape));
    }
    require_valid(replace_axis(source->shape, axis, {extent - lengths[k] + 1, lengths[k]}), what);
    source = slide(std::move(source), axis, lengths[k]);
  }
  return source;
}

}  // namespace fusemat::detail::ops
