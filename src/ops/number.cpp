// C++ scalars as elements.

#include <cmath>
#include <cstring>

#include "fusemat/detail/ops/elementwise.hpp"
#include "fusemat/detail/promote.hpp"
#include "ops/rules.hpp"

namespace fusemat::detail::ops {
namespace {

/// Integers go straight to float, because by way of double they would round twice.
float to_float(const Number& value) {
  if (kind_of(value.type) == Kind::Signed) return static_cast<float>(static_cast<std::int64_t>(value.integer));
  if (kind_of(value.type) == Kind::Unsigned) return static_cast<float>(value.integer);
  return static_cast<float>(value.value.real());
}

/// As `cast` does it: truncating, saturating, and taking NaN to 0.
WideInteger saturate(double value, DType type) {
  if (std::isnan(value)) return 0;
  return std::clamp(static_cast<WideInteger>(std::clamp(value, -0x1p64, 0x1p64)), lowest(type), highest(type));
}

Bits integer_bits(const Number& value, DType type, std::string_view what) {
  const WideInteger integer = is_inexact(value.type) ? saturate(value.value.real(), type) : exact_integer(value);
  if (!fits(integer, type)) fail<ValueError>(what, "{} is out of range for {}", integer, row(type).name);
  static_assert(std::endian::native == std::endian::little, "the low bytes of an integer are taken to come first");
  return bits_of(static_cast<std::uint64_t>(integer & (highest(type) - lowest(type))));
}

}  // namespace

WideInteger exact_integer(const Number& value) {
  if (kind_of(value.type) == Kind::Signed) return static_cast<std::int64_t>(value.integer);
  return value.integer;
}

WideInteger highest(DType type) {
  return (WideInteger{1} << (8 * size_of(type) - int{kind_of(type) == Kind::Signed})) - 1;
}
WideInteger lowest(DType type) { return kind_of(type) == Kind::Signed ? -highest(type) - 1 : 0; }

bool fits(WideInteger value, DType type) { return value >= lowest(type) && value <= highest(type); }

bool overflows(double value, DType type) {
  const auto rounded = [&]() -> double {
    switch (real_type(type)) {
      case DType::Float16: return float16(value);
      case DType::BFloat16: return bfloat16(value);
      case DType::Float32: return static_cast<float>(value);
      default: return value;
    }
  };
  return std::isfinite(value) && std::isinf(rounded());
}

Bits to_bits(const Number& value, DType type, std::string_view what) {
  switch (type) {
    case DType::Bool: return bits_of(value.value != 0.0);
    case DType::Float16: return bits_of(float16(value.value.real()));
    case DType::BFloat16: return bits_of(bfloat16(value.value.real()));
    case DType::Float32: return bits_of(to_float(value));
    case DType::Float64: return bits_of(value.value.real());
    case DType::Complex64: return bits_of(std::complex<float>(to_float(value), static_cast<float>(value.value.imag())));
    case DType::Complex128: return bits_of(value.value);
    default: return integer_bits(value, type, what);
  }
}

Ref scalar(const Number& value, DType type, std::string_view what) {
  return constant(type, to_bits(value, type, what));
}

}  // namespace fusemat::detail::ops
