#pragma once

#include <functional>

#include "plan/graph_builder.hpp"

namespace fusemat::plan {

/// What a pass writes a replacement with. All that it adds are inner steps of the value that is being replaced.
class Rewriter : public GraphBuilder {
 public:
  /// Says whether to replace a value of the old graph.
  using Match = std::function<bool(const Graph&, ValueId)>;
  /// Gets that value with its operands in the new graph, and gives a computed one of the same type and shape.
  using Replace = std::function<ValueId(Rewriter&, const Value&)>;

  static Graph rewrite(Graph graph, const Match& match, const Replace& replace);

  /// Adds `definition` with the mode of an inner step.
  ValueId step(Definition definition);

  ValueId literal(std::int64_t number, DType type, const Dims& shape = {});
  /// New memory, as the base of writes that reach every element which is later read.
  ValueId unset(DType type, const Dims& shape);
  /// 0, 1, ... along `axis`, as int64.
  ValueId positions(int axis, const Dims& shape);

  /// `operands` are scalars or have one rank, and share a type but for the condition of `Where`.
  ValueId apply(Op op, std::vector<ValueId> operands);
  ValueId cast(ValueId source, DType type);
  ValueId reduce(Fold fold, ValueId source, int axis, const Lengths& lengths = {});  ///< drops the axis
  /// A matrix product as a sum over a broadcast, which fuses with its neighbours. `a` and `b` have one rank.
  ValueId sum_of_products(ValueId a, ValueId b, DType type, const Lengths& lengths = {});

  /// As `detail::gather` and `detail::scatter`, along the axis of `along`. A trusted index may also be the extent.
  ValueId gather(ValueId source, ValueId indices, const Along& along);
  ValueId scatter(Fold fold, ValueId base, ValueId indices, ValueId values, const Along& along);

  ValueId reshape(ValueId source, const Dims& shape);
  ValueId broadcast(ValueId source, const Dims& shape);  ///< of the same rank
  ValueId slice(ValueId source, int axis, std::int64_t start, std::int64_t count);
  /// Splits the first `count * length` positions of `axis` into two axes.
  ValueId cut(ValueId source, int axis, std::int64_t count, std::int64_t length);
  ValueId swap_axes(ValueId source, int a, int b);
  ValueId pad(ValueId source, int axis, std::int64_t before, std::int64_t after, std::int64_t fill);

 private:
  ValueId view(ValueId source, const Dims& shape, const Slices& slices);
  ValueId replacement_for(const Value& value, const Replace& replace);

  detail::Mode inner_mode_;
};

}  // namespace fusemat::plan
