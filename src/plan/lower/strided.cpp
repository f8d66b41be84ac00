#include "plan/lower/strided.hpp"

#include "plan/graph_builder.hpp"
#include "plan/lower/position.hpp"

namespace fusemat::plan {

template <class Values>
std::optional<StridedOperand> through_views(const Values& graph, ValueId operand) {
  const Dims& shape = graph[operand].shape;
  Builder builder;
  const Position origin = add_outer_axes(builder, shape);
  Position at = origin;
  ValueId source = operand;
  for (; detail::is_view(graph[source].op); source = graph[source].operands[0]) {
    at = viewed(builder, at, graph[source], graph[graph[source].operands[0]].shape);
  }

  const Index index = place_in(builder, graph[source], at);
  StridedOperand found{source, {graph[operand].type, shape, Dims::filled(shape.size(), 0)}, index.offset.literal};
  for (const auto& [term, stride] : index.terms) {
    const auto axis = std::ranges::find(origin, index_of(term));
    if (axis != origin.end()) {
      found.layout.strides[static_cast<int>(axis - origin.begin())] = stride.literal;
    } else if (const Instruction& start = builder.kernel[term]; start.code == Code::Start) {
      found.late_offsets.push_back({static_cast<int>(builder.bindings[start.parameter].source), stride.literal});
    } else {
      return {};
    }
  }
  return found;
}

template std::optional<StridedOperand> through_views(const GraphBuilder& graph, ValueId operand);

StridedOperand strided_operand(const Graph& graph, const Value& call, int k) {
  const routines::Routine& routine = *call.use.routine;
  ValueId id = call.operands[k];
  const Value& operand = graph[id];
  const routines::Strided dense{operand.type, operand.shape, row_major_strides(operand.shape)};
  if (routine.overwrites && k == 0) return {id, dense};
  if (operand.op == Op::Const && operand.shape.empty() && operand.word >= 0)
    return {no_value, {operand.type, {}, {}, true}};
  if (operand.op == Op::Data) return {id, {operand.type, operand.shape, operand.strides}};

  if (const std::optional<StridedOperand> found = through_views(graph, id)) {
    const Value& source = graph[found->source];
    // A small part of a pending value is cheaper to compute than all of it.
    const bool is_wasteful = source.op != Op::Data && detail::is_small_part(operand.size(), source.size());
    const bool is_overwritten = routine.overwrites && found->source == call.operands[0];
    if (!is_wasteful && !is_overwritten && routine.accepts(k, found->layout)) return *found;
  }
  // The view before a reshape lies in the same way, and is more likely to be the program's own.
  while (graph[id].op == Op::Reshape && graph.operand(graph[id], 0).op == Op::View &&
         graph[id].operands[0] != call.operands[0]) {
    id = graph[id].operands[0];
  }
  return {id, dense};
}

}  // namespace fusemat::plan
