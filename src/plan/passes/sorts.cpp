#include <utility>

#include "base/rounding.hpp"
#include "jit/kernel.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"
#include "routines/order/order.hpp"

namespace fusemat::plan {
namespace {

template <class AnyGraph>
bool needs_routine(const AnyGraph& graph, const Value& value, const jit::Target& target) {
  if (value.op != Op::Order) return false;
  const std::int64_t length = value.shape[value.axis()];
  const int bytes = jit::key_bytes(value.along.fold, graph[value.operands[0]].type);
  if (!target.is_gpu())
    return length > tuning::unrolled_length || value.size() / length < tuning::fewest_sorted_rows || bytes > 8;
  return length >
         (selects(value.along.fold) ? tuning::block_elements : power_of_two_in(tuning::sorted_row_bytes / bytes));
}

/// The threads that share a long column would each store to a sector of their own.
bool scatters_stores(const Value& value, const jit::Target& target) {
  return target.is_gpu() && value.op == Op::Order && !selects(value.along.fold) &&
         row_major_strides(value.shape)[value.axis()] > 1 &&
         value.shape[value.axis()] > tuning::longest_sorted_column &&
         value.size() >= tuning::fewest_transposed_for_sort;
}

/// Along the last axis, and then moved back.
ValueId sorted_in_rows(Rewriter& graph, const Value& sort, bool by_routine) {
  const int last = sort.shape.size() - 1;
  const ValueId lines = graph.swap_axes(sort.operands[0], sort.axis(), last);
  Definition rows{
      .op = by_routine ? Op::Routine : Op::Order, .type = sort.type, .shape = graph[lines].shape, .operands = {lines}};
  if (by_routine) {
    rows.use = {&routines::ordering(sort.along.fold)};
  } else {
    rows.along = {1U << last, sort.along.fold};
  }
  return graph.swap_axes(graph.step(std::move(rows)), sort.axis(), last);
}

/// Several ranks of each line come as a first axis along which the lines are broadcast. The routine reads those once.
ValueId unrepeated(const Rewriter& graph, ValueId lines) {
  const Value& view = graph[lines];
  if (view.op != Op::View || replace_axis(view.shape, 0, {}) != graph[view.operands[0]].shape) return lines;
  for (int axis = 0; axis < view.slices.size(); ++axis) {
    if (view.slices[axis] != Slice{.axis = axis + 1}) return lines;
  }
  return view.operands[0];
}

ValueId selected(Rewriter& graph, const Value& selection) {
  const Dims shape = replace_axis(selection.shape, selection.axis(), {1});
  const ValueId ranks = selection.along.fold == Fold::Select
                            ? graph.broadcast(selection.operands[1], shape)
                            : graph.literal((selection.shape[selection.axis()] - 1) / 2, DType::Int64, shape);
  const ValueId call = graph.step({.op = Op::Routine,
                                   .type = selection.type,
                                   .shape = shape,
                                   .operands = {unrepeated(graph, selection.operands[0]), ranks},
                                   .use = {&routines::ordering(Fold::Select)}});
  return graph.broadcast(call, selection.shape);
}

}  // namespace

Graph choose_sorts(Graph graph, const jit::Target& target) {
  const auto is_long = [&](const Graph& old, ValueId id) {
    const Value& value = old[id];
    if (value.op != Op::Reduce) return needs_routine(old, value, target) || scatters_stores(value, target);
    // A selection fills its line, and this takes one of those.
    const Value& source = old.operand(value, 0);
    return selects(source.along.fold) && value.along == Along{source.along.axes, Fold::Min} &&
           needs_routine(old, source, target);
  };
  return Rewriter::rewrite(std::move(graph), is_long, [&](Rewriter& rewriter, const Value& value) {
    if (value.op == Op::Reduce) return rewriter.reshape(rewriter[value.operands[0]].operands[0], value.shape);
    if (selects(value.along.fold)) return selected(rewriter, value);
    return sorted_in_rows(rewriter, value, needs_routine(rewriter, value, target));
  });
}

}  // namespace fusemat::plan
