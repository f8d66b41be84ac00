#pragma once

#include <cstdlib>
#include <cstring>
#include <limits>

#include "fusemat/detail/ops/elementwise.hpp"

namespace fusemat::detail::ops {

/// The values of a floating-point type, numbered in order with zero at 0.
class FloatLadder {
 public:
  explicit FloatLadder(DType type) : type_(type), sign_(std::uint64_t{1} << (8 * size_of(type) - 1)) {}

  [[nodiscard]] std::int64_t rung_nearest(double value) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, to_bits(value, type_, {}).data(), sizeof bits);
    const auto magnitude = static_cast<std::int64_t>(bits & ~sign_);
    return (bits & sign_) != 0 ? -magnitude : magnitude;
  }

  /// The last rung short of `value`, on the way up if `forward` is 1 and down if it is -1.
  [[nodiscard]] std::int64_t rung_before(double value, std::int64_t forward) const {
    double nearest = value;
    if (type_ == DType::Float32) nearest = static_cast<float>(value);
    if (type_ == DType::Float16) nearest = float16(value);
    if (type_ == DType::BFloat16) nearest = bfloat16(value);
    return rung_nearest(value) - ((forward > 0 ? nearest < value : nearest > value) ? 0 : forward);
  }

  /// Whether `value` rounds to a finite number.
  [[nodiscard]] bool holds(double value) const {
    return std::abs(rung_nearest(value)) < rung_nearest(std::numeric_limits<double>::infinity());
  }

  [[nodiscard]] Ref value_at(std::int64_t rung) const {
    const std::uint64_t bits = static_cast<std::uint64_t>(std::abs(rung)) | (rung < 0 ? sign_ : 0);
    return constant(type_, to_bits(bits, DType::UInt64, {}));
  }

 private:
  DType type_;
  std::uint64_t sign_;
};

}  // namespace fusemat::detail::ops
