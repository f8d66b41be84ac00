// Each chunk of a line first runs from rest. A recurrence over the chunks then gives the state that each really starts
// from, and they run again.

#include "ops/linear_recurrence.hpp"

#include "base/rounding.hpp"
#include "fusemat/detail/promote.hpp"
#include "ops/loop_steps.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

using Numbers = std::vector<Precise>;

/// The recurrence over chunks takes the square of this many products.
constexpr int highest_order_in_chunks = 8;
constexpr std::int64_t shortest_chunk = 64, longest_chunk = 1024;

Ref low_part(const Precise& number) { return number.low ? number.low : constant(number.high->type, {}); }

Precise normalised(const Ref& high, const Ref& low) {
  const Ref sum = high + low;
  return {sum, low - (sum - high)};
}

std::vector<Ref> parts_of(std::span<const Precise> numbers) {
  std::vector<Ref> parts;
  for (const Precise& number : numbers) {
    parts.push_back(number.high);
    if (number.low) parts.push_back(number.low);
  }
  return parts;
}

/// `parts`, in the form of `like`.
Numbers numbers_from(std::span<const Ref> parts, const Numbers& like) {
  Numbers numbers;
  auto part = parts.begin();
  for (const Precise& form : like) numbers.push_back({*part++, form.low ? *part++ : Ref{}});
  return numbers;
}

Numbers each_part(const Numbers& numbers, const std::function<Ref(const Ref&)>& change) {
  std::vector<Ref> parts = parts_of(numbers);
  for (Ref& part : parts) part = change(part);
  return numbers_from(parts, numbers);
}

class Runner {
 public:
  Runner(const LinearRecurrence& recurrence, const Numbers& inputs, int axis, std::string_view what)
      : recurrence_(recurrence), inputs_(inputs), axis_(axis), what_(what), shape_(inputs[0].high->shape) {}

  [[nodiscard]] Numbers run() const {
    const std::int64_t length = shape_[axis_];
    const std::int64_t chunk = chunk_length();
    if (chunk == length) return walk({}, inputs_, axis_);

    const std::int64_t count = ceil_div(length, chunk);
    const Numbers chunks = each_part(inputs_, [&](const Ref& part) {
      return reshape(padded_with_zeros(part, axis_, 0, count * chunk - length),
                     replace_axis(shape_, axis_, {count, chunk}));
    });
    Numbers added = walk({}, chunks, axis_ + 1);
    added.resize(recurrence_.order);
    added = each_part(added, [&](const Ref& part) {
      return reshape(slice_of(part, axis_ + 1, chunk - 1, 1), replace_axis(shape_, axis_, {count}));
    });
    const Numbers ends = run_from_rest(over_chunks(chunk), in_full_precision(added), axis_, what_);
    const Numbers starts = each_part(
        ends, [&](const Ref& part) { return padded_with_zeros(slice_of(part, axis_, 0, count - 1), axis_, 1, 0); });
    return each_part(walk(starts, chunks, axis_ + 1), [&](const Ref& part) {
      return slice_of(reshape(part, replace_axis(shape_, axis_, {count * chunk})), axis_, 0, length);
    });
  }

 private:
  /// The states of a sharp filter nearly cancel. Rounding is then amplified once on the way over a chunk, and again
  /// after it, so between chunks there are twice as many digits.
  [[nodiscard]] bool needs_pairs() const { return recurrence_.order > 1; }
  [[nodiscard]] DType full_type() const { return promote(recurrence_.type, DType::Float64); }

