#include "plan/lower/lengths.hpp"

namespace fusemat::plan {
namespace {

int bind_length(Builder& builder, int word) { return builder.bind({{jit::Parameter::Role::Number}, word}); }

}  // namespace

void end_at_length(Builder& builder, const Index& coordinate, int word) {
  if (word < 0) return;
  builder.kernel.axes[builder.kernel[coordinate.terms[0].value].axis].extent.parameter = bind_length(builder, word);
}

Id within_length(Builder& builder, Id guard, const Index& index, int word, std::int64_t capacity) {
  if (word < 0) return guard;
  const int parameter = bind_length(builder, word);
  for (int axis = 0; axis < builder.kernel.axis_count(); ++axis) {
    if (builder.kernel.axes[axis].extent.parameter == parameter && index == builder.coordinate(axis)) return guard;
  }
  const Id length = builder.add({.code = Code::Start, .parameter = parameter}, {1, capacity});
  return builder.within(guard, index - index_of(length) + capacity, capacity);
}

Id within_lengths(Builder& builder, Id guard, const Position& at, const Slices& slices, const Dims& part) {
  for (const Slice& slice : slices) {
    if (slice.length >= 0) guard = within_length(builder, guard, at[slice.axis], slice.length, part[slice.axis]);
  }
  return guard;
}

int folded_length(const Graph& graph, const Value& fold) {
  const Dims& shape = graph.operand(fold, 0).shape;
  for (int axis = 0; axis < fold.lengths.size(); ++axis) {
    const bool is_all = detail::contains(fold.along.axes, axis) && shape[axis] == folded_count(shape, fold.along.axes);
    if (is_all) return fold.lengths[axis];
  }
  return -1;
}

}  // namespace fusemat::plan
