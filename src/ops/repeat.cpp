// `repeat`, `tile` and `meshgrid`, which are broadcasts.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

enum class Copies : bool { OfWholeAxis, OfEachElement };

Ref repeated(Ref source, int axis, std::int64_t count, Copies copies, std::string_view what) {
  if (count < 0) fail<ValueError>(what, "the count {} is negative", count);
  if (count == 1) return source;
  const Dims shape = source->shape;
  const int new_axis = copies == Copies::OfEachElement ? axis + 1 : axis;
  const Dims apart = replace_axis(shape, axis, new_axis == axis ? Dims{count, shape[axis]} : Dims{shape[axis], count});
  require_valid(apart, what);
  Picks picks = whole_axes(shape.size());
  for (int later = new_axis; later < shape.size(); ++later) ++picks[later].axis;
  return reshape(view(std::move(source), apart, picks), replace_axis(shape, axis, {shape[axis] * count}));
}

}  // namespace

Ref repeat(Ref source, std::int64_t count, AxisOrFlat axis) {
  const int along = axis_or_flatten(source, axis, "repeat");
  return repeated(std::move(source), along, count, Copies::OfEachElement, "repeat");
}

Ref repeat(Ref source, Ref counts, AxisOrFlat axis) {
  const int along = axis_or_flatten(source, axis, "repeat");
  const std::int64_t extent = source->shape[along];
  if (element_count(counts->shape) != extent && element_count(counts->shape) != 1) {
    fail<ShapeError>("repeat", "counts of the shape {} do not fit axis {} of the shape {}", shape_text(counts->shape),
                     along, shape_text(source->shape));
  }
  if (extent == 0) return source;

  counts = broadcast_to(detach(std::move(counts)), {extent}, "repeat");
  // In double the total cannot wrap around, and is exact if it is within the limit.
  const Ref least = min(cast_to(counts, DType::Float64), {});
  const Ref total = sum(cast_to(counts, DType::Float64), {});
  const Ref ends = cumsum(cast_to(std::move(counts), DType::Int64), 0);
  evaluate(std::array{least, total, ends});
  if (const auto count = read_scalar<double>(least); count < 0) {
    fail<ValueError>("repeat", "the count {} is negative", count);
  }
  const auto length = read_scalar<double>(total);
  if (length > max_elements) fail<ShapeError>("repeat", "the counts add up to {}, past the limit of 2^48", length);
  return take(std::move(source), searchsorted(ends, iota(static_cast<std::int64_t>(length)), side::right), along);
}

Ref tile(Ref source, const Dims& counts) {
  const int rank = std::max(source->shape.size(), counts.size());
  source = with_rank(std::move(source), rank);
  for (int k = 0; k < counts.size(); ++k) {
    source = repeated(std::move(source), rank - counts.size() + k, counts[k], Copies::OfWholeAxis, "tile");
  }
  return source;
}

void meshgrid(std::span<Ref> vectors, mesh_indexing indexing) {
  const int rank = static_cast<int>(vectors.size());
  const auto axis_of = [&](int k) { return indexing == mesh_indexing::xy && rank > 1 && k < 2 ? 1 - k : k; };
  Dims shape = Dims::filled(rank, 0);
  for (int k = 0; k < rank; ++k) shape[axis_of(k)] = vectors[k]->shape[0];
  require_valid(shape, "meshgrid");
  for (int k = 0; k < rank; ++k) vectors[k] = view(std::move(vectors[k]), shape, {Pick{.axis = axis_of(k)}});
}

}  // namespace fusemat::detail::ops
