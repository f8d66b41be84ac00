#include <cmath>
#include <numbers>

#include "operations.hpp"

namespace differential {
namespace {

using Words = std::array<std::uint32_t, 4>;

constexpr std::uint32_t low(std::uint64_t number) { return static_cast<std::uint32_t>(number); }
constexpr std::uint32_t high(std::uint64_t number) { return low(number >> 32); }

/// Philox4x32-10, with the counters in the order of cuRAND's host API: 65,536 subsequences, taken in turn.
Words philox(std::uint64_t seed, std::uint64_t block) {
  Words words{low(block / 65536), high(block / 65536), low(block % 65536), 0};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {high(second) ^ words[1] ^ (low(seed) + round * 0x9E3779B9), low(second),
             high(first) ^ words[3] ^ (high(seed) + round * 0xBB67AE85), low(first)};
  }
  return words;
}

std::uint64_t bits_at(const Statement& draw, std::int64_t index) {
  const int words_each = size_of(draw.type) / 4;
  const Words words = philox(draw.seed, first_block_of(draw) + index * words_each / 4);
  const std::size_t first = index * words_each % 4;
  return words_each == 1 ? words[first] : words[first] | std::uint64_t{words[first + 1]} << 32;
}

double fraction_at(const Statement& draw, std::int64_t index) {
  const std::uint64_t bits = bits_at(draw, index);
  if (draw.type == DType::Float32) return static_cast<float>(bits) * 0x1p-32F + 0x1p-33F;
  return static_cast<double>(low(bits) ^ (std::uint64_t{high(bits)} << 21)) * 0x1p-53 + 0x1p-54;
}

}  // namespace

Cell drawn(const Statement& draw, std::int64_t index) {
  if (draw.op == Op::RandomBits) return integer_cell(draw.type, bits_at(draw, index));
  if (draw.op == Op::Uniform) {
    if (draw.type == DType::Float64) return {std::min(fraction_at(draw, index), 1 - 0x1p-53)};
    return {std::fma(static_cast<float>(bits_at(draw, index)), 0x1.fffffep-33F, 0x1p-33F)};
  }
  const double radius = std::sqrt(-2 * std::log(fraction_at(draw, index & ~1)));
  const double angle = 2 * std::numbers::pi * fraction_at(draw, index | 1);
  return {.re = radius * (index % 2 == 0 ? std::sin(angle) : std::cos(angle)), .slack = allowance(draw.type, 6, 32)};
}

}  // namespace differential
