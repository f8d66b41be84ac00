// The elements of tiled reductions and of attention.

#include "plan/lower/elements.hpp"

namespace fusemat::plan {
namespace {

/// Puts the axes of the kernel that `axes` of `at` run along on `side`, unless it has some there already.
void put_on_side(Builder& builder, Axis::Side side, const Position& at, detail::AxisSet axes) {
  if (builder.kernel.axis_along(side) >= 0) return;
  jit::Varies varies = 0;
  for (int axis = 0; axis < std::ssize(at); ++axis)
    varies |= detail::contains(axes, axis) ? builder.varies(at[axis]) : 0;
  for (int axis = 0; axis < builder.kernel.axis_count(); ++axis) {
    Axis& own = builder.kernel.axes[axis];
    if ((varies & jit::axis_bits(axis)) != 0 && own.side == Axis::Side::None && own.role != Axis::Role::Nested)
      own.side = side;
  }
}

}  // namespace

Id Elements::product(const Value& value, const Site& site) {
  const Dims& shape = graph.operand(value, 0).shape;
  const bool is_tiled = uses_tiles && value.tiling.is_tiled();
  if (is_tiled) {
    put_on_side(builder, Axis::Side::Rows, site.at, value.tiling.sides.rows);
    put_on_side(builder, Axis::Side::Columns, site.at, value.tiling.sides.columns);
  }
  Position at = reshaped(builder, site.at, value.shape, folded_shape(shape, value.along.axes));
  const int first = builder.kernel.axis_count();
  const auto add_depth = [&](detail::AxisSet axes) {
    const int depth = builder.add_axis({.role = Axis::Role::Nested,
                                        .extent = {folded_count(shape, axes)},
                                        .side = is_tiled ? Axis::Side::Depth : Axis::Side::None,
                                        .sequential = value.tiling.sequential});
    at = along_axes(builder, at, builder.coordinate(depth), shape, axes);
  };
  if (is_tiled && value.tiling.slides) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (detail::contains(value.along.axes, axis) && shape[axis] > 1) add_depth(1U << axis);
    }
  } else {
    add_depth(value.along.axes);
  }
  const int axes = builder.kernel.axis_count() - first;
  return builder.add({.code = Code::Reduce,
                      .type = value.type,
                      .fold = value.along.fold,
                      .operands = {element(value.operands[0], {at, site.guard})},
                      .axis = first,
                      .axes = axes});
}

/// The partition keeps its last two axes whole, so that each is one of the kernel's.
Id Elements::attend(const Value& value, const Site& site) {
  const int last = value.shape.size() - 1;
  put_on_side(builder, Axis::Side::Rows, site.at, 1U << (last - 1));
  put_on_side(builder, Axis::Side::Values, site.at, 1U << last);
  const int keys = builder.add_axis({.role = Axis::Role::Inner,
                                     .extent = {graph.operand(value, 0).shape[last]},
                                     .side = Axis::Side::Columns,
                                     .causal = value.along.fold == Fold::CausalSoftmax});
  std::vector<Id> operands;
  for (const int k : {0, 1}) {
    Site own = site;
    own.at[last - k] = builder.coordinate(keys);
    operands.push_back(broadcast(value, k, own));
  }
  return builder.add({.code = Code::Attend, .type = value.type, .operands = std::move(operands), .axis = keys});
}

}  // namespace fusemat::plan
