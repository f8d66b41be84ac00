// Complex operations against the host's, which has the range and the digits to spare.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "support/columns.hpp"

namespace {

using namespace columns;

constexpr Real infinity = std::numeric_limits<Real>::infinity();

bool is_finite(Value z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

Real epsilon(DType type) { return type == DType::Complex64 ? 0x1p-23L : 0x1p-52L; }
Real least(DType type) { return type == DType::Complex64 ? 0x1p-149L : 0x1p-1074L; }

constexpr std::array functions{Op::Sin,  Op::Cos,   Op::Tan,   Op::Asin,  Op::Acos,  Op::Atan,  Op::Sinh, Op::Cosh,
                               Op::Tanh, Op::Asinh, Op::Acosh, Op::Atanh, Op::Expm1, Op::Log1p, Op::Log2, Op::Log10};

/// The results of every complex operation.
std::map<Op, Values> apply_all(DType type, const Values& first, const Values& second) {
  const Ref a = Batch::input(first, type);
  const Ref b = Batch::input(second, type);
  Batch batch;
  std::map<Op, Ref> results;
  for (const Op op : {Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Pow})
    results[op] = batch.apply(op, type, {a, b});
  for (const Op op : {Op::Negate, Op::Square, Op::Sign, Op::Conj, Op::Sqrt, Op::Exp, Op::Log}) {
    results[op] = batch.apply(op, type, {a});
  }
  for (const Op op : functions) results[op] = batch.apply(op, type, {a});
  for (const Op op : {Op::Abs, Op::Real, Op::Imag, Op::Arg}) results[op] = batch.apply(op, real_type_of(type), {a});
  for (const Op op : {Op::IsNan, Op::IsInf, Op::IsFinite}) results[op] = batch.apply(op, DType::Bool, {a});
  for (const Op op : {Op::Equal, Op::NotEqual}) results[op] = batch.apply(op, DType::Bool, {a, b});
  results[Op::MakeComplex] = batch.apply(Op::MakeComplex, type, {results[Op::Imag], results[Op::Real]});

  std::map<Op, Values> values;
  for (const auto& [op, result] : results) values[op] = batch.read(result);
  return values;
}

Value exact(Op op, Value a, Value b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    case Op::Pow: return std::exp(b * std::log(a));
    case Op::Negate: return -a;
    case Op::Square: return a * a;
    case Op::Sign: return a == Value{} ? Value{} : a / std::abs(a);
    case Op::Conj: return std::conj(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Asinh: return std::asinh(a);
    case Op::Acosh: return std::acosh(a);
    case Op::Atanh: return std::atanh(a);
    case Op::Expm1: return std::abs(a) < 1 ? 2.L * std::exp(a / 2.L) * std::sinh(a / 2.L) : std::exp(a) - 1.L;
    case Op::Log1p: return std::abs(a) < 0.5L ? 2.L * std::atanh(a / (2.L + a)) : std::log(1.L + a);
    case Op::Log2: return std::log(a) / std::log(2.L);
    case Op::Log10: return std::log(a) / std::log(10.L);
    case Op::Abs: return std::abs(a);
    case Op::Real: return a.real();
    case Op::Imag: return a.imag();
    case Op::Arg: return std::arg(a);
    case Op::IsNan: return std::isnan(a.real()) || std::isnan(a.imag());
    case Op::IsInf: return std::isinf(a.real()) || std::isinf(a.imag());
    case Op::IsFinite: return is_finite(a);
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    default: return {a.imag(), a.real()};
  }
}

/// Whether one part of a result is within `tolerance`, or is the infinity or NaN that it should be.
bool is_near(Real actual, Real expected, Real tolerance, DType type) {
  const Real nearest = rounded(expected, type).real();
  if (identical(actual, nearest)) return true;
  return std::isfinite(expected) && std::abs(actual - expected) <= tolerance + 2 * least(type);
}

/// Within `epsilons` in each part, and with the right sign even on a zero.
bool agrees_by_parts(Value actual, Value expected, Real epsilons, DType type) {
  const auto agrees = [&](Real a, Real e) {
    return is_near(a, e, epsilons * epsilon(type) * std::abs(e), type) &&
           (std::isnan(e) || std::signbit(a) == std::signbit(e));
  };
  return agrees(actual.real(), expected.real()) && agrees(actual.imag(), expected.imag());
}

/// Within `epsilons` of the magnitude.
bool agrees_in_norm(Value actual, Value expected, Real epsilons, DType type) {
  const Real tolerance = epsilons * epsilon(type) * std::abs(expected);
  return is_near(actual.real(), expected.real(), tolerance, type) &&
         is_near(actual.imag(), expected.imag(), tolerance, type);
}

/// What docs/accuracy.md promises of `op` for these operands.
bool keeps_promise(Op op, Value a, Value b, Value actual, DType type) {
  const Value expected = exact(op, a, b);
  const bool in_range = is_finite(a) && is_finite(b) && std::abs(expected) < highest(real_type_of(type)) / 2;
  switch (op) {
    case Op::Multiply:
    case Op::Square:
    case Op::Divide:
    case Op::Sign: return !in_range || agrees_in_norm(actual, expected, 4, type);
    case Op::Pow: {
      const Real epsilons = 16 + 8 * std::abs(b) * (1 + std::abs(std::log(a)));
      return !in_range || !(epsilons < 1e4L) || agrees_in_norm(actual, expected, epsilons, type);
    }
    case Op::Exp:
      // C leaves the signs open where the angle is not a number.
      if (!std::isfinite(a.imag())) return identical(std::abs(actual), std::abs(expected));
      return agrees_by_parts(actual, expected, 16, type);
    case Op::Sqrt:
      if (std::isnan(a.imag())) return identical(std::abs(actual), std::abs(expected));
      return agrees_by_parts(actual, expected, 4, type);
    case Op::Log: {
      const Real on_the_circle = epsilon(type) * epsilon(type);
      return is_near(actual.real(), expected.real(), 8 * epsilon(type) * std::abs(expected.real()) + on_the_circle,
                     type) &&
             agrees_by_parts(actual.imag(), expected.imag(), 4, type);
    }
    case Op::Sin:
    case Op::Cos:
    case Op::Tan:
    case Op::Asin:
    case Op::Acos:
    case Op::Atan:
    case Op::Sinh:
    case Op::Cosh:
    case Op::Tanh:
    case Op::Asinh:
    case Op::Acosh:
    case Op::Atanh:
      // Where C leaves signs open, the standard's own cases in special_cases.cpp take over.
      return !is_finite(a) || agrees_by_parts(actual, expected, 16, type);
    case Op::Expm1:
    case Op::Log1p:
    case Op::Log2:
    case Op::Log10: return !in_range || agrees_in_norm(actual, expected, 16, type);
    case Op::Abs:
    case Op::Arg: return agrees_by_parts(actual, expected, 4, type);
    default: return agrees_by_parts(actual, expected, 0.5L, type);
  }
}

/// Edge values against each other, random numbers, and numbers near the unit circle or the overflow of exp.
std::pair<Values, Values> arguments(DType type) {
  std::mt19937_64 generator(1);
  const auto between = [&](Real low, Real high) { return std::uniform_real_distribution<Real>(low, high)(generator); };
  const Values edges = edge_values(type);
  std::pair<Values, Values> pairs;
  const auto add = [&](Value a, Value b) {
    pairs.first.push_back(rounded(a, type));
    pairs.second.push_back(rounded(b, type));
  };
  const Real overflow = std::log(highest(real_type_of(type)));
  for (const Value edge : edges) {
    add(edge, edge);
    add(edge, edges[generator() % edges.size()]);
    add({between(-4, 4), between(-4, 4)}, {between(-4, 4), between(-4, 4)});
    add(std::polar(1 + std::ldexp(between(-1, 1), -int(generator() % 40)), between(-4, 4)),
        std::round(between(-99, 99)));
    add({overflow + between(-1, 2), between(-4, 4)}, edge);
  }
  return pairs;
}

}  // namespace

TEST_CASE("complex operations keep their branch cuts and signs, and do not overflow early") {
  for (const DType type : types_of({Kind::Complex})) {
    const auto [first, second] = arguments(type);
    for (const auto& [op, actual] : apply_all(type, first, second)) {
      std::string fault;
      for (std::size_t i = 0; i < actual.size() && fault.empty(); ++i) {
        if (keeps_promise(op, first[i], second[i], actual[i], type)) continue;
        fault = fmt::format("{} {} of {} and {} is {}, not {}", row(type).name, row(op).name, text(first[i]),
                            text(second[i]), text(actual[i]), text(exact(op, first[i], second[i])));
      }
      CHECK_MESSAGE(fault.empty(), fault);
    }
  }
}

TEST_CASE("complex zeros, infinities and whole powers give what NumPy gives") {
  struct Case {
    Op op;
    Value a, b, expected;
  };
  constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
  const std::vector<Case> cases{
      {Op::Divide, {1, -2}, {0, 0}, {infinity, -infinity}},
      {Op::Divide, {1, 0}, {0, 0}, {infinity, nan}},
      {Op::Divide, {1, 2}, {infinity, 0}, {0, 0}},
      {Op::Pow, {0, 0}, {0, 0}, {1, 0}},
      {Op::Pow, {nan, 1}, {0, 0}, {1, 0}},
      {Op::Pow, {0, 0}, {2, 1}, {0, 0}},
      {Op::Pow, {0, 0}, {-1, 0}, {nan, nan}},
      {Op::Pow, {1, 2}, {5, 0}, {41, -38}},
      {Op::Pow, {1, 1}, {-3, 0}, {-0.25L, -0.25L}},
      {Op::Sign, {-infinity, 3}, {}, {-1, 0}},
      {Op::Sign, {3, infinity}, {}, {0, 1}},
      {Op::Abs, {3, -4}, {}, 5},
  };
  for (const DType type : types_of({Kind::Complex})) {
    Values first(arguments(type).first.size());  // the length of the test above, whose kernels then serve
    Values second = first;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      first[i] = cases[i].a;
      second[i] = cases[i].b;
    }
    const std::map<Op, Values> results = apply_all(type, first, second);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const Value actual = results.at(cases[i].op)[i];
      INFO(row(cases[i].op).name, " of ", text(first[i]), " and ", text(second[i]), " is ", text(actual));
      CHECK(identical(actual, cases[i].expected));
    }
  }
}
