#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace fusemat {

/// A 16-bit floating-point number, for storage. It rounds to nearest even on the way in, and reads as a `float`.
template <int FractionBits>
class Half {
 public:
  Half() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Half(T value) : bits_(round(static_cast<double>(value))) {}

  static constexpr Half from_bits(std::uint16_t bits) { return std::bit_cast<Half>(bits); }
  [[nodiscard]] constexpr std::uint16_t bits() const { return bits_; }

  constexpr operator float() const { return (bits_ & sign_bit) != 0 ? -magnitude() : magnitude(); }

 private:
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr unsigned sign_bit = 0x8000;
  static constexpr unsigned leading_one = 1U << FractionBits;
  static constexpr unsigned infinity = sign_bit - leading_one;

  [[nodiscard]] constexpr float magnitude() const {
    const unsigned bits = bits_ & ~sign_bit;
    if (bits > infinity) return std::numeric_limits<float>::quiet_NaN();
    if (bits == infinity) return std::numeric_limits<float>::infinity();
    const int exponent = static_cast<int>(bits >> FractionBits);
    const unsigned significand = (bits % leading_one) + (exponent > 0 ? leading_one : 0);
    const int scale = std::max(exponent, 1) - bias - FractionBits;
    return static_cast<float>(significand * std::bit_cast<double>(static_cast<std::uint64_t>(scale + 1023) << 52));
  }

  // Straight from double: going through float would round twice.
  static constexpr std::uint16_t round(double value) {
    constexpr std::uint64_t one = 1;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto with_sign = [&](std::uint64_t rest) { return static_cast<std::uint16_t>((bits >> 63 << 15) | rest); };
    const int exponent = static_cast<int>((bits >> 52) & 0x7FF) - 1023;
    const std::uint64_t fraction = bits % (one << 52);
    if (exponent == 1024 && fraction != 0) return with_sign(infinity | (leading_one / 2));
    if (exponent > bias) return with_sign(infinity);

    const int dropped = 52 - FractionBits + std::max(0, 1 - bias - exponent);
    if (dropped > 53) return with_sign(0);
    const std::uint64_t significand = fraction | (one << 52);
    const std::uint64_t odd = (significand >> dropped) & 1;
    const std::uint64_t rounded = (significand + (one << (dropped - 1)) - 1 + odd) >> dropped;
    // The leading one of a normal number, and any carry out of the rounding, add to the exponent.
    return with_sign((static_cast<std::uint64_t>(std::max(exponent + bias - 1, 0)) << FractionBits) + rounded);
  }

  std::uint16_t bits_;
};

/// IEEE 754 binary16.
using float16 = Half<10>;

/// The upper half of a `float`.
using bfloat16 = Half<7>;

}  // namespace fusemat
