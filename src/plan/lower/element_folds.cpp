// The elements of reductions, scans and sorts.

#include "base/rounding.hpp"
#include "plan/lower/elements.hpp"
#include "plan/lower/lengths.hpp"

namespace fusemat::plan {
namespace {

/// `guard`, and that the term of `reduction` at `at` lies within its late lengths.
Id counts(Builder& builder, Id guard, const Value& reduction, const Position& at, const Dims& shape) {
  for (int axis = 0; axis < reduction.lengths.size(); ++axis) {
    if (!detail::contains(reduction.along.axes, axis)) continue;
    guard = within_length(builder, guard, at[axis], reduction.lengths[axis], shape[axis]);
  }
  return guard;
}

}  // namespace

Id Elements::fold(const Value& value, Code code, Id term, int axis, Id guard) {
  return builder.add(
      {.code = code, .type = value.type, .fold = value.along.fold, .operands = {term}, .guard = guard, .axis = axis});
}

/// An axis of `length` for a fold at `site`: the inner one if all its threads agree on the site, or else a nested
/// one.
int Elements::fold_axis(std::int64_t length, const Position& at, Id guard) {
  jit::Varies varies = guard == no_id ? 0 : builder.kernel[guard].varies;
  for (const Index& index : at) varies |= builder.varies(index);
  bool in_nested = false;
  for (int axis = 0; axis < builder.kernel.axis_count(); ++axis) {
    in_nested =
        in_nested || (builder.kernel.axes[axis].role == Axis::Role::Nested && (varies & jit::axis_bits(axis)) != 0);
  }
  for (int axis = 0; axis < builder.kernel.axis_count(); ++axis) {
    const Axis::Role role = builder.kernel.axes[axis].role;
    const bool is_taken = builder.kernel.axes[axis].sequential || builder.kernel.axes[axis].side == Axis::Side::Depth ||
                          builder.kernel.axis_along(Axis::Side::Values) >= 0 ||
                          builder.kernel.axes[axis].turns != Axis::Turns::None;
    const bool crosses = folds_across && role == Axis::Role::Outer && !in_nested &&
                         (varies & jit::axis_bits(builder.kernel.inner_axis())) != 0;
    const bool usable =
        !is_taken && (crosses || role == Axis::Role::Nested || (role == Axis::Role::Inner && !in_nested));
    if (usable && builder.extent(axis) == length && (varies & jit::axis_bits(axis)) == 0) return axis;
  }
  return builder.add_axis({Axis::Role::Nested, {length}});
}

/// The partition keeps chunks in their own frame, where each has a block.
Id Elements::reduce_chunk(const Value& value, const Site& site) {
  const Value& source = graph.operand(value, 0);
  const int axis = builder.kernel.inner_axis();
  const Index linear = site.at[0] * value.chunk + builder.coordinate(axis);
  const Site term{unravel(builder, linear, source.shape), builder.within(no_id, linear, source.size())};
  return fold(value, Code::Reduce, element(value.operands[0], term), axis,
              counts(builder, term.guard, value, term.at, source.shape));
}

Id Elements::reduce(const Value& value, const Site& site) {
  if (value.chunk != 0) return reduce_chunk(value, site);
  const Value& source = graph.operand(value, 0);
  const int axis = fold_axis(source.size() / value.size(), site.at, site.guard);
  const Position row = reshaped(builder, site.at, value.shape, folded_shape(source.shape, value.along.axes));
  const Position at = along_axes(builder, row, builder.coordinate(axis), source.shape, value.along.axes);
  return fold(value, Code::Reduce, element(value.operands[0], {at, site.guard}), axis,
              counts(builder, no_id, value, at, source.shape));
}

/// The partition keeps a scan in its own frame, where its axis is the inner one.
Id Elements::scan(const Value& value, const Site& site) {
  if (value.links) {
    const bool packs = value.packs();  // and then only counts its flags
    return builder.add(
        {.code = Code::Scan,
         .type = packs ? DType::Int32 : value.type,
         .fold = packs ? Fold::Sum : value.along.fold,
         .operands = {element(packs ? value.operands.back() : value.operands[0], site)},
         .bound = {ceil_div(graph.operand(value, 0).shape[value.axis()], value.chunk)},
         .parameter = bind_pointer(jit::Parameter::Role::Board, value.operands[1], graph.operand(value, 1)),
         .axis = builder.kernel.inner_axis(),
         .width = value.interleaved});
  }
  const Id running = fold(value, Code::Scan, element(value.operands[0], site), builder.kernel.inner_axis());
  if (value.chunk == 0) return running;
  Position chunk = site.at;
  chunk[value.axis()] = builder.quotient(site.at[value.axis()], value.chunk);
  return builder.add({.type = value.type,
                      .op = multiplies(value.along.fold) ? Op::Multiply : Op::Add,
                      .fold = value.along.fold,
                      .operands = {element(value.operands[1], {chunk}), running}});
}

/// Likewise.
Id Elements::order(const Value& value, const Site& site) {
  Instruction ordering{
      .code = Code::Order, .type = value.type, .fold = value.along.fold, .axis = builder.kernel.inner_axis()};
  for (int k = 0; k < std::ssize(value.operands); ++k) ordering.operands.push_back(broadcast(value, k, site));
  return builder.add(std::move(ordering));
}

}  // namespace fusemat::plan
