// The primitives that combine many elements. Each picks its nodes by the shape and the device.

#include "fusemat/detail/evaluate.hpp"
#include "graph/record.hpp"

namespace fusemat::detail {
namespace {

/// The picks of a whole array of `shape`, moved `start` along `axis`.
Picks shifted(const Dims& shape, int axis, std::int64_t start) {
  Picks picks;
  for (int k = 0; k < shape.size(); ++k) picks.push_back({k, k == axis ? start : 0, 1});
  return picks;
}

Ref broadcast(Ref source, const Dims& shape) {
  Picks picks;
  for (int k = 0; k < shape.size(); ++k) picks.push_back({source->shape[k] == shape[k] ? k : -1, 0, 1});
  return view(std::move(source), shape, picks);
}

Ref combine(Op op, DType type, const Dims& shape, Ref a, Ref b, Mode mode) {
  std::array operands{std::move(a), std::move(b)};
  return elementwise(op, type, shape, operands, mode.as_inner());
}

/// What a fold of nothing gives.
Ref identity_of(Fold fold, DType type, const Dims& shape, std::optional<Device> device, Mode mode) {
  return converted(constant(DType::Bool, bits_of(fold == Fold::Product), shape, device), type, mode.as_inner());
}

/// Null operands are left out.
template <class... Refs>
Ref fold_node(Op op, DType type, const Dims& shape, const Along& along, Mode mode, Refs... operands) {
  auto node = make_node(op, type, shape, mode);
  node->attribute = along;
  ((operands ? add_operand(*node, std::move(operands)) : void()), ...);
  return record(std::move(node));
}

/// How long the pieces of a scan should be for there to be enough of them to fill a device; 0 to leave it whole.
std::int64_t scan_chunk(const Dims& shape, int axis) {
  const std::int64_t length = shape[axis];
  const std::int64_t lines = element_count(shape) / length;
  if (row_major_strides(shape)[axis] == 1) {  // a block of threads takes each piece of a row
    return lines < 1024 && length > 32768 ? 4096 : 0;
  }
  constexpr std::int64_t threads_wanted = 1 << 18;  // one thread takes each piece of a column
  if (lines >= threads_wanted / 2 || length <= 512) return 0;
  return std::max<std::int64_t>(64, element_count(shape) / threads_wanted);
}

/// For each chunk of `source`, the fold of all the chunks before it.
Ref chunk_carries(Fold fold, const Ref& source, int axis, std::int64_t chunk, Mode mode) {
  const Dims& shape = source->shape;
  const std::int64_t earlier = (shape[axis] - 1) / chunk;
  Ref chunks = reshape(view(source, replace_axis(shape, axis, {earlier * chunk}), shifted(shape, axis, 0)),
                       replace_axis(shape, axis, {earlier, chunk}));
  Ref totals = reduce(fold, std::move(chunks), 2U << axis, mode, Folded::Dropped);
  return paste(identity_of(fold, source->type, replace_axis(shape, axis, {earlier + 1}), {}, mode),
               scan(fold, std::move(totals), axis, mode), shifted(shape, axis, 1), PasteUse::Build, mode);
}

/// True for the last of the `indices` that name each place. GPU threads have no order, so they vote on it first.
Ref last_of_equal(const Ref& indices, int axis, std::int64_t places, const char* operation, Mode mode) {
  const Dims& shape = indices->shape;
  const Ref position = view(iota(shape[axis]), shape, {{axis, 0, 1}});
  const Dims votes = replace_axis(shape, axis, {places});
  Ref latest =
      fold_node(Op::Scatter, DType::Int64, votes, {.axes = 1U << axis, .fold = Fold::Max, .operation = operation}, mode,
                constant(DType::Int64, {}, votes), indices, position);
  return combine(Op::Equal, DType::Bool, shape, gather(std::move(latest), indices, axis, operation, mode), position,
                 mode);
}

/// A product as a sum over a broadcast, which fuses with its neighbours.
Ref generated_matmul(Ref a, Ref b, DType type, const Dims& shape, Mode mode) {
  const int rank = shape.size();
  const Dims terms_shape = replace_axis(shape, rank - 1, {a->shape[rank - 1], shape[rank - 1]});  // {batch..., m, k, n}
  const Dims a_shape = replace_axis(a->shape, rank - 1, {a->shape[rank - 1], 1});
  const Dims b_shape = replace_axis(b->shape, rank - 2, {1, b->shape[rank - 2]});
  Ref terms = combine(Op::Multiply, type, terms_shape, reshape(converted(std::move(a), type, mode.as_inner()), a_shape),
                      reshape(converted(std::move(b), type, mode.as_inner()), b_shape), mode);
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
  if (length <= 1) return identity_of(fold, type, shape, source->device, mode);
  return fold_node(Op::Reduce, type, shape, {.axes = axes, .fold = fold}, mode, std::move(source));
}

Ref scan(Fold fold, Ref source, int axis, Mode mode) {
  if (source->shape[axis] == 1 || element_count(source->shape) == 0) return source;
  const std::int64_t chunk = scan_chunk(source->shape, axis);
  const Ref carries = chunk == 0 ? Ref{} : chunk_carries(fold, source, axis, chunk, mode.as_inner());
  return fold_node(Op::Scan, source->type, source->shape, {.axes = 1U << axis, .fold = fold, .chunk = chunk}, mode,
                   source, carries);
}

Ref scatter(Fold fold, Ref base, Ref indices, Ref values, int axis, const char* operation, Mode mode) {
  if (element_count(values->shape) == 0) return base;
  const Dims indices_shape = replace_axis(indices->shape, axis, {values->shape[axis]});
  indices = broadcast(std::move(indices), indices_shape);
  const bool may_race = fold == Fold::Replace && values->shape[axis] > 1 &&
                        device_of(base->device ? base : (values->device ? values : indices)).is_cuda();
  const Ref mask = may_race ? last_of_equal(indices, axis, base->shape[axis], operation, mode.as_inner()) : Ref{};
  return fold_node(Op::Scatter, base->type, base->shape, {.axes = 1U << axis, .fold = fold, .operation = operation},
                   mode, base, indices, std::move(values), mask);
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
