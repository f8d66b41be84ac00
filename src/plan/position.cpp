#include "plan/position.hpp"

namespace fusemat::plan {

Index dot(const Position& position, const Dims& strides) {
  Index sum;
  for (int axis = 0; axis < strides.size(); ++axis) sum = sum + position[axis] * strides[axis];
  return sum;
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
    Index linear;
    for (std::int64_t taken = 1; taken != element_count(part);) {
      if (taken < element_count(part)) {
        linear = linear * from[source] + (from[source] == 1 ? Index{} : position[source]);
        taken *= from[source++];
      } else {
        part.push_back(to[target++]);
      }
    }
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
  if (slice.word < 0) return {{slice.start}, {}};
  const int parameter = builder.bind({{jit::Parameter::Role::Number}, slice.word});
  return index_of(builder.add({.code = Code::Start, .parameter = parameter}, {0, extent - 1, slice.alignment}));
}

Position sliced(Builder& builder, const Position& position, const detail::PerAxis<Slice>& slices, const Dims& shape) {
  Position result(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    const Slice& slice = slices[axis];
    if (shape[axis] == 1) continue;
    result[axis] =
        start_of(builder, slice, shape[axis]) + (slice.axis < 0 ? Index{} : position[slice.axis] * slice.step);
  }
  return result;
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
