// The operations that have one right answer, on the edge values of every type.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "support/columns.hpp"

namespace {

using namespace columns;
__extension__ using Wide = __int128;

Wide wrapped(Wide x, DType type) {
  if (type == DType::Bool) return x != 0 ? 1 : 0;
  const Wide period = Wide{1} << (8 * size_of(type));
  const Wide low_bits = x & (period - 1);
  return low_bits > static_cast<Wide>(highest(type)) ? low_bits - period : low_bits;
}

Wide product(Wide a, Wide b, DType type) {
  const std::uint64_t low_bits = static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
  return wrapped(low_bits, type);
}

Wide power(Wide base, Wide exponent, DType type) {
  if (exponent < 0) return base == 1 || base == -1 ? power(base, -exponent, type) : 0;
  if (exponent == 0) return 1;
  const Wide root = power(base, exponent / 2, type);
  return product(product(root, root, type), exponent % 2 == 1 ? base : 1, type);
}

Wide floor_quotient(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

/// Before wrapping.
Wide integer_result(Op op, Wide a, Wide b, DType type) {
  const bool shifts_out = b < 0 || b >= Wide{8} * size_of(type);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return product(a, b, type);
    case Op::Divide: return b == 0 ? 0 : a / b;
    case Op::Remainder: return b == 0 ? 0 : a % b;
    case Op::FloorDivide: return b == 0 ? 0 : floor_quotient(a, b);
    case Op::Mod: return b == 0 ? 0 : a - b * floor_quotient(a, b);
    case Op::Pow: return power(a, b, type);
    case Op::Minimum:
    case Op::Fmin: return std::min(a, b);
    case Op::Maximum:
    case Op::Fmax: return std::max(a, b);
    case Op::Negate: return -a;
    case Op::Square: return product(a, a, type);
    case Op::Sign: return std::clamp<Wide>(a, -1, 1);
    case Op::Abs: return a < 0 ? -a : a;
    case Op::Imag: return 0;
    case Op::BitAnd: return a & b;
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::BitNot: return type == DType::Bool ? 1 - a : ~a;
    case Op::ShiftLeft: return shifts_out ? 0 : a << b;
    case Op::ShiftRight: return a >> (shifts_out ? 100 : b);
    default: return a;
  }
}

/// The lesser of two numbers that are not NaN, with -0 below 0.
Real lesser(Real a, Real b) { return a < b || (a == b && std::signbit(a)) ? a : b; }

/// Rounding this to `T` gives the result. `FloorDivide` and `Mod` take NumPy's steps, each rounded to `T`.
template <class T>
Real float_result(Op op, T a, T b) {
  const T rest = std::fmod(a, b);
  const bool steps_down = rest != 0 && (rest < 0) != (b < 0);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    case Op::Remainder: return rest;
    case Op::Mod: return rest == 0 ? std::copysign(T{0}, b) : rest + (steps_down ? b : 0);
    case Op::FloorDivide: {
      const T quotient = b == 0 ? a / b : (a - rest) / b - T(steps_down);
      return quotient == 0 ? std::copysign(T{0}, a / b) : std::ceil(Real{quotient} - 0.5L) + 0;
    }
    case Op::Minimum: return std::isunordered(a, b) ? a + b : lesser(a, b);
    case Op::Maximum: return std::isunordered(a, b) ? a + b : -lesser(-a, -b);
    case Op::Fmin: return std::isunordered(a, b) ? std::fmin(a, b) : lesser(a, b);
    case Op::Fmax: return std::isunordered(a, b) ? std::fmax(a, b) : -lesser(-a, -b);
    case Op::Negate: return -a;
    case Op::Square: return a * a;
    case Op::Sign: return a == 0 || std::isnan(a) ? a + 0 : std::copysign(T{1}, a);
    case Op::Abs: return std::abs(a);
    case Op::Imag: return 0;
    case Op::IsNan: return std::isnan(a);
    case Op::IsInf: return std::isinf(a);
    case Op::IsFinite: return std::isfinite(a);
    case Op::SignBit: return std::signbit(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Trunc: return std::trunc(a);
    case Op::Round: return std::round(a);
    case Op::Rint: return std::rint(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Logb: return std::logb(a);
    case Op::CopySign: return std::copysign(a, b);
    case Op::NextAfter: return std::nextafter(a, b);
    case Op::Fdim: return std::fdim(a, b);
    case Op::IeeeRemainder: return std::remainder(a, b);
    case Op::Ldexp: return std::ldexp(a, static_cast<int>(rounded(b, DType::Int32).real()));
    case Op::Fma: return std::fma(a, b, -(a * b));
    default: return a;
  }
}

const std::vector<Op> for_every_real_type{
    Op::Add,     Op::Subtract, Op::Multiply, Op::Divide, Op::Remainder, Op::FloorDivide, Op::Mod, Op::Minimum,
    Op::Maximum, Op::Fmin,     Op::Fmax,     Op::Negate, Op::Square,    Op::Sign,        Op::Abs, Op::Conj,
    Op::Real,    Op::Imag,     Op::Floor,    Op::Ceil,   Op::Trunc,     Op::Round,       Op::Rint};

/// Checks these operations, and those of every real type, on every pair of edge values.
void check_pairs(DType type, std::vector<Op> ops, const std::function<Real(Op, Real, Real)>& reference) {
  ops.insert(ops.end(), for_every_real_type.begin(), for_every_real_type.end());
  const auto pairs = pairs_of(edge_values(type));
  const Ref a = Batch::input(pairs.first, type);
  const Ref b = Batch::input(pairs.second, type);
  Batch batch;
  std::vector<Ref> results;
  for (const Op op : ops) {
    std::vector<Ref> operands{a, b};
    operands.resize(row(op).arity);
    if (op == Op::Fma) operands[2] = batch.apply(Op::Negate, type, {batch.apply(Op::Multiply, type, {a, b})});
    const bool predicate = row(op).rule == fusemat::detail::TypeRule::Predicate;
    results.push_back(batch.apply(op, predicate ? DType::Bool : type, operands));
  }
  for (std::size_t k = 0; k < ops.size(); ++k) {
    const Values actual = batch.read(results[k]);
    std::string fault;
    for (std::size_t i = 0; i < actual.size() && fault.empty(); ++i) {
      const Value expected = rounded(reference(ops[k], pairs.first[i].real(), pairs.second[i].real()), type);
      if (identical(actual[i], expected)) continue;
      fault = fmt::format("{} {} of {} and {} is {}, not {}", row(type).name, row(ops[k]).name, text(pairs.first[i]),
                          text(pairs.second[i]), text(actual[i]), text(expected));
    }
    CHECK_MESSAGE(fault.empty(), fault);
  }
}

/// Values at and beside the ties for 16-bit floats, where rounding twice goes wrong, and the limits of the integers.
Values cast_inputs(DType type) {
  Values inputs = edge_values(type);
  const auto add_around = [&](Real x) {
    for (const Real offset : {0.0L, 1.0L, 0.5L, x * 0x1p-23L, x * 0x1p-52L}) {
      for (const Real value : {x + offset, x - offset, -x + offset, -x - offset})
        inputs.push_back(rounded(value, type));
    }
  };
  for (const int exponent : {-134, -133, -127, -25, -24, -15, -14, 0, 11, 15, 24, 30, 40, 62, 63, 127}) {
    for (const Real tie : {0.0L, 0.5L, 0x1p-8L, 0x3p-8L, 1 - 0x1p-8L, 0x1p-11L, 0x3p-11L, 1 - 0x1p-11L}) {
      add_around(std::ldexp(1 + tie, exponent));
    }
  }
  for (const DType integer : types_of({Kind::Signed, Kind::Unsigned})) add_around(highest(integer));
  return inputs;
}

Value cast_result(Value x, DType from, DType to) {
  if (!is_integer(from) || !is_integer(to)) return rounded(x, to);
  return static_cast<Real>(wrapped(static_cast<Wide>(x.real()), to));
}

}  // namespace

TEST_CASE("integer and bool operations wrap, and are defined for every operand") {
  for (const DType type : types_of({Kind::Bool, Kind::Signed, Kind::Unsigned})) {
    check_pairs(type, {Op::Pow, Op::BitAnd, Op::BitOr, Op::BitXor, Op::BitNot, Op::ShiftLeft, Op::ShiftRight},
                [&](Op op, Real a, Real b) {
                  const Wide exact = integer_result(op, static_cast<Wide>(a), static_cast<Wide>(b), type);
                  return static_cast<Real>(wrapped(exact, type));
                });
  }
}

TEST_CASE("exact floating-point operations match the host bit for bit") {
  const std::vector<Op> ops{Op::IsNan,    Op::IsInf,     Op::IsFinite, Op::SignBit,       Op::Sqrt,  Op::Logb,
                            Op::CopySign, Op::NextAfter, Op::Fdim,     Op::IeeeRemainder, Op::Ldexp, Op::Fma};
  check_pairs(DType::Float32, ops, float_result<float>);
  check_pairs(DType::Float64, ops, float_result<double>);
}

TEST_CASE("a cast between any two types saturates, wraps or rounds once") {
  for (const DType from : types_of()) {
    const Values inputs = cast_inputs(from);
    const Ref source = Batch::input(inputs, from);
    Batch batch;
    std::vector<Ref> results;
    for (const DType to : types_of()) {
      if (to != from) results.push_back(batch.apply(Op::Cast, to, {source}));
    }
    for (const Ref& result : results) {
      const Values actual = batch.read(result);
      std::string fault;
      for (std::size_t i = 0; i < actual.size() && fault.empty(); ++i) {
        const Value expected = cast_result(inputs[i], from, result->type);
        if (identical(actual[i], expected)) continue;
        fault = fmt::format("{} {} as {} is {}, not {}", row(from).name, text(inputs[i]), row(result->type).name,
                            text(actual[i]), text(expected));
      }
      CHECK_MESSAGE(fault.empty(), fault);
    }
  }
}
