// Checking what a sparse matrix is made from, and putting it in order.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/order.hpp"
#include "ops/compressed_rows.hpp"
#include "ops/finite.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The position of the first true element of a vector.
std::optional<std::int64_t> first_true(const Ref& flags) {
  const std::int64_t count = flags->shape[0];
  if (count == 0) return {};
  const auto first = read_scalar<std::int64_t>(min(step(Op::Where, flags, iota(count, flags->device), count), {}));
  return first < count ? std::optional(first) : std::nullopt;
}

std::optional<std::int64_t> first_outside(const Ref& indices, std::int64_t extent) {
  return first_true(step(Op::GreaterEqual, cast_to(indices, DType::UInt64), extent));
}

WideInteger integer_at(const Ref& indices, std::int64_t position) {
  const Ref index = slice_of(indices, 0, position, 1);
  if (indices->type == DType::UInt64) return read_scalar<std::uint64_t>(index);
  return read_scalar<std::int64_t>(cast_to(index, DType::Int64));
}

/// `op` of each element of a vector and the next.
Ref of_neighbours(Op op, const Ref& vector) {
  const std::int64_t pairs = vector->shape[0] - 1;
  return step(op, slice_of(vector, 0, 0, pairs), slice_of(vector, 0, 1, pairs));
}

void require_sparse_shape(const Shape<2>& shape, std::string_view what) {
  const auto is_extent = [](std::int64_t extent) { return extent >= 0 && extent < max_elements; };
  if (!std::ranges::all_of(shape, is_extent))
    fail<ShapeError>(what, "the extents of the shape {} must be from 0 to below 2^48", shape_text(shape));
  if (!fits(WideInteger{shape[0]} * shape[1], DType::Int64))
    fail<ShapeError>(what, "the shape {} has 2^63 places or more", shape_text(shape));
}

/// Each is read several times.
void store_parts(Ref& rows, Ref& cols, Ref& values, std::string_view what) {
  for (const Ref& indices : {rows, cols}) {
    if (device_of(indices) == device_of(values)) continue;
    fail<DeviceError>(what, "the values are on {} and indices on {}; move them with to_device",
                      to_string(device_of(values)), to_string(device_of(indices)));
  }
  for (Ref* part : {&rows, &cols, &values}) *part = detach(std::move(*part));
  evaluate(std::array{rows, cols, values});
}

void require_within(const Ref& indices, const Shape<2>& shape, int axis, std::string_view what) {
  const auto bad = first_outside(indices, shape[axis]);
  if (!bad) return;
  fail<IndexError>(what, "the {} index {} at position {} is out of range for the shape {}",
                   axis == 0 ? "row" : "column", integer_at(indices, *bad), *bad, shape_text(shape));
}

void require_row_starts(const Ref& starts, std::int64_t count, std::string_view what) {
  if (const WideInteger first = integer_at(starts, 0); first != 0)
    fail<ValueError>(what, "the row starts must begin with 0, not {}", first);
  if (const auto fall = first_true(of_neighbours(Op::Greater, starts))) {
    fail<ValueError>(what, "the row starts must not fall, but {} at position {} follows {}",
                     integer_at(starts, *fall + 1), *fall + 1, integer_at(starts, *fall));
  }
  if (const WideInteger last = integer_at(starts, starts->shape[0] - 1); last != count)
    fail<ValueError>(what, "the row starts must end with the number of values, {}, not {}", count, last);
}

/// In row-major order, with the entries of one place added up.
Triplets in_order(Triplets entries, const Shape<2>& shape, std::string_view what) {
  const DType key = index_type_for(shape[0] * shape[1]);
  const auto places = [&] { return cast_to(entries.rows, key) * shape[1] + cast_to(entries.cols, key); };
  if (entries.values->shape[0] <= 1 || !first_true(of_neighbours(Op::GreaterEqual, places()))) return entries;
  if (first_true(of_neighbours(Op::Greater, places()))) entries = entries_at(entries, argsort(places(), {}));
  if (!first_true(of_neighbours(Op::Equal, places()))) return entries;

  const Ref is_new = pad(of_neighbours(Op::NotEqual, places()), {{1}, {0}}, true);
  Triplets distinct = entries_at(entries, nonzero(is_new));
  const DType type = entries.values->type;
  const Ref sums =
      sums_by_place(cumsum(is_new, 0) - 1, cast_to(entries.values, widened(type)), distinct.rows->shape[0]);
  distinct.values = FiniteCheck(what, entries.values)(cast_to(sums, type));
  return distinct;
}

}  // namespace

SparseMatrix SparseMatrix::from_triplets(Triplets entries, const Shape<2>& shape) {
  constexpr std::string_view what = "sparse_from_triplets";
  require_sparse_shape(shape, what);
  if (entries.rows->shape != entries.values->shape || entries.cols->shape != entries.values->shape) {
    fail<ShapeError>(what, "there are {} row indices, {} column indices and {} values", entries.rows->shape[0],
                     entries.cols->shape[0], entries.values->shape[0]);
  }
  store_parts(entries.rows, entries.cols, entries.values, what);
  require_within(entries.rows, shape, 0, what);
  require_within(entries.cols, shape, 1, what);
  return SparseMatrix(CompressedRows(in_order(std::move(entries), shape, what), shape));
}

SparseMatrix SparseMatrix::from_csr(Ref row_starts, Ref cols, Ref values, const Shape<2>& shape) {
  constexpr std::string_view what = "sparse_from_csr";
  const std::int64_t count = values->shape[0];
  require_sparse_shape(shape, what);
  if (row_starts->shape[0] != shape[0] + 1) {
    fail<ShapeError>(what, "the shape {} needs {} row starts, not {}", shape_text(shape), shape[0] + 1,
                     row_starts->shape[0]);
  }
  if (cols->shape[0] != count)
    fail<ShapeError>(what, "there are {} column indices and {} values", cols->shape[0], count);
  store_parts(row_starts, cols, values, what);
  require_row_starts(row_starts, count, what);
  require_within(cols, shape, 1, what);
  Ref rows = rows_of_entries(cast_to(std::move(row_starts), index_type_for(std::max(shape[0], count))), count);
  evaluate({&rows, 1});
  return SparseMatrix(
      CompressedRows(in_order({std::move(rows), std::move(cols), std::move(values)}, shape, what), shape));
}

}  // namespace fusemat::detail::ops
