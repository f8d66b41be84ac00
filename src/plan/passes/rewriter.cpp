#include "plan/passes/rewriter.hpp"

#include "fusemat/detail/promote.hpp"

namespace fusemat::plan {
namespace {

Slices whole_axes(int rank) {
  Slices slices;
  for (int axis = 0; axis < rank; ++axis) slices.push_back({.axis = axis});
  return slices;
}

}  // namespace

Graph Rewriter::rewrite(Graph graph, const Match& match, const Replace& replace) {
  std::vector<bool> matches(graph.size());
  for (ValueId id = 0; id < graph.size(); ++id) matches[id] = match(graph, id);
  if (std::ranges::none_of(matches, std::identity{})) return graph;

  Rewriter rewriter;
  std::vector<ValueId> now(graph.size());  // what each old value has become
  for (ValueId id = 0; id < graph.size(); ++id) {
    Value& value = graph[id];
    for (ValueId& operand : value.operands) operand = now[operand];
    now[id] = matches[id] ? rewriter.replacement_for(value, replace) : rewriter.add(std::move(value));
  }
  for (ValueId& id : graph.of_node) id = id == no_value ? no_value : now[id];
  Graph rewritten = std::move(rewriter).finish(std::move(graph.of_node));
  rewritten.choices = std::move(graph.choices);
  return rewritten;
}

ValueId Rewriter::replacement_for(const Value& value, const Replace& replace) {
  inner_mode_ = value.mode.as_inner();
  Definition last = (*this)[replace(*this, value)];
  last.mode.inner = value.mode.inner;
  const ValueId id = add(std::move(last));
  inherit(id, value);
  return id;
}

ValueId Rewriter::step(Definition definition) {
  definition.mode = inner_mode_;
  return add(std::move(definition));
}

ValueId Rewriter::literal(std::int64_t number, DType type, const Dims& shape) {
  return add({.op = Op::Const, .type = type, .shape = shape, .literal = number});
}

ValueId Rewriter::unset(DType type, const Dims& shape) {
  return add({.op = Op::Const, .type = type, .shape = shape, .unset = true});
}

ValueId Rewriter::positions(int axis, const Dims& shape) {
  return view(add({.op = Op::Iota, .type = DType::Int64, .shape = {shape[axis]}}), shape, {Slice{.axis = axis}});
}

ValueId Rewriter::apply(Op op, std::vector<ValueId> operands) {
  Dims shape;
  for (const ValueId operand : operands) {
    const Dims& own = (*this)[operand].shape;
    if (own.size() > shape.size()) shape = own;
    for (int axis = 0; axis < own.size(); ++axis) shape[axis] = std::max(shape[axis], own[axis]);
  }
  const DType type = detail::is_comparison(op) ? DType::Bool : (*this)[operands.back()].type;
  return step({.op = op, .type = type, .shape = shape, .operands = std::move(operands)});
}

ValueId Rewriter::cast(ValueId source, DType type) {
  if ((*this)[source].type == type) return source;
  return step({.op = Op::Cast, .type = type, .shape = (*this)[source].shape, .operands = {source}});
}

ValueId Rewriter::reduce(Fold fold, ValueId source, int axis, const Lengths& lengths) {
  const Value& terms = (*this)[source];
  const Dims shape = replace_axis(terms.shape, axis, {});
  if (terms.shape[axis] == 1) return reshape(source, shape);
  return step({.op = Op::Reduce,
               .type = terms.type,
               .shape = shape,
               .operands = {source},
               .along = {1U << axis, fold},
               .lengths = lengths});
}

ValueId Rewriter::sum_of_products(ValueId a, ValueId b, DType type, const Lengths& lengths) {
  const int last = (*this)[a].shape.size() - 1;
  const std::int64_t depth = (*this)[a].shape[last];
  const bool has_vector_first = (*this)[a].shape[last - 1] == 1 && (*this)[b].shape[last] > 1;
  a = reshape(cast(a, type), replace_axis((*this)[a].shape, last, {depth, 1}));
  b = reshape(cast(b, type), replace_axis((*this)[b].shape, last - 1, {1, depth}));
  if (has_vector_first) std::swap(a, b);  // so that both spellings have one kernel
  return reduce(Fold::Sum, apply(Op::Multiply, {a, b}), last, lengths);
}

ValueId Rewriter::gather(ValueId source, ValueId indices, const Along& along) {
  const Value& from = (*this)[source];
  Dims shape = (*this)[indices].shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!detail::contains(along.axes, axis)) shape[axis] = std::max(shape[axis], from.shape[axis]);
  }
  return step({.op = Op::Gather, .type = from.type, .shape = shape, .operands = {source, indices}, .along = along});
}

ValueId Rewriter::scatter(Fold fold, ValueId base, ValueId indices, ValueId values, const Along& along) {
  return step({.op = Op::Scatter,
               .type = (*this)[base].type,
               .shape = (*this)[base].shape,
               .operands = {base, indices, values},
               .writes = true,
               .along = {along.axes, fold, along.operation}});
}

ValueId Rewriter::reshape(ValueId source, const Dims& shape) {
  if ((*this)[source].shape == shape) return source;
  return add({.op = Op::Reshape, .type = (*this)[source].type, .shape = shape, .operands = {source}});
}

ValueId Rewriter::view(ValueId source, const Dims& shape, const Slices& slices) {
  if ((*this)[source].shape == shape && slices == whole_axes(shape.size())) return source;
  return add({.op = Op::View, .type = (*this)[source].type, .shape = shape, .operands = {source}, .slices = slices});
}

ValueId Rewriter::broadcast(ValueId source, const Dims& shape) {
  Slices slices;
  for (int axis = 0; axis < shape.size(); ++axis) {
    slices.push_back({.axis = (*this)[source].shape[axis] == shape[axis] ? axis : -1});
  }
  return view(source, shape, slices);
}

ValueId Rewriter::slice(ValueId source, int axis, std::int64_t start, std::int64_t count) {
  const Dims shape = replace_axis((*this)[source].shape, axis, {count});
  Slices slices = whole_axes(shape.size());
  slices[axis].start = start;
  return view(source, shape, slices);
}

ValueId Rewriter::cut(ValueId source, int axis, std::int64_t count, std::int64_t length) {
  return reshape(slice(source, axis, 0, count * length), replace_axis((*this)[source].shape, axis, {count, length}));
}

ValueId Rewriter::swap_axes(ValueId source, int a, int b) {
  Dims shape = (*this)[source].shape;
  Slices slices = whole_axes(shape.size());
  std::swap(shape[a], shape[b]);
  std::swap(slices[a], slices[b]);
  return view(source, shape, slices);
}

ValueId Rewriter::pad(ValueId source, int axis, std::int64_t before, std::int64_t after, std::int64_t fill) {
  const Value& patch = (*this)[source];
  const Dims shape = replace_axis(patch.shape, axis, {before + patch.shape[axis] + after});
  Slices box = whole_axes(shape.size());
  box[axis].start = before;
  const ValueId background = literal(fill, patch.type, shape);
  return step({.op = Op::Paste, .type = patch.type, .shape = shape, .operands = {background, source}, .slices = box});
}

}  // namespace fusemat::plan
