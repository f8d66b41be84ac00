#pragma once

// The interpreter's elements. Each carries how closely the library has to match it, which is bit for bit unless it
// comes from a floating-point sum or product whose order matters.

#include <limits>

#include "program.hpp"

namespace differential {

using fusemat::detail::is_complex;
using fusemat::detail::is_inexact;

__extension__ using Wide = __int128;

/// The slack of an element that may be anything.
inline constexpr double unknown = std::numeric_limits<double>::infinity();

struct Cell {
  double re = 0, im = 0;
  std::int64_t whole = 0;        ///< of bool and the integers
  double slack = 0;              ///< how far either part may be off
  float terms = 0;               ///< in a matrix product, which may take in a scale and an addend: their magnitude
  bool loose_zero = false;       ///< a part that is zero may have either sign
  bool rounded_product = false;  ///< a sum may use it unrounded, in an FMA
};

struct Tensor {
  DType type = DType::Float32;
  Dims shape;
  std::vector<Cell> cells;
};

Cell integer_cell(DType type, Wide value);
Wide integer_of(const Cell& cell, DType type);

/// The nearest number of a floating-point type, or of the parts of a complex one.
double rounded(DType type, long double value);

/// What `steps` roundings can add to numbers of this magnitude; unknown if they could overflow.
double allowance(DType type, double magnitude, double steps);

Cell convert(const Cell& cell, DType from, DType to);

bool matches(const Cell& expected, const Cell& actual, DType type);
std::string to_string(const Cell& cell, DType type);

std::vector<std::byte> pack(const std::vector<Cell>& cells, DType type);
std::vector<Cell> unpack(const std::vector<std::byte>& bytes, DType type);

/// The elements of an `Input` or a `Memory`, and the value of a `Constant`.
std::vector<Cell> elements_of(const Statement& statement);
Cell constant_of(const Statement& statement);

}  // namespace differential
