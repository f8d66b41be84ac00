#include "support/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/half.hpp"

namespace columns {
namespace {

constexpr Real infinity = std::numeric_limits<Real>::infinity();

/// Normal numbers have exponents from 1 - top to top.
struct Format {
  int digits;
  int top;
};

Format format_of(DType type) {
  switch (type) {
    case DType::Float16: return {11, 15};
    case DType::BFloat16: return {8, 127};
    case DType::Float32: return {24, 127};
    default: return {53, 1023};
  }
}

Real ulp_at(Real x, DType type) {
  const auto [digits, top] = format_of(type);
  return std::ldexp(Real{1}, std::max(std::ilogb(x), 1 - top) - digits + 1);
}

Real rounded_real(Real x, DType type) {
  if (kind_of(type) != Kind::Float) {
    return std::isnan(x) ? 0 : std::clamp(std::trunc(x), lowest(type), highest(type)) + 0;
  }
  if (!std::isfinite(x)) return x;
  const Real nearest = std::nearbyint(x / ulp_at(x, type)) * ulp_at(x, type);
  return std::abs(nearest) > highest(type) ? x * infinity : nearest;
}

std::uint64_t encode(Real x, DType type) {
  switch (type) {
    case DType::Float16: return fusemat::float16(static_cast<float>(x)).bits();
    case DType::BFloat16: return fusemat::bfloat16(static_cast<float>(x)).bits();
    case DType::Float32: return std::bit_cast<std::uint32_t>(static_cast<float>(x));
    case DType::Float64: return std::bit_cast<std::uint64_t>(static_cast<double>(x));
    default: return x < 0 ? -static_cast<std::uint64_t>(-x) : static_cast<std::uint64_t>(x);
  }
}

Real decode(std::uint64_t bits, DType type) {
  switch (type) {
    case DType::Float16: return static_cast<float>(fusemat::float16::from_bits(static_cast<std::uint16_t>(bits)));
    case DType::BFloat16: return static_cast<float>(fusemat::bfloat16::from_bits(static_cast<std::uint16_t>(bits)));
    case DType::Float32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case DType::Float64: return std::bit_cast<double>(bits);
    default: break;
  }
  const auto value = static_cast<Real>(bits);
  return kind_of(type) == Kind::Signed && value > highest(type) ? value + 2 * lowest(type) : value;
}

std::vector<Real> edge_magnitudes(DType type) {
  if (kind_of(type) != Kind::Float) {
    const Real top = highest(type);
    return {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 100, top / 2, top - 1, top, top + 1};
  }
  const Real least_normal = ulp_at(0, type) / ulp_at(1, type);
  const Real last_half = 1 / ulp_at(1, type) - 0.5L;
  const Real below_half = 0.5L - ulp_at(0.25L, type);
  return {0,    ulp_at(0, type), least_normal,     0.1L,  below_half,    0.5L,    1, 1.5L, 2, 2.5L, 3, 100,
          1000, last_half,       last_half + 1.5L, 1e20L, highest(type), infinity};
}

}  // namespace

std::vector<DType> types_of(const std::vector<Kind>& kinds) {
  std::vector<DType> types;
  for (const fusemat::detail::DTypeRow& entry : fusemat::detail::dtype_table) {
    if (kinds.empty() || std::ranges::count(kinds, entry.kind) > 0) types.push_back(entry.type);
  }
  return types;
}

DType real_type_of(DType type) {
  if (type == DType::Complex64) return DType::Float32;
  return type == DType::Complex128 ? DType::Float64 : type;
}

Real highest(DType type) {
  if (type == DType::Bool) return 1;
  if (kind_of(type) == Kind::Float) return std::ldexp(2 - ulp_at(1, type), format_of(type).top);
  return std::ldexp(Real{1}, 8 * size_of(type) - (kind_of(type) == Kind::Signed ? 1 : 0)) - 1;
}

Real lowest(DType type) {
  if (kind_of(type) == Kind::Float) return -highest(type);
  return kind_of(type) == Kind::Signed ? -highest(type) - 1 : 0;
}

Value rounded(Value value, DType type) {
  if (type == DType::Bool) return value == Value{} ? 0 : 1;
  const DType part = real_type_of(type);
  return {rounded_real(value.real(), part), part == type ? 0 : rounded_real(value.imag(), part)};
}

Values edge_values(DType type) {
  Values values;
  const auto add = [&](Value value) {
    value = rounded(value, type);
    if (std::ranges::none_of(values, [&](Value other) { return identical(value, other); })) values.push_back(value);
  };
  for (const Real magnitude : edge_magnitudes(real_type_of(type))) {
    add(magnitude);
    add(-magnitude);
  }
  add(std::numeric_limits<Real>::quiet_NaN());
  if (kind_of(type) != Kind::Complex) return values;

  auto [numbers, imaginary_parts] = pairs_of(values);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i].imag(imaginary_parts[i].real());
  return numbers;
}

std::pair<Values, Values> pairs_of(const Values& values) {
  std::pair<Values, Values> pairs;
  for (const Value first : values) {
    pairs.first.insert(pairs.first.end(), values.size(), first);
    pairs.second.insert(pairs.second.end(), values.begin(), values.end());
  }
  return pairs;
}

Real ulps_between(Real a, Real b, DType type) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == std::isnan(b) ? 0 : infinity;
  if (std::signbit(a) != std::signbit(b)) return infinity;
  return std::abs(static_cast<Real>(encode(a, type)) - static_cast<Real>(encode(b, type)));
}

bool identical(Value a, Value b) {
  const auto same = [](Real x, Real y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return same(a.real(), b.real()) && same(a.imag(), b.imag());
}

std::string text(Value value) { return fmt::format("({:.20g}, {:.20g})", value.real(), value.imag()); }

Ref Batch::input(const Values& values, DType type) {
  const DType part = real_type_of(type);
  std::vector<std::byte> bytes;
  const auto append = [&](Real x) {
    const auto encoded = std::bit_cast<std::array<std::byte, 8>>(encode(x, part));
    bytes.insert(bytes.end(), encoded.begin(), encoded.begin() + size_of(part));
  };
  for (const Value value : values) {
    append(value.real());
    if (part != type) append(value.imag());
  }
  return fusemat::detail::upload(type, {std::ssize(values)}, bytes.data(), fusemat::current_device());
}

Ref Batch::apply(Op op, DType result, std::vector<Ref> operands) {
  const fusemat::detail::Dims shape = operands.front()->shape;
  return waiting_.emplace_back(elementwise(op, result, shape, operands, mode_));
}

Values Batch::read(const Ref& column) {
  evaluate(waiting_);
  waiting_.clear();

  const DType part = real_type_of(column->type);
  Values values(static_cast<std::size_t>(column->shape[0]));
  std::vector<std::byte> bytes(values.size() * size_of(column->type));
  download(column, bytes.data());
  const std::byte* next = bytes.data();
  const auto take = [&] {
    std::uint64_t bits = 0;
    std::memcpy(&bits, next, size_of(part));
    next += size_of(part);
    return decode(bits, part);
  };
  for (Value& value : values) {
    value.real(take());
    if (part != column->type) value.imag(take());
  }
  return values;
}

}  // namespace columns
