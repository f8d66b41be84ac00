#pragma once

// The type rules. The typed headers apply them at compile time, and the compositions at run time.

#include <span>
#include <utility>

#include "fusemat/detail/element.hpp"
#include "fusemat/detail/op.hpp"

namespace fusemat::detail {

constexpr bool is_of_higher_kind(DType a, DType b) { return rung_of(kind_of(a)) > rung_of(kind_of(b)); }
constexpr DType wider_of(DType a, DType b) { return size_of(a) < size_of(b) ? b : a; }

/// The type that arithmetic on `type` is done in.
constexpr DType widened(DType type) { return is_half(type) ? DType::Float32 : type; }

constexpr DType real_type(DType type) {
  if (!is_complex(type)) return type;
  return type == DType::Complex64 ? DType::Float32 : DType::Float64;
}

constexpr DType complex_type(DType real) { return real == DType::Float32 ? DType::Complex64 : DType::Complex128; }

/// What `sqrt` yields.
constexpr DType inexact_type(DType type) {
  if (is_inexact(type)) return widened(type);
  return size_of(type) <= 2 ? DType::Float32 : DType::Float64;
}

/// What `sum` yields.
constexpr DType sum_type(DType type) {
  if (is_inexact(type)) return widened(type);
  return kind_of(type) == Kind::Unsigned ? DType::UInt64 : DType::Int64;
}

/// What `mean` yields.
constexpr DType mean_type(DType type) { return is_inexact(type) ? widened(type) : DType::Float64; }

/// The smallest type that holds the values of both, as in NumPy.
constexpr DType promote(DType a, DType b) {
  if (a == b) return a;
  if (is_of_higher_kind(a, b)) std::swap(a, b);
  if (a == DType::Bool) return widened(b);
  if (is_inexact(b)) {
    const DType real = wider_of(real_type(inexact_type(a)), real_type(inexact_type(b)));
    return is_complex(b) ? complex_type(real) : real;
  }
  if (kind_of(a) == kind_of(b)) return wider_of(a, b);
  if (a == DType::UInt64) return DType::Float64;
  return wider_of(b, integer_type(true, 2 * static_cast<std::size_t>(size_of(a))));
}

/// The type of an operand. C++ scalars are weak: they take the type of the arrays beside them.
struct OperandType {
  DType type;
  bool weak = false;
};

/// Whether a weak scalar can take the type `to`. An integer of either sign can take any integer type that it fits.
constexpr bool adapts(DType scalar, DType to) {
  return !is_of_higher_kind(scalar, to) || (is_integer(scalar) && is_integer(to));
}

/// Whether assignment converts without a `cast`: NumPy's `same_kind`.
constexpr bool assignable(OperandType from, DType to) {
  return from.weak ? adapts(from.type, to) : !is_of_higher_kind(from.type, to);
}

constexpr bool is_comparison(Op op) { return row(op).rule == TypeRule::Equality || row(op).rule == TypeRule::Order; }

/// As `promote`, but an integer never widens a floating-point scalar, and two integers stay integers.
constexpr DType promote_scalars(DType a, DType b) {
  if (is_inexact(a) != is_inexact(b)) return is_inexact(a) ? a : b;
  const DType joined = promote(a, b);
  return is_inexact(joined) && !is_inexact(a) ? DType::Int64 : joined;
}

/// The type in which `op` meets its operands, before its own rule applies.
constexpr DType common_type(Op op, std::span<const OperandType> operands) {
  DType arrays = DType::Bool;
  DType scalars = DType::Bool;
  for (const OperandType& operand : operands) {
    if (operand.weak) {
      scalars = promote_scalars(scalars, widened(operand.type));
    } else {
      arrays = promote(arrays, widened(operand.type));
    }
  }
  if (adapts(scalars, arrays)) return arrays;
  // A scalar of a higher kind keeps its type, unless that would round floating-point elements or decide a comparison.
  return is_inexact(arrays) || is_comparison(op) ? promote(arrays, scalars) : scalars;
}

/// Why an operation refuses its operands.
enum class Misuse : std::uint8_t { None, Complex, NotIntegers, BoolDifference };

struct Signature {
  DType compute;  ///< what the operands are converted to
  DType result;
  Misuse misuse = Misuse::None;
};

/// The operations that NumPy does on bools as on bytes.
constexpr bool counts_bools(Op op) {
  return is_among(op, Op::Divide, Op::Remainder, Op::FloorDivide, Op::Mod, Op::Pow, Op::Square, Op::ShiftLeft,
                  Op::ShiftRight);
}

constexpr Signature signature(Op op, std::span<const OperandType> operands) {
  DType type = common_type(op, op == Op::Where ? operands.subspan(1) : operands);
  if (type == DType::Bool && counts_bools(op)) type = DType::Int8;
  if (type == DType::Bool && (op == Op::Subtract || op == Op::Negate)) return {type, type, Misuse::BoolDifference};

  const DType inexact = inexact_type(type);
  const Misuse unless_real = is_complex(type) ? Misuse::Complex : Misuse::None;
  switch (row(op).rule) {
    case TypeRule::None:
    case TypeRule::Same: break;
    case TypeRule::Real: return {type, type, unless_real};
    case TypeRule::Floating: return {inexact, inexact, unless_real};
    case TypeRule::Analytic: return {inexact, inexact};
    case TypeRule::Magnitude: return {type, real_type(type)};
    case TypeRule::Angle: return {inexact, real_type(inexact)};
    case TypeRule::ToComplex: return {inexact, complex_type(inexact), unless_real};
    case TypeRule::Equality: return {type, DType::Bool};
    case TypeRule::Order: return {type, DType::Bool, unless_real};
    case TypeRule::Predicate: return {inexact, DType::Bool, op == Op::SignBit ? unless_real : Misuse::None};
    case TypeRule::Logical: return {DType::Bool, DType::Bool};
    case TypeRule::Bitwise: return {type, type, is_inexact(type) ? Misuse::NotIntegers : Misuse::None};
  }
  return {type, type};
}

}  // namespace fusemat::detail
