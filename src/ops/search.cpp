// `searchsorted`, `nonzero` and `compress`.

#include "base/rounding.hpp"
#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "graph/packing.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// Whether `element` belongs before the place of `value`, with NaN greater than every number.
Ref comes_before(const Ref& element, const Ref& value, side which) {
  Ref before = step(which == side::left ? Op::Less : Op::LessEqual, element, value);
  if (!is_inexact(value->type)) return before;
  Ref before_nan = step(Op::IsNan, value);
  if (which == side::left) before_nan = step(Op::LogicalAnd, std::move(before_nan), step(Op::Equal, element, element));
  return step(Op::LogicalOr, std::move(before), std::move(before_nan));
}

constexpr std::int64_t word_bits = 32;

Ref bit_counts(Ref words, DType type) {
  const Dims shape = words->shape;
  return cast_to(elementwise(Op::BitCount, DType::UInt32, shape, {&words, 1}, inner_mode()), type);
}

/// 1, 2, 4, ...
Ref single_bits() { return step(Op::ShiftLeft, 1, cast_to(iota(word_bits), DType::UInt32)); }

/// A column of words, with a bit for each element of the vector `mask`. The last comes first, so that what reads the
/// mask's operands next finds their start in the cache.
Ref words_backwards(Ref mask) {
  const Dims shape{ceil_div(mask->shape[0], word_bits), word_bits};
  const std::int64_t spare = element_count(shape) - mask->shape[0];
  Ref rows = flip(reshape(pad(cast_to(std::move(mask), DType::Bool), {{0}, {spare}}, false), shape), {0});
  return reduce(Fold::Sum, step(Op::Where, std::move(rows), single_bits(), 0), 1U << 1, inner_mode());
}

/// The elements of the vector `values` where `mask` is true. It waits for their count.
/// Only a bit for each element and a count for each word are stored, from which every element finds its place.
Ref packed(Ref mask, Ref values) {
  const std::int64_t length = mask->shape[0];
  if (length == 0) return values;
  const DType type = index_type_for(length);
  const Ref backwards = detach(words_backwards(std::move(mask)));
  const Ref to_the_end = scanned(Fold::Sum, bit_counts(backwards, type), 0, inner_mode());
  evaluate(std::array{backwards, to_the_end});

  const Ref total = slice_of(to_the_end, 0, to_the_end->shape[0] - 1, 1);
  const Ref words = flip(backwards, {0});
  const Ref bits = single_bits();
  Ref places = total - flip(to_the_end, {0}) + bit_counts(step(Op::BitAnd, words, bits - 1), type);
  places = step(Op::Where, cast_to(step(Op::BitAnd, words, bits), DType::Bool), std::move(places), -1);
  places = slice_of(flattened(std::move(places)), 0, 0, length);

  const std::int64_t count = type == DType::Int32 ? read_scalar<std::int32_t>(total) : read_scalar<std::int64_t>(total);
  if (count == 0) return uniform_like(total, values->type, {0}, false);
  const Ref kept = unfilled(values->type, {count}, device_of(total));
  return scatter(Fold::Replace, kept, std::move(places), detach(std::move(values)), 0, nullptr, current_mode());
}

/// One pass needs room for every element, which is not worth it for a few, and may not be there for very many.
constexpr std::int64_t fewest_for_one_pass = 1 << 20;
constexpr std::int64_t most_room_bytes = 1 << 30;

Device device_of_both(const Ref& mask, const Ref& source) { return device_of(mask->device ? mask : source); }

bool suits_one_pass(const Ref& mask, const Ref& source) {
  const std::int64_t count = element_count(source->shape);
  return device_of_both(mask, source).is_cuda() && count >= fewest_for_one_pass &&
         count <= most_room_bytes / size_of(source->type) && count / source->shape[0] <= longest_packed_row;
}

/// Along the first axis. The result keeps its room, unless it takes little of it.
Ref packed_in_one_pass(Ref mask, Ref source) {
  const Device device = device_of_both(mask, source);
  Dims shape = source->shape;
  const std::int64_t most = element_count(shape);
  const std::int64_t row = most / shape[0];
  const Ref room = packing(std::move(source), cast_to(std::move(mask), DType::Bool), device);
  evaluate({&room, 1});
  const std::int64_t count = read_scalar<std::int32_t>(count_in(room));
  shape[0] = count / row;
  if (!is_small_part(count, most)) return front_of(room, shape);
  Ref copy = reshape(slice_of(room, 0, 0, count), shape);
  evaluate({&copy, 1});
  return copy;
}

}  // namespace

Ref searchsorted(Ref sorted, Ref values, side which) {  // NOLINT(performance-unnecessary-value-param)
  const Dims shape = values->shape;
  if (sorted->shape[0] == 0 || element_count(shape) == 0) return uniform_like(sorted, DType::Int64, shape, 0);
  values = flattened(std::move(values));
  const auto is_before = [&](const Ref& position) {
    return comes_before(gather(sorted, position, 0, nullptr, inner_mode()), values, which);
  };

  // A binary search whose lengths do not depend on the data, so that it is the same chain of steps for every value.
  Ref low = constant(DType::Int64, {}, values->shape);
  for (std::int64_t length = sorted->shape[0]; length > 1; length -= length / 2) {
    const Ref middle = low + length / 2;
    low = step(Op::Where, is_before(middle), middle, low);
  }
  return reshape(last_step(Op::Add, low, is_before(low)), shape);
}

Ref nonzero(Ref vector) {
  Ref positions = iota(vector->shape[0], vector->device);
  if (suits_one_pass(vector, positions)) return packed_in_one_pass(std::move(vector), std::move(positions));
  return packed(std::move(vector), std::move(positions));
}

Ref compress(Ref mask, Ref source, AxisOrFlat axis) {
  const int along = axis_or_flatten(source, axis, "compress");
  if (mask->shape[0] != source->shape[along]) {
    fail<ShapeError>("compress", "a mask of the shape {} does not fit axis {} of the shape {}", shape_text(mask->shape),
                     along, shape_text(source->shape));
  }
  if (along == 0 && suits_one_pass(mask, source)) return packed_in_one_pass(std::move(mask), std::move(source));
  if (source->shape.size() == 1) return packed(std::move(mask), std::move(source));
  const std::int64_t length = mask->shape[0];
  Ref positions = cast_to(iota(length, mask->device), index_type_for(length));
  return take(std::move(source), packed(std::move(mask), std::move(positions)), along);
}

}  // namespace fusemat::detail::ops
