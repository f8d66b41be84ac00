#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"

namespace fusemat::plan {
namespace {

/// True for the last of the indices that name each place.
ValueId last_of_equal(Rewriter& graph, const Value& scatter) {
  const ValueId indices = scatter.operands[1];
  const Dims& shape = graph[indices].shape;
  const std::int64_t extent = merged_to_rank(scatter.shape, scatter.axis(), shape.size())[scatter.axis()];
  const Dims places = replace_axis(shape, scatter.axis(), {extent});
  const Along along{scatter.along.axes, Fold::Max, scatter.along.operation};
  const ValueId positions = graph.positions(scatter.axis(), shape);
  const ValueId votes = graph.step({.op = Op::Scatter,
                                    .type = DType::Int64,
                                    .shape = places,
                                    .operands = {graph.literal(0, DType::Int64, places), indices, positions},
                                    .writes = true,
                                    .along = along});
  const ValueId winners = graph.step(
      {.op = Op::Gather, .type = DType::Int64, .shape = shape, .operands = {votes, indices}, .along = along});
  return graph.apply(Op::Equal, {winners, positions});
}

}  // namespace

Graph order_scatters(Graph graph, const jit::Target& target) {
  return Rewriter::rewrite(
      std::move(graph), [](const Graph& old, ValueId id) { return old[id].along.fold == Fold::Last; },
      [&](Rewriter& rewriter, const Value& scatter) {
        Definition unordered = scatter;
        unordered.along.fold = Fold::Replace;
        if (target.is_gpu() && rewriter[scatter.operands[1]].shape[scatter.axis()] > 1) {
          unordered.operands.push_back(last_of_equal(rewriter, scatter));
        }
        return rewriter.add(std::move(unordered));
      });
}

}  // namespace fusemat::plan
