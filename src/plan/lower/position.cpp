#include "plan/lower/position.hpp"

#include "base/rounding.hpp"

namespace fusemat::plan {

namespace {

/// A form may reach this far for nothing, as kernels still compute it in 32 bits.
constexpr double free_reach = 0x1p29;
/// The terms of a form are multiplied out only below this, so that they fit 64 bits until they have cancelled.
constexpr double safe_reach = 0x1p60;

Index plain_dot(const Position& position, const Dims& strides) {
  Index sum;
  for (int axis = 0; axis < strides.size(); ++axis) sum = sum + position[axis] * strides[axis];
  return sum;
}

}  // namespace

// The terms of a position may be far larger than the position: those of a remainder cancel, and past a guard nobody
// uses it. Each map would multiply them again, so those that do not cancel here are wrapped onto their axes first.
Index dot(Builder& builder, Position position, const Dims& shape, const Dims& strides) {
  double uncancelled = 0;
  double needed = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const double stride = magnitude(strides[axis]);
    uncancelled += builder.reach(position[axis]) * stride;
    needed += static_cast<double>(shape[axis]) * stride;
  }
  if (uncancelled < safe_reach) {
    Index sum = plain_dot(position, strides);
    if (builder.reach(sum) <= std::max(free_reach, 4 * needed)) return sum;
  }
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (builder.reach(position[axis]) > 4 * static_cast<double>(shape[axis])) {
      position[axis] = index_of(builder.remainder(position[axis], shape[axis]));
    }
  }
  return plain_dot(position, strides);
}

// A remainder is written as the dividend less a multiple of the quotient, so the two cancel when they are put together.
Position unravel(Builder& builder, const Index& linear, const Dims& shape) {
  const Dims strides = row_major_strides(shape);
  Position position(shape.size());
  Index before;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const Index through = builder.quotient(linear, strides[axis]);
    position[axis] = through - before * shape[axis];
    before = through;
  }
  return position;
}

Position reshaped(Builder& builder, const Position& position, const Dims& from, const Dims& to) {
  Position result;
  for (int source = 0, target = 0; target < to.size();) {
    // Take the fewest axes of each shape that hold equally many elements, so that only true splits divide.
    Dims part{to[target++]};
    Dims taken;
    Position inside;
    while (element_count(taken) != element_count(part)) {
      if (element_count(taken) < element_count(part)) {
        inside.push_back(from[source] == 1 ? Index{} : position[source]);
        taken.push_back(from[source++]);
      } else {
        part.push_back(to[target++]);
      }
    }
    const Index linear = dot(builder, std::move(inside), taken, row_major_strides(taken));
    std::ranges::move(unravel(builder, linear, part), std::back_inserter(result));
  }
  return result;
}

Position broadcast_from(const Position& position, const Dims& shape) {
  Position result(position.end() - shape.size(), position.end());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) result[axis] = {};
  }
  return result;
}

Index start_of(Builder& builder, const Slice& slice, std::int64_t extent) {
  if (slice.word < 0 && !slice.is_passed) return {{slice.start}, {}};
  // With an alignment of its own, it shares no parameter with a number that happens to be equal.
  const int parameter =
      builder.bind({{jit::Parameter::Role::Number}, slice.is_passed ? slice.start : slice.word, slice.is_passed, 1});
  return index_of(builder.add({.code = Code::Start, .parameter = parameter}, {0, extent - 1, slice.alignment}));
}

Position sliced(Builder& builder, const Position& position, const Dims& part, const Slices& slices, const Dims& whole) {
  Position result(whole.size());
  for (int axis = 0; axis < whole.size(); ++axis) {
    const Slice& slice = slices[axis];
    if (whole[axis] == 1) continue;
    result[axis] = start_of(builder, slice, whole[axis]);
    if (slice.axis < 0) continue;
    result[axis] = result[axis] + dot(builder, {position[slice.axis]}, {part[slice.axis]}, {slice.step});
  }
  return result;
}

Position viewed(Builder& builder, const Position& position, const Value& view, const Dims& whole) {
  if (view.op == Op::View) return sliced(builder, position, view.shape, view.slices, whole);
  if (view.op == Op::Reshape) return reshaped(builder, position, view.shape, whole);
  const int axis = slid_axis(view, whole);
  Position result(position.begin(), position.end() - 1);
  result[axis] = dot(builder, {position[axis], position.back()}, {view.shape[axis], view.shape[whole.size()]}, {1, 1});
  return result;
}

Position extended(Builder& builder, Position position, const Value& extension, const Dims& whole) {
  const int axis = extended_axis(extension, whole);
  const Slice& slice = extension.slices[axis];
  const std::int64_t extent = whole[axis];
  Index index = position[axis] + start_of(builder, slice, extent);
  const std::int64_t margin = std::max(-slice.start, slice.start + extension.shape[axis] - extent);
  if (margin >= extent && extension.op != Op::Clamp && extent > 1) {  // it goes round more than once
    const std::int64_t period = extension.op == Op::Wrap ? extent : 2 * (extent - (extension.op == Op::Mirror ? 1 : 0));
    index = index_of(builder.remainder(index + round_up(-slice.start, period), period));
  }
  position[axis] = extent == 1 ? Index{} : builder.extended(extension.op, index, extent);
  return position;
}

Position along_axes(Builder& builder, Position position, const Index& linear, const Dims& shape, detail::AxisSet axes) {
  Dims folded = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!detail::contains(axes, axis)) folded[axis] = 1;
  }
  const Position inside = unravel(builder, linear, folded);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (detail::contains(axes, axis)) position[axis] = inside[axis];
  }
  return position;
}

Position add_outer_axes(Builder& builder, const Dims& shape, detail::AxisSet skipped) {
  Position position(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || detail::contains(skipped, axis)) continue;
    position[axis] = builder.coordinate(builder.add_axis({.extent = {shape[axis]}}));
  }
  return position;
}

}  // namespace fusemat::plan
