#include "cells.hpp"

#include <fmt/format.h>

#include <cmath>

#include "dice.hpp"
#include "fusemat/half.hpp"

namespace differential {
namespace {

using fusemat::detail::Kind;

struct Format {
  int fraction_bits, lowest_exponent, highest_exponent;
};

Format format_of(DType type) {
  switch (real_type(type)) {
    case DType::Float16: return {10, -14, 15};
    case DType::BFloat16: return {7, -126, 127};
    case DType::Float32: return {23, -126, 127};
    default: return {52, -1022, 1023};
  }
}

Wide highest(DType type) { return (Wide{1} << (8 * size_of(type) - (kind_of(type) == Kind::Signed ? 1 : 0))) - 1; }
Wide lowest(DType type) { return kind_of(type) == Kind::Signed ? -highest(type) - 1 : 0; }

Wide saturated(DType type, double value) {
  if (std::isnan(value)) return 0;
  return std::clamp(static_cast<Wide>(std::clamp(value, -0x1p70, 0x1p70)), lowest(type), highest(type));
}

bool part_matches(double expected, double actual, const Cell& cell) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (cell.slack > 0) return expected == actual || std::abs(expected - actual) <= cell.slack;
  return expected == actual && (cell.loose_zero || std::signbit(expected) == std::signbit(actual));
}

/// Calls `use` with a number of the type that holds one part of a floating-point or complex element.
void with_part_type(DType type, const auto& use) {
  switch (real_type(type)) {
    case DType::Float16: return use(fusemat::float16{});
    case DType::BFloat16: return use(fusemat::bfloat16{});
    case DType::Float32: return use(float{});
    default: return use(double{});
  }
}

double special_real(DType type, Dice& dice) {
  const auto [fraction_bits, low, high] = format_of(type);
  const double ulp = std::ldexp(1, -fraction_bits);
  const double size = dice.one_of({0., 0., 1., 0.5, 2.5, 1 + ulp, 1 - ulp / 2, std::ldexp(1, low), std::ldexp(ulp, low),
                                   std::ldexp(2 - ulp, high), 0x1p31, 0x1p63, 255., unknown, std::nan(""),
                                   std::ldexp(1 + dice.fraction(), static_cast<int>(dice.between(low, high)))});
  return dice.percent(50) ? size : -size;
}

double random_real(DType type, Fill fill, Dice& dice) {
  if (fill == Fill::Small) return static_cast<double>(dice.between(-7, 7));
  if (fill == Fill::Special && dice.percent(50)) return rounded(type, special_real(type, dice));
  const double scale = dice.percent(50) ? 2 : 40;
  return rounded(type, (dice.fraction() - 0.4) * scale);
}

Wide random_integer(const Statement& statement, Fill fill, Dice& dice) {
  const DType type = statement.type;
  if (type == DType::Bool) return dice.below(2);
  switch (fill) {
    case Fill::Small: return dice.between(lowest(type) < 0 ? -7 : 0, 7);
    case Fill::Spread: return dice.between(-100'000, 100'000);
    case Fill::Special: return dice.one_of<Wide>({0, 1, -1, 2, 31, 64, lowest(type), highest(type), dice.next()});
    case Fill::Indices: break;
  }
  return dice.between(static_cast<std::int64_t>(std::max<Wide>(lowest(type), -statement.extent)),
                      static_cast<std::int64_t>(std::min<Wide>(highest(type), statement.extent - 1)));
}

Cell random_cell(const Statement& statement, Fill fill, Dice& dice) {
  const DType type = statement.type;
  if (!is_inexact(type)) return integer_cell(type, random_integer(statement, fill, dice));
  return {.re = random_real(type, fill, dice), .im = is_complex(type) ? random_real(type, fill, dice) : 0};
}

}  // namespace

Cell integer_cell(DType type, Wide value) {
  if (type == DType::Bool) return {.whole = value != 0 ? 1 : 0};
  const int unused = 64 - 8 * size_of(type);
  const std::uint64_t top = static_cast<std::uint64_t>(value) << unused;
  return {.whole = kind_of(type) == Kind::Signed ? static_cast<std::int64_t>(top) >> unused
                                                 : static_cast<std::int64_t>(top >> unused)};
}

Wide integer_of(const Cell& cell, DType type) {
  return type == DType::UInt64 ? Wide{static_cast<std::uint64_t>(cell.whole)} : Wide{cell.whole};
}

