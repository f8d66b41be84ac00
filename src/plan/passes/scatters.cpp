#include <cstdint>
#include <limits>

#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"

namespace fusemat::plan {
namespace {

/// Each place elects the last of the indices that name it.
ValueId put_by_vote(Rewriter& graph, const Value& scatter) {
  const ValueId indices = scatter.operands[1];
  const Dims& shape = graph[indices].shape;
  const std::int64_t count = shape[scatter.axis()];
  const std::int64_t extent = merged_to_rank(scatter.shape, scatter.axis(), shape.size())[scatter.axis()];
  const DType type = count <= std::numeric_limits<std::int32_t>::max() ? DType::Int32 : DType::Int64;
  const ValueId positions = graph.cast(graph.positions(scatter.axis(), shape), type);
  const ValueId nobody = graph.literal(-1, type, replace_axis(shape, scatter.axis(), {extent}));
  const ValueId winners = graph.scatter(Fold::Max, nobody, indices, positions, scatter.along);

  // If most places are written, each fetches its value: one access at random instead of two.
  if (!detail::is_local_write(Op::Paste, count, extent)) {
    const ValueId fetched = graph.gather(scatter.operands[2], winners, {scatter.along.axes});
    const ValueId is_written =
        graph.broadcast(graph.apply(Op::GreaterEqual, {winners, graph.literal(0, type)}), graph[fetched].shape);
    return graph.apply(Op::Where, {graph.reshape(is_written, scatter.shape), graph.reshape(fetched, scatter.shape),
                                   scatter.operands[0]});
  }
  Definition masked = scatter;
  masked.along.fold = Fold::Replace;
  masked.operands.push_back(graph.apply(Op::Equal, {graph.gather(winners, indices, scatter.along), positions}));
  return graph.add(std::move(masked));
}

}  // namespace

Graph order_scatters(Graph graph, const jit::Target& target) {
  return Rewriter::rewrite(
      std::move(graph), [](const Graph& old, ValueId id) { return old[id].along.fold == Fold::Last; },
      [&](Rewriter& rewriter, const Value& scatter) {
        if (target.is_gpu() && rewriter[scatter.operands[1]].shape[scatter.axis()] > 1)
          return put_by_vote(rewriter, scatter);
        Definition unordered = scatter;
        unordered.along.fold = Fold::Replace;
        return rewriter.add(std::move(unordered));
      });
}

}  // namespace fusemat::plan
