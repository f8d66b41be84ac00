#include "fusemat/detail/ops/random.hpp"

#include <cmath>

#include "fusemat/detail/ops/loop.hpp"
#include "ops/float_ladder.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

Ref next_draw(RandomState& state, Op op, DType type, const Dims& shape, Mode mode) {
  require_valid(shape, row(op).name);
  constexpr std::int64_t block_bytes = 16;
  Ref drawn = draw(op, type, shape, state.seed, LoopRecording::next_block_of(state), current_device(), mode);
  state.position += static_cast<std::uint64_t>((element_count(shape) * size_of(type) + block_bytes - 1) / block_bytes);
  return drawn;
}

/// Word `index` of the SplitMix64 sequence that starts from `seed`.
std::uint64_t split_mix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t word = seed + (index + 1) * 0x9E3779B97F4A7C15;
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

/// The upper 64 bits of `words * factor`.
Ref multiply_high(const Ref& words, std::uint64_t factor) {
  constexpr std::uint64_t low_half = 0xFFFFFFFF;
  const auto upper = [](Ref value) { return step(Op::ShiftRight, std::move(value), 32); };
  const auto lower = [&](Ref value) { return step(Op::BitAnd, std::move(value), low_half); };
  const Ref high = upper(words);
  const Ref low = lower(words);
  const Ref partial = high * (factor & low_half) + upper(low * (factor & low_half));
  if (factor <= low_half) return upper(partial);
  return high * (factor >> 32) + upper(partial) + upper(low * (factor >> 32) + lower(partial));
}

/// Numbers below `count`: a random fraction times `count`, rounded down. The fraction has at least 32 more bits than
/// `count`, so no number is likelier than another by more than one part in 2^32.
Ref numbers_below(RandomState& state, const Dims& shape, WideInteger count) {
  const auto next_words = [&] { return next_draw(state, Op::RandomBits, DType::UInt64, shape, inner_mode()); };
  Ref leading = next_words();
  if (!fits(count, DType::UInt64)) return leading;
  const auto factor = static_cast<std::uint64_t>(count);
  if (fits(count, DType::UInt32)) return multiply_high(leading, factor);

  const Ref spill = multiply_high(next_words(), factor);
  return multiply_high(leading, factor) + step(Op::Less, leading * factor + spill, spill);
}

}  // namespace

void require_shape_first(std::int64_t count, double second, double third, std::string_view what) {
  const bool are_defaults = second == 0 && third == 1;
  if (count > 0 || are_defaults || third < 1 || third != std::floor(third)) return;
  fail<ValueError>(
      what,
      "the shape comes first, and here it is {1}; write {0}({3}, {1}, {2}), or for no numbers {0}({{0}}, {2}, {3})",
      what, count, second, third);
}

Ref random_bits(RandomState& state, DType type, const Dims& shape) {
  return next_draw(state, Op::RandomBits, type, shape, current_mode());
}

Ref uniform(RandomState& state, DType type, const Dims& shape, double low, double high) {
  const bool standard = low == 0 && high == 1;
  if (standard && !is_half(type)) return next_draw(state, Op::Uniform, type, shape, current_mode());

  const FloatLadder ladder(type);
  if (!ladder.holds(low) || !ladder.holds(high) || low > high || !FloatLadder(widened(type)).holds(high - low)) {
    fail<ValueError>("uniform", "from {} to {} is not an ascending range of finite width in {}", low, high,
                     row(type).name);
  }
  Ref numbers = next_draw(state, Op::Uniform, widened(type), shape, inner_mode());
  if (!standard) numbers = std::move(numbers) * (high - low) + low;

  // Rounding can land on either end, so clamp to the values next to them. With none between, `low` has to do.
  std::int64_t first = ladder.rung_nearest(low) + 1;
  std::int64_t last = ladder.rung_nearest(high) - 1;
  if (first > last) last = --first;
  numbers = step(Op::Minimum, step(Op::Maximum, std::move(numbers), ladder.value_at(first)), ladder.value_at(last));
  return cast_to(std::move(numbers), type, current_mode());
}

Ref normal(RandomState& state, DType type, const Dims& shape, double mean, double stddev) {
  const FloatLadder ladder(type);
  if (!ladder.holds(mean) || !ladder.holds(stddev) || stddev < 0) {
    fail<ValueError>("normal", "the mean {} and the deviation {} must be finite in {}, and the deviation not negative",
                     mean, stddev, row(type).name);
  }
  const bool standard = mean == 0 && stddev == 1;
  if (standard && !is_half(type)) return next_draw(state, Op::Normal, type, shape, current_mode());
  Ref numbers = next_draw(state, Op::Normal, widened(type), shape, inner_mode());
  if (!standard) numbers = std::move(numbers) * stddev + mean;
  return cast_to(std::move(numbers), type, current_mode());
}

Ref integers(RandomState& state, DType type, const Dims& shape, const Number& low, const Number& high) {
  const WideInteger first = exact_integer(low);
  const WideInteger end = exact_integer(high);
  if (first >= end || !fits(first, type) || !fits(end - 1, type)) {
    fail<ValueError>("integers", "from {} up to {} is empty, or out of range for {}", first, end, row(type).name);
  }
  require_valid(shape, "integers");
  return cast_to(numbers_below(state, shape, end - first) + low.integer, type, current_mode());
}

// The swap-or-not shuffle, which permutes any count: each round pairs every x with (key - x) mod count, and a keyed
// coin for the pair decides whether the two change places. Each round halves what is left of the original order.
Ref permutation(RandomState& state, std::int64_t count) {
  constexpr std::uint64_t rounds = 32;
  require_valid(Dims{count}, "permutation");
  Ref x = iota(count, current_device());
  const std::uint64_t seed = derive_seed(state);
  if (count < 2) return x;

  const Ref modulus = scalar(count, DType::Int64, "permutation");
  const Ref zero = constant(DType::Int64, {});
  for (std::uint64_t round = 0; round < rounds; ++round) {
    const auto key = [&](std::uint64_t which) { return split_mix(seed, 3 * round + which); };
    const Ref difference = key(0) % static_cast<std::uint64_t>(count) - x;
    const Ref partner = step(Op::Where, step(Op::Less, difference, zero), difference + modulus, difference);
    Ref hash = step(Op::Maximum, x, partner) * static_cast<std::int64_t>(key(1)) + static_cast<std::int64_t>(key(2));
    Ref heads = step(Op::Less, std::move(hash), zero);
    x = round + 1 < rounds ? step(Op::Where, heads, partner, x) : last_step(Op::Where, heads, partner, x);
  }
  return x;
}

std::uint64_t derive_seed(RandomState& state) {
  if (LoopRecording::is_open())
    fail<ValueError>("spawn", "the body of a loop is recorded once, so each turn would get the same generator");
  return split_mix(split_mix(state.seed, 0), state.position++);
}

void retire(const RandomState& state) noexcept { LoopRecording::forget(state); }

}  // namespace fusemat::detail::ops