double rounded(DType type, long double value) {
  if (real_type(type) == DType::Float32) return static_cast<float>(value);
  if (!is_half(type) || !std::isfinite(value) || value == 0) return static_cast<double>(value);
  const auto [fraction_bits, low, high] = format_of(type);
  const int last_place = std::max(std::ilogb(value), low) - fraction_bits;
  const auto nearest = static_cast<double>(std::ldexp(std::rint(std::ldexp(value, -last_place)), last_place));
  return std::ilogb(nearest) > high ? std::copysign(unknown, nearest) : nearest;
}

double allowance(DType type, double magnitude, double steps) {
  const auto [fraction_bits, low, high] = format_of(type);
  if (!(magnitude < std::ldexp(1, high - 1))) return unknown;
  return std::ldexp(magnitude + std::ldexp(1, low), -fraction_bits) * steps;
}

Cell convert(const Cell& cell, DType from, DType to) {
  if (!is_inexact(to)) {
    Cell result = integer_cell(to, !is_inexact(from)   ? integer_of(cell, from)
                                   : to == DType::Bool ? Wide{cell.re != 0 || cell.im != 0}
                                                       : saturated(to, cell.re));
    result.slack = cell.slack > 0 ? unknown : 0;
    return result;
  }
  Cell result{.re = rounded(to, is_inexact(from) ? cell.re : static_cast<long double>(integer_of(cell, from))),
              .im = is_complex(to) ? rounded(to, cell.im) : 0,
              .loose_zero = cell.loose_zero};
  if (cell.slack > 0) result.slack = cell.slack + allowance(to, std::abs(cell.re) + std::abs(cell.im) + cell.slack, 2);
  return result;
}

bool matches(const Cell& expected, const Cell& actual, DType type) {
  if (expected.slack == unknown) return true;
  if (!is_inexact(type)) return expected.whole == actual.whole;
  return part_matches(expected.re, actual.re, expected) &&
         (!is_complex(type) || part_matches(expected.im, actual.im, expected));
}

std::string to_string(const Cell& cell, DType type) {
  if (!is_inexact(type)) return fmt::format("{}", integer_of(cell, type));
  const std::string value = is_complex(type) ? fmt::format("{}{:+}i", cell.re, cell.im) : fmt::format("{}", cell.re);
  return cell.slack > 0 ? fmt::format("{} (within {})", value, cell.slack) : value;
}

std::vector<std::byte> pack(const std::vector<Cell>& cells, DType type) {
  std::vector<std::byte> bytes(cells.size() * size_of(type));
  std::byte* next = bytes.data();
  const auto put = [&](const auto& number, std::size_t size) {
    std::memcpy(std::exchange(next, next + size), &number, size);
  };
  if (!is_inexact(type)) {
    for (const Cell& cell : cells) put(cell.whole, size_of(type));
    return bytes;
  }
  with_part_type(type, [&]<class Part>(Part) {
    for (const Cell& cell : cells) {
      put(static_cast<Part>(cell.re), sizeof(Part));
      if (is_complex(type)) put(static_cast<Part>(cell.im), sizeof(Part));
    }
  });
  return bytes;
}

std::vector<Cell> unpack(const std::vector<std::byte>& bytes, DType type) {
  std::vector<Cell> cells(bytes.size() / size_of(type));
  const std::byte* next = bytes.data();
  const auto get = [&](auto number, std::size_t size) {
    std::memcpy(&number, std::exchange(next, next + size), size);
    return number;
  };
  if (!is_inexact(type)) {
    // A bool is read as a byte, so that one which is neither 0 nor 1 is a difference.
    const DType stored = type == DType::Bool ? DType::UInt8 : type;
    for (Cell& cell : cells) cell = integer_cell(stored, get(std::uint64_t{0}, size_of(type)));
    return cells;
  }
  with_part_type(type, [&](auto part) {
    for (Cell& cell : cells) {
      cell.re = get(part, sizeof part);
      if (is_complex(type)) cell.im = get(part, sizeof part);
    }
  });
  return cells;
}

std::vector<Cell> elements_of(const Statement& statement) {
  Dice dice(statement.seed);
  std::vector<Cell> cells(element_count(statement.shape));
  for (Cell& cell : cells) cell = random_cell(statement, statement.fill, dice);
  // A lone special value shows where it goes; many would swamp every reduction.
  if (statement.fill != Fill::Indices && !cells.empty() && dice.percent(20)) {
    const Cell special = random_cell(statement, Fill::Special, dice);
    cells[dice.below(cells.size())] = special;
  }
  return cells;
}

Cell constant_of(const Statement& statement) {
  if (statement.seed == 0) return convert({.whole = statement.extent}, DType::Int64, statement.type);
  Dice dice(statement.seed);
  return random_cell(statement, statement.fill, dice);
}

}  // namespace differential
