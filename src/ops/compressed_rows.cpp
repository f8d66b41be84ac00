#include "ops/compressed_rows.hpp"

#include "base/rounding.hpp"
#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/order.hpp"
#include "graph/routine_nodes.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"
#include "routines/sparse/product.hpp"

namespace fusemat::detail::ops {
namespace {

/// In the type of `places`.
Ref counts_by_place(const Ref& places, std::int64_t count) {
  return sums_by_place(places, uniform_like(places, places->type, places->shape, 1), count);
}

Ref running_total(Ref vector) {
  return vector->shape[0] == 0 ? vector : scanned(Fold::Sum, std::move(vector), 0, inner_mode());
}

Handle kept(Ref value) {
  evaluate({&value, 1});
  return Handle(std::move(value));
}

}  // namespace

Ref sums_by_place(const Ref& places, Ref terms, std::int64_t count) {
  const Ref zeros = uniform_like(places, terms->type, {count}, 0);
  return scattered(Fold::Sum, zeros, places, std::move(terms), 0, nullptr, inner_mode());
}

Ref rows_of_entries(const Ref& row_starts, std::int64_t count) {
  const Ref ends = slice_of(row_starts, 0, 1, row_starts->shape[0] - 1);
  return running_total(slice_of(counts_by_place(ends, count + 1), 0, 0, count));
}

Triplets entries_at(const Triplets& entries, const Ref& positions) {
  const auto pick = [&](const Ref& part) { return gather(part, positions, 0, nullptr, inner_mode()); };
  Triplets picked{pick(entries.rows), pick(entries.cols), pick(entries.values)};
  evaluate(std::array{picked.rows, picked.cols, picked.values});
  return picked;
}

CompressedRows::CompressedRows(const Triplets& entries, const Shape<2>& extents)
    : shape(extents), count(entries.values->shape[0]) {
  // There is always some padding, so that these are new arrays, and not the program's own at any alignment.
  const std::int64_t padded = round_up(count + 1, routines::sparse_padding);
  const DType index = index_type_for(std::max({shape[0], shape[1], padded}));
  values = kept(padded_with_zeros(entries.values, {{0}, {padded - count}}));
  cols = kept(padded_with_zeros(cast_to(entries.cols, index), {{0}, {padded - count}}));

  const Ref lengths = counts_by_place(cast_to(entries.rows, index), shape[0]);
  row_starts = kept(padded_with_zeros(running_total(lengths), {{1}, {0}}));
  if (count == 0) return;
  const Ref is_filled = step(Op::Greater, lengths, 0);
  const Ref longest = cast_to(max(lengths, {}), DType::Int64);
  const Ref filled_count = count_nonzero(lengths, {});
  evaluate(std::array{longest, filled_count});
  longest_row = read_scalar<std::int64_t>(longest);
  const auto filled = read_scalar<std::int64_t>(filled_count);

  filled_starts = row_starts;
  if (filled < shape[0]) {
    filled_numbers = kept(step(Op::Where, is_filled, running_total(cast_to(is_filled, index)) - 1, -1));
    filled_starts = kept(compress(pad(is_filled, {{1}, {0}}, true), row_starts.ref(), 0));
  }

  const Ref last_entries = slice_of(filled_starts.ref(), 0, 1, filled) - 1;
  const Ref words = step(Op::ShiftRight, last_entries, 5);
  const Ref bits = step(Op::ShiftLeft, 1, cast_to(step(Op::BitAnd, last_entries, 31), DType::UInt32));
  row_ends = kept(sums_by_place(words, bits, padded / 32));
  const Ref rows_ended = counts_by_place(words, padded / 32);
  rows_before = kept(running_total(rows_ended) - rows_ended);
}

Triplets CompressedRows::entries() const {
  return {rows_of_entries(row_starts.ref(), count), slice_of(cols.ref(), 0, 0, count),
          slice_of(values.ref(), 0, 0, count)};
}

CompressedRows CompressedRows::transposed() const {
  Triplets turned = entries();
  std::swap(turned.rows, turned.cols);
  // The sort is stable, so each new row stays in order.
  return {count > 1 ? entries_at(turned, argsort(turned.rows, {})) : turned, {shape[1], shape[0]}};
}

CompressedRows CompressedRows::on(Device device) const {
  CompressedRows moved = *this;
  for (Handle* array :
       {&moved.row_starts, &moved.values, &moved.cols, &moved.rows_before, &moved.row_ends, &moved.filled_numbers}) {
    if (array->ref()) *array = Handle(to_device(array->ref(), device));
  }
  moved.filled_starts = filled_numbers.ref() ? Handle(to_device(filled_starts.ref(), device)) : moved.row_starts;
  return moved;
}

Ref CompressedRows::times(Ref dense) const {
  const Dims whole = replace_axis(dense->shape, 0, {shape[0]});
  require_valid(whole, "matmul");
  if (count == 0 || element_count(whole) == 0) return empty_sums(values.ref(), dense, whole);

  const FiniteCheck checked("matmul", values.ref(), dense);
  const ResultForm form{widened(promote(values.ref()->type, dense->type)),
                        replace_axis(whole, 0, {filled_starts.ref()->shape[0] - 1})};
  std::array operands{values.ref(),      cols.ref(),     filled_starts.ref(),
                      rows_before.ref(), row_ends.ref(), cast_to(std::move(dense), form.type)};
  Ref product = std::move(
      record_routine(routines::sparse_product, operands, {&form, 1}, current_mode(), {count, longest_row})[0]);
  if (!filled_numbers.ref()) return checked(std::move(product));
  // This puts the zeros in, and fuses with what reads the product.
  Ref numbers = reshape(filled_numbers.ref(), replace_axis(Dims::filled(whole.size(), 1), 0, {shape[0]}));
  return checked(gather(std::move(product), std::move(numbers), 0, nullptr, current_mode()));
}

}  // namespace fusemat::detail::ops