  /// Recording the chunks takes the host as long as so many turns take, unless the device is busy meanwhile.
  [[nodiscard]] std::int64_t shortest_cut() const {
    const bool is_over_chunks = recurrence_.outputs == 0;
    if (!device_of(inputs_[0].high).is_cuda()) return std::int64_t{16'384} * recurrence_.order;
    return is_over_chunks ? 4 * shortest_chunk : std::int64_t{2048} * recurrence_.order;
  }

  [[nodiscard]] std::int64_t chunk_length() const {
    const std::int64_t length = shape_[axis_];
    const std::int64_t elements = element_count(shape_);
    const std::int64_t enough_lines = device_of(inputs_[0].high).is_cuda() ? 1 << 18 : 64;
    const bool can_cut = recurrence_.order <= (is_complex(recurrence_.type) ? 1 : highest_order_in_chunks) &&
                         shape_.size() < Dims::capacity;
    // It takes two passes, so a few more lines would not pay.
    if (!can_cut || length < shortest_cut() || 8 * elements / length >= enough_lines) return length;
    const std::int64_t wanted =
        std::clamp(elements / enough_lines, shortest_chunk, std::min(length / 4, longest_chunk));
    // A last chunk that is short costs a copy of the result.
    for (std::int64_t chunk = wanted; chunk >= wanted / 2; --chunk) {
      if (length % chunk == 0) return chunk;
    }
    return wanted;
  }

  [[nodiscard]] Numbers in_full_precision(Numbers numbers) const {
    for (Precise& number : numbers) {
      number.high = cast_to(number.high, full_type());
      if (needs_pairs() && !number.low) number.low = constant(full_type(), {}, number.high->shape);
    }
    return numbers;
  }

  /// With no `starts`, from rest. The states are as precise as the inputs.
  [[nodiscard]] Numbers walk(Numbers starts, const Numbers& inputs, int axis) const {
    const Precise& input = inputs[0];
    const Ref zeros = constant(recurrence_.type, {}, replace_axis(input.high->shape, axis, {}));
    for (Precise& start : starts) start = {cast_to(start.high, recurrence_.type), input.low ? start.low : Ref{}};
    starts.resize(recurrence_.order + recurrence_.outputs, {zeros, input.low ? zeros : Ref{}});
    const auto body = [&](std::span<const Ref> states, std::span<const Ref> parts) {
      return parts_of(recurrence_.next(numbers_from(states, starts), numbers_from(parts, inputs)));
    };
    return numbers_from(looped(what_, body, parts_of(starts), parts_of(inputs), {.axis = axis}), starts);
  }

  /// What `turns` without input make of a state: each row has one member's share of every other.
  [[nodiscard]] Numbers transition(std::int64_t turns) const {
    Numbers rows;
    for (int row = 0; row < recurrence_.order; ++row)
      rows.push_back({step(Op::Equal, iota(recurrence_.order, device_of(inputs_[0].high)), row)});
    rows = in_full_precision(rows);
    const Numbers silence(inputs_.size(), {constant(full_type(), {})});
    const auto body = [&](std::span<const Ref> states, std::span<const Ref> /*inputs*/) {
      const Numbers next = recurrence_.next(numbers_from(states, rows), silence);
      return parts_of(std::span(next).first(rows.size()));
    };
    return numbers_from(looped(what_, body, parts_of(rows), {}, {turns}), rows);
  }

  /// Its inputs are what each chunk adds to the state.
  [[nodiscard]] LinearRecurrence over_chunks(std::int64_t chunk) const {
    const int order = recurrence_.order;
    const Numbers rows = transition(chunk);
    std::vector<Numbers> columns;
    columns.reserve(order);
    for (int column = 0; column < order; ++column)
      columns.push_back(each_part(rows, [&](const Ref& row) { return reshape(slice_of(row, 0, column, 1), {}); }));
    const auto next = [columns](std::span<const Precise> states, std::span<const Precise> added) {
      Numbers sums(added.begin(), added.end());
      for (std::size_t column = 0; column < columns.size(); ++column) {
        // The shares overflow if the recurrence is unstable, but it stays at rest until it has an input.
        const Ref is_at_rest = step(Op::Equal, states[column].high, 0);
        const Numbers shares =
            each_part(columns[column], [&](const Ref& part) { return step(Op::Where, is_at_rest, 0, part); });
        for (std::size_t row = 0; row < sums.size(); ++row) sums[row] = sums[row] + shares[row] * states[column];
      }
      return sums;
    };
    return {order, 0, full_type(), next};
  }

  const LinearRecurrence& recurrence_;
  const Numbers& inputs_;
  int axis_;
  std::string_view what_;
  Dims shape_;
};

}  // namespace

Precise operator+(const Precise& a, const Precise& b) {
  const Ref sum = a.high + b.high;
  if (!a.low && !b.low) return {sum};
  const Ref from_b = sum - a.high;
  return normalised(sum, (a.high - (sum - from_b)) + (b.high - from_b) + (low_part(a) + low_part(b)));
}

Precise operator*(const Precise& a, const Precise& b) {
  const Ref product = a.high * b.high;
  if (!a.low && !b.low) return {product};
  Ref low = step(Op::Fma, a.high, b.high, step(Op::Negate, product));
  if (a.low) low = step(Op::Fma, a.low, b.high, low);
  if (b.low) low = step(Op::Fma, a.high, b.low, low);
  return {product, low};
}

std::vector<Precise> run_from_rest(const LinearRecurrence& recurrence, const std::vector<Precise>& inputs, int axis,
                                   std::string_view what) {
  return Runner(recurrence, inputs, axis, what).run();
}

}  // namespace fusemat::detail::ops
