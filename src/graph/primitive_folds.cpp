// The primitives that combine many elements.

#include "graph/record.hpp"

namespace fusemat::detail {
namespace {

Ref broadcast(Ref source, const Dims& shape) {
  Picks picks;
  for (int k = 0; k < shape.size(); ++k) picks.push_back({source->shape[k] == shape[k] ? k : -1, 0, 1});
  return view(std::move(source), shape, picks);
}

/// Null operands are left out.
template <class... Refs>
Ref fold_node(Op op, DType type, const Dims& shape, const Along& along, Mode mode, Refs... operands) {
  auto node = make_node(op, type, shape, mode);
  node->attribute = along;
  node->writes = op == Op::Scatter;
  ((operands ? add_operand(*node, std::move(operands)) : void()), ...);
  return record(std::move(node));
}

/// A product as a sum over a broadcast, which fuses with its neighbours.
Ref generated_matmul(Ref a, Ref b, DType type, const Dims& shape, Mode mode) {
  const int rank = shape.size();
  const Dims terms_shape = replace_axis(shape, rank - 1, {a->shape[rank - 1], shape[rank - 1]});  // {batch..., m, k, n}
  const Dims a_shape = replace_axis(a->shape, rank - 1, {a->shape[rank - 1], 1});
  const Dims b_shape = replace_axis(b->shape, rank - 2, {1, b->shape[rank - 2]});
  std::array factors{reshape(converted(std::move(a), type, mode.as_inner()), a_shape),
                     reshape(converted(std::move(b), type, mode.as_inner()), b_shape)};
  Ref terms = elementwise(Op::Multiply, type, terms_shape, factors, mode.as_inner());
  return reduce(Fold::Sum, std::move(terms), 1U << (rank - 1), mode, Folded::Dropped);
}

/// `matrices` as {batches, rows, columns}.
Ref as_batch(Ref matrices, const Dims& result, std::int64_t batches) {
  // A span may lie in a way that BLAS cannot follow, and then the planner needs a pending value to store.
  if (matrices->borrows) matrices = placed(std::move(matrices));
  const int rank = result.size();
  const std::int64_t rows = matrices->shape[rank - 2];
  const std::int64_t columns = matrices->shape[rank - 1];
  return reshape(
      broadcast(std::move(matrices), replace_axis(replace_axis(result, rank - 2, {rows}), rank - 1, {columns})),
      {batches, rows, columns});
}

}  // namespace

Ref reduce(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded) {
  const Dims shape = folded_shape(source->shape, axes, folded);
  const std::int64_t length = folded_count(source->shape, axes);
  const DType type = finds_position(fold) ? DType::Int64 : source->type;
  if (length == 1 && !finds_position(fold)) return reshape(std::move(source), shape);
  if (length <= 1) {
    return converted(constant(DType::Bool, bits_of(multiplies(fold)), shape, source->device), type, mode.as_inner());
  }
  return fold_node(Op::Reduce, type, shape, {.axes = axes, .fold = fold}, mode, std::move(source));
}

Ref scan(Fold fold, const Ref& source, int axis, Mode mode, std::int64_t chunk, Ref starts) {
  return fold_node(Op::Scan, source->type, source->shape, {.axes = 1U << axis, .fold = fold, .chunk = chunk}, mode,
                   source, std::move(starts));
}

Ref scatter(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode,
            Ref mask) {
  return fold_node(Op::Scatter, base->type, base->shape, {.axes = 1U << axis, .fold = fold, .operation = operation},
                   mode, base, std::move(indices), std::move(values), std::move(mask));
}

Ref matmul(Ref a, Ref b, Mode mode) {
  const int rank = a->shape.size();
  Dims shape = replace_axis(a->shape, rank - 1, {b->shape[rank - 1]});
  std::int64_t batches = 1;
  for (int axis = 0; axis < rank - 2; ++axis) {
    if (shape[axis] == 1) shape[axis] = b->shape[axis];
    batches *= shape[axis];
  }
  const std::int64_t m = shape[rank - 2];
  const std::int64_t n = shape[rank - 1];
  const std::int64_t k = a->shape[rank - 1];
  const DType type = is_half(a->type) ? DType::Float32 : a->type;

  // A product with a vector reads each element once, as any reduction does, and a tiny one would waste BLAS's tiles.
  const bool suits_blas =
      !is_integer(type) && std::min({m, n, k}) > 1 && batches > 0 && (batches == 1 || std::max({m, n, k}) > 8);
  if (!suits_blas) return generated_matmul(std::move(a), std::move(b), type, shape, mode);

  if (!device_of(a->device ? a : b).is_cuda()) {
    a = converted(std::move(a), type, mode.as_inner());
    b = converted(std::move(b), type, mode.as_inner());
  }
  auto node = make_node(Op::Matmul, type, shape, mode);
  add_operand(*node, as_batch(std::move(a), shape, batches));
  add_operand(*node, as_batch(std::move(b), shape, batches));
  return record(std::move(node));
}

}  // namespace fusemat::detail
