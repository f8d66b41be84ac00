#include "fusemat/detail/ops/create.hpp"

#include <cmath>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "graph/ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The positions of a new vector, of which there may be absurdly many.
template <class Count>
Ref new_positions(Count count, std::string_view what) {
  if (count > static_cast<Count>(max_elements)) fail<ShapeError>(what, "{} elements are past the limit of 2^48", count);
  return iota(count > 0 ? static_cast<std::int64_t>(count) : 0, current_device());
}

Ref integer_range(DType type, WideInteger begin, WideInteger end, WideInteger step) {
  const WideInteger count = (end - begin + step + (step > 0 ? -1 : 1)) / step;
  Ref positions = new_positions(count, "arange");
  const WideInteger last = begin + (count - 1) * step;
  // Past the range of int64 there is only that of uint64, whose arithmetic wraps to the same bits.
  const DType exact = fits(begin, DType::Int64) && fits(last, DType::Int64) ? DType::Int64 : DType::UInt64;
  const DType bounded = is_integer(type) ? type : exact;
  if (count > 0 && !(fits(begin, bounded) && fits(last, bounded))) {
    fail<ValueError>("arange", "the numbers from {} to {} are out of range for {}", begin, last, row(bounded).name);
  }
  if (begin == 0 && step == 1) return positions;
  return cast_to(std::move(positions) * static_cast<std::int64_t>(step) + static_cast<std::int64_t>(begin), exact);
}

Ref real_range(double begin, double end, double step) {
  const double count = std::ceil((end - begin) / step);
  if (std::isnan(count) || std::isinf(step))
    fail<ValueError>("arange", "cannot count from {} to {} in steps of {}", begin, end, step);
  return new_positions(count, "arange") * step + begin;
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
  Ref numbers = real ? real_range(begin.value.real(), end.value.real(), step.value.real())
                     : integer_range(type, exact_integer(begin), exact_integer(end), exact_integer(step));
  return cast_to(std::move(numbers), type, current_mode());
}

Ref linspace(DType type, double first, double last, std::int64_t count) {
  if (count < 0) fail<ValueError>("linspace", "the count {} is negative", count);
  const Ref positions = new_positions(count, "linspace");
  const std::int64_t steps = std::max<std::int64_t>(count - 1, 1);
  Ref stepped = positions * ((last - first) / static_cast<double>(steps)) + first;
  return cast_to(step(Op::Where, step(Op::Equal, positions, steps), last, std::move(stepped)), type, current_mode());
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
