#include "plan/lower/lower.hpp"
#include "plan/lower/position.hpp"

namespace fusemat::plan {
namespace {

/// BLAS takes rows or columns that are contiguous and do not overlap.
bool suits_blas(const Dims& shape, const Dims& strides) {
  return strides[0] >= 0 &&
         ((strides[2] == 1 && strides[1] >= shape[2]) || (strides[1] == 1 && strides[2] >= shape[1]));
}

}  // namespace

BlasOperand blas_operand(const Graph& graph, ValueId operand) {
  const Value& matrices = graph[operand];
  BlasOperand whole{.source = operand, .strides = matrices.strides, .late_offsets = {}};
  if (matrices.shape.size() != 3) return whole;  // an addend

  Builder builder;
  const Position origin = add_outer_axes(builder, matrices.shape);
  Position at = origin;
  ValueId source = operand;
  for (; detail::is_view(graph[source].op); source = graph[source].operands[0]) {
    const Value& view = graph[source];
    const Dims& shape = graph.operand(view, 0).shape;
    at = view.op == Op::View ? sliced(builder, at, view.shape, view.slices, shape)
                             : reshaped(builder, at, view.shape, shape);
  }

  const Index index = place_in(builder, graph[source], at);
  BlasOperand found{.source = source, .strides = {0, 0, 0}, .offset = index.offset.literal, .late_offsets = {}};
  for (const auto& [term, stride] : index.terms) {
    const auto axis = std::ranges::find(origin, index_of(term));
    if (axis != origin.end()) {
      found.strides[static_cast<int>(axis - origin.begin())] = stride.literal;
    } else if (const Instruction& start = builder.kernel[term]; start.code == Code::Start) {
      found.late_offsets.push_back({static_cast<int>(builder.bindings[start.parameter].source), stride.literal});
    } else {
      return whole;
    }
  }
  // A small part of a pending value is cheaper to compute than all of it.
  const bool wasteful = graph[source].op != Op::Data && detail::is_small_part(matrices.size(), graph[source].size());
  return suits_blas(matrices.shape, found.strides) && !wasteful ? found : whole;
}

}  // namespace fusemat::plan
