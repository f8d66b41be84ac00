#include "fusemat/detail/ops/create.hpp"

#include <cmath>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "ops/float_ladder.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The positions of a new vector, of which there may be absurdly many.
template <class Count>
Ref new_positions(Count count, std::string_view what) {
  if (count > static_cast<Count>(max_elements)) fail<ShapeError>(what, "{} elements are past the limit of 2^48", count);
  return iota(count > 0 ? static_cast<std::int64_t>(count) : 0, current_device());
}

/// `numbers` run from `begin` to `last`, which is short of `end`. Where the type is coarser than the step, several may
/// round to `end`, and take the value before it instead.
Ref short_of(double end, Ref numbers, double begin, double last, DType type) {
  if (kind_of(type) != Kind::Float || element_count(numbers->shape) == 0) return numbers;
  const FloatLadder ladder(type);
  const std::int64_t forward = end > begin ? 1 : -1;
  const std::int64_t limit = ladder.rung_before(end, forward);
  const auto passes = [&](double number) { return forward * ladder.rung_nearest(number) > forward * limit; };
  if (!ladder.holds(end) || !passes(last) || passes(begin)) return numbers;
  return step(forward > 0 ? Op::Minimum : Op::Maximum, cast_to(std::move(numbers), type), ladder.value_at(limit));
}

Ref integer_range(DType type, WideInteger begin, WideInteger end, WideInteger step) {
  const WideInteger count = (end - begin + step + (step > 0 ? -1 : 1)) / step;
  const Ref positions = new_positions(count, "arange");
  const WideInteger last = begin + (count - 1) * step;
  // Past the range of int64 there is only that of uint64, whose arithmetic wraps to the same bits.
  const DType exact = fits(begin, DType::Int64) && fits(last, DType::Int64) ? DType::Int64 : DType::UInt64;
  const DType bounded = is_integer(type) ? type : exact;
  if (count > 0 && !(fits(begin, bounded) && fits(last, bounded))) {
    fail<ValueError>("arange", "the numbers from {} to {} are out of range for {}", begin, last, row(bounded).name);
  }
  Ref numbers = begin == 0 && step == 1
                    ? positions
                    : cast_to(positions * static_cast<std::int64_t>(step) + static_cast<std::int64_t>(begin), exact);
  return short_of(static_cast<double>(end), std::move(numbers), static_cast<double>(begin), static_cast<double>(last),
                  type);
}

/// `to - from`, also where a double cannot hold it.
struct Distance {
  Distance(double from, double to)
      : unit(std::isfinite(to - from) || std::isinf(from) || std::isinf(to) ? 1 : 2), units(to / unit - from / unit) {}

  double unit;
  double units;
};

/// `first + offsets * unit`, with a `unit` of 2 keeping the offsets within the range of double.
Ref moved(double first, Ref offsets, double unit) {
  return unit == 1 ? std::move(offsets) + first : (std::move(offsets) + first / unit) * unit;
}

/// How far an argument may be from the number that was meant. A range that is all in double counts as NumPy's does.
double rounding_of(const Number& argument, DType type) {
  if (argument.type != DType::Float32 && real_type(type) == DType::Float64) return 0;
  return std::abs(argument.value.real()) * (argument.type == DType::Float32 ? 0x1p-24 : 0x1p-52);
}

Ref real_range(DType type, const Number& from, const Number& to, const Number& by) {
  const double begin = from.value.real();
  const double end = to.value.real();
  const double stride = by.value.real();
  const Distance distance(begin, end);
  double count = std::ceil(distance.units / stride * distance.unit);
  if (std::isnan(count) || std::isinf(stride))
    fail<ValueError>("arange", "cannot count from {} to {} in steps of {}", begin, end, stride);

  // A step such as 0.01f is a little short, so there is room for one more number, which is the end but for rounding.
  const auto last = [&] { return ((count - 1) * (stride / distance.unit) + begin / distance.unit) * distance.unit; };
  const double steps_left = (end - last()) / stride;
  const double doubt =
      (rounding_of(from, type) + rounding_of(to, type) + count * rounding_of(by, type)) / std::abs(stride);
  if (count > 1 && steps_left <= std::min(doubt, 0.25)) --count;

  Ref numbers = moved(begin, new_positions(count, "arange") * (stride / distance.unit), distance.unit);
  return short_of(end, std::move(numbers), begin, last(), type);
}

}  // namespace

Ref full(DType type, const Dims& shape, const Number& value, Device device, std::string_view what) {
  require_valid(shape, what);
  return constant(type, to_bits(value, type, what), shape, device);
}

Ref eye(DType type, const Dims& shape, std::int64_t diagonal, std::string_view what) {
  require_valid(shape, what);
  const std::int64_t rows = shape[shape.size() - 2];
  const std::int64_t cols = shape[shape.size() - 1];
  Ref column_of_one = positions_along(0, 2, rows, current_device()) + std::clamp(diagonal, -rows, cols);
  Ref ones = step(Op::Equal, std::move(column_of_one), iota(cols));
  return broadcast_to(cast_to(std::move(ones), type, current_mode()), shape, what);
}

Ref arange(DType type, const Number& begin, const Number& end, const Number& step) {
  if (step.value == 0.0) fail<ValueError>("arange", "the step cannot be 0");
  const bool real = is_inexact(begin.type) || is_inexact(end.type) || is_inexact(step.type);
  Ref numbers = real ? real_range(type, begin, end, step)
                     : integer_range(type, exact_integer(begin), exact_integer(end), exact_integer(step));
  return cast_to(std::move(numbers), type, current_mode());
}

Ref linspace(DType type, double first, double last, std::int64_t count) {
  if (count < 0) fail<ValueError>("linspace", "the count {} is negative", count);
  const Ref positions = new_positions(count, "linspace");
  const std::int64_t steps = std::max<std::int64_t>(count - 1, 1);
  const Distance distance(first, last);
  const double stride = distance.units / static_cast<double>(steps);

  Ref between;
  if (std::isinf(first) || std::isinf(last)) {
    between = scalar(first + last, DType::Float64, "linspace");
  } else if (std::fpclassify(stride) == FP_NORMAL || first == last) {
    between = moved(first, positions * stride, distance.unit);
  } else {  // so small a step has lost its digits
    between = positions / static_cast<double>(steps) * distance.units + first;
  }
  Ref ends = step(Op::Where, step(Op::Equal, positions, 0), first, std::move(between));
  return cast_to(step(Op::Where, step(Op::Equal, positions, steps), last, std::move(ends)), type, current_mode());
}

Ref from_host(DType type, const void* elements, std::int64_t count, const Dims& shape) {
  return upload(type, resolve_shape({count}, shape, "from_host"), elements, current_device());
}

void require_even_braces(int depth, std::int64_t first_length, std::int64_t length) {
  if (length != first_length) {
    fail<ShapeError>("braces", "along axis {}, a list of {} follows a list of {}", depth, length, first_length);
  }
}

}  // namespace fusemat::detail::ops
