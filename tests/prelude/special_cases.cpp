// The special cases that the Python array API standard, 2024.12, states for its element-wise functions.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <map>
#include <numbers>
#include <vector>

#include "fusemat/detail/promote.hpp"
#include "support/columns.hpp"

namespace {

using namespace columns;

constexpr Real inf = std::numeric_limits<Real>::infinity();
constexpr Real NaN = std::numeric_limits<Real>::quiet_NaN();
constexpr Real pi = std::numbers::pi_v<Real>;
constexpr Real neg0 = -0.L;
constexpr bool any_sign = true;

struct Case {
  Op op;
  Value a, b, expected;
  bool is_sign_open = false;
};
using Cases = std::vector<Case>;

/// The argument, and then the result.
struct Unary {
  Value a, expected;
  bool is_sign_open = false;
};
struct Binary {
  Value a, b, expected;
};

void add(Cases& cases, const std::vector<Op>& ops, const std::vector<Unary>& rows) {
  for (const Op op : ops) {
    for (const Unary& each : rows) cases.push_back({op, each.a, {}, each.expected, each.is_sign_open});
  }
}

void add_binary(Cases& cases, const std::vector<Op>& ops, const std::vector<Binary>& rows) {
  for (const Op op : ops) {
    for (const Binary& each : rows) cases.push_back({op, each.a, each.b, each.expected});
  }
}

/// For each case of `from`, one of `to` with its argument and result changed.
template <class OnArgument, class OnResult>
void derive(Cases& cases, Op from, Op to, const OnArgument& on_argument, const OnResult& on_result) {
  for (const Case& each : Cases(cases)) {
    if (each.op == from) cases.push_back({to, on_argument(each.a), {}, on_result(each.expected), each.is_sign_open});
  }
}

bool agrees(Real actual, Real expected, bool is_sign_open) {
  if (is_sign_open) return agrees(std::abs(actual), std::abs(expected), false);
  const bool is_rounded = std::isfinite(expected) && expected != std::trunc(expected);
  return is_rounded ? std::abs(actual - expected) < 1e-6L : identical(actual, expected);
}

void check_cases(const Cases& cases, DType type) {
  Values first;
  Values second;
  for (const Case& each : cases) {
    first.push_back(each.a);
    second.push_back(each.b);
  }
  const Ref a = Batch::input(first, type);
  const Ref b = Batch::input(second, type);
  Batch batch;
  std::map<Op, Ref> results;
  for (const Case& each : cases) {
    if (results.contains(each.op)) continue;
    const std::vector<fusemat::detail::OperandType> types(row(each.op).arity, {type});
    const DType result = signature(each.op, types).result;
    results[each.op] = types.size() == 1 ? batch.apply(each.op, result, {a}) : batch.apply(each.op, result, {a, b});
  }
  std::map<Op, Values> values;
  for (const auto& [op, result] : results) values[op] = batch.read(result);

  for (std::size_t k = 0; k < cases.size(); ++k) {
    const Case& each = cases[k];
    const Value actual = values.at(each.op)[k];
    INFO(row(type).name, " ", row(each.op).name, " of ", text(each.a), " and ", text(each.b), " is ", text(actual),
         ", not ", text(each.expected));
    CHECK((agrees(actual.real(), each.expected.real(), each.is_sign_open) &&
           agrees(actual.imag(), each.expected.imag(), each.is_sign_open)));
  }
}

}  // namespace

// clang-format off
TEST_CASE("special cases of real functions") {
  using enum Op;
  Cases cases;
  add(cases, {Abs, Acos, Acosh, Asin, Asinh, Atan, Atanh, Ceil, Cos, Cosh, Exp, Expm1, Floor, Log, Log1p, Log2, Log10,
              Rint, Sign, Sin, Sinh, Sqrt, Square, Tan, Tanh, Trunc}, {{NaN, NaN}});
  add(cases, {Asin, Asinh, Atan, Atanh, Ceil, Expm1, Floor, Log1p, Rint, Sin, Sinh, Sqrt, Tan, Tanh, Trunc},
      {{0, 0}, {neg0, neg0}});
  add(cases, {Acosh, Asinh, Ceil, Cosh, Exp, Expm1, Floor, Log, Log1p, Log2, Log10, Rint, Sinh, Sqrt, Trunc},
      {{inf, inf}});
  add(cases, {Asinh, Ceil, Floor, Rint, Sinh, Trunc}, {{-inf, -inf}});
  add(cases, {Ceil, Floor, Rint, Trunc}, {{3, 3}, {-4, -4}});
  add(cases, {Cos, Cosh, Exp}, {{0, 1}, {neg0, 1}});
  add(cases, {Cos, Sin, Tan}, {{inf, NaN}, {-inf, NaN}});
  add(cases, {Acos, Asin, Atanh}, {{2, NaN}, {-2, NaN}});
  add(cases, {Acos, Acosh, Log, Log2, Log10}, {{1, 0}});
  add(cases, {Acosh, Log, Log1p, Log2, Log10, Sqrt}, {{-2, NaN}});
  add(cases, {Log, Log2, Log10}, {{0, -inf}, {neg0, -inf}});
  add(cases, {Abs, Cosh, Square}, {{-inf, inf}});
  add(cases, {Abs, Sign, Square}, {{0, 0}, {neg0, 0}});
  add(cases, {Atan}, {{inf, pi / 2}, {-inf, -pi / 2}});
  add(cases, {Atanh}, {{1, inf}, {-1, -inf}});
  add(cases, {Exp}, {{-inf, 0}});
  add(cases, {Expm1, Sign, Tanh}, {{-inf, -1}});
  add(cases, {Sign, Tanh}, {{inf, 1}});
  add(cases, {Log1p}, {{-1, -inf}});
  add(cases, {Rint}, {{0.5L, 0}, {1.5L, 2}, {-2.5L, -2}});
  add(cases, {IsFinite}, {{inf, 0}, {-inf, 0}, {NaN, 0}, {2, 1}});
  add(cases, {IsInf}, {{inf, 1}, {-inf, 1}, {NaN, 0}, {2, 0}});
  add(cases, {IsNan}, {{inf, 0}, {NaN, 1}, {2, 0}});
  add(cases, {SignBit}, {{0, 0}, {neg0, 1}, {inf, 0}, {-inf, 1}, {2, 0}, {-2, 1}, {NaN, 0}, {-NaN, 1}});

  add_binary(cases, {Add, Atan2, Divide, FloorDivide, Hypot, Maximum, Minimum, Mod, Multiply, NextAfter, Pow, Subtract},
             {{NaN, 2, NaN}, {2, NaN, NaN}, {NaN, NaN, NaN}});
  add_binary(cases, {Add}, {{inf, -inf, NaN}, {-inf, inf, NaN}, {inf, inf, inf}, {-inf, -inf, -inf}, {inf, 2, inf},
                            {-inf, 2, -inf}, {2, inf, inf}, {2, -inf, -inf}, {neg0, neg0, neg0}, {neg0, 0, 0},
                            {0, neg0, 0}, {0, 0, 0}, {neg0, 2, 2}, {2, 0, 2}, {2, -2, 0}});
  add_binary(cases, {Subtract}, {{inf, inf, NaN}, {neg0, 0, neg0}, {neg0, neg0, 0}, {2, 2, 0}});
  add_binary(cases, {Multiply}, {{inf, 0, NaN}, {neg0, inf, NaN}, {neg0, 2, neg0}, {inf, -inf, -inf}, {-inf, -2, inf},
                                 {2, -inf, -inf}});
  add_binary(cases, {Divide, FloorDivide, Mod}, {{inf, -inf, NaN}, {0, neg0, NaN}, {0, 2, 0}, {0, -2, neg0}});
  add_binary(cases, {Divide, FloorDivide}, {{neg0, 2, neg0}, {neg0, -2, 0}, {2, 0, inf}, {2, neg0, -inf}, {-2, 0, -inf},
                                            {-2, neg0, inf}, {2, inf, 0}, {-2, -inf, 0}});
  add_binary(cases, {Divide}, {{inf, 2, inf}, {inf, -2, -inf}, {-inf, 2, -inf}, {-inf, -2, inf}, {2, -inf, neg0},
                               {-2, inf, neg0}});
  // The standard allows Python's answers here.
  add_binary(cases, {FloorDivide}, {{inf, 2, NaN}, {-inf, -2, NaN}, {2, -inf, -1}, {-2, inf, -1}});
  add_binary(cases, {Mod}, {{neg0, 2, 0}, {neg0, -2, neg0}, {2, 0, NaN}, {-2, neg0, NaN}, {inf, 2, NaN},
                            {-inf, -2, NaN}, {2, inf, 2}, {2, -inf, -inf}, {-2, inf, inf}, {-2, -inf, -2}});
  for (const long double s : {1, -1}) {
    add_binary(cases, {Atan2}, {{s, 0, s * pi / 2}, {s, neg0, s * pi / 2}, {s * 0, 2, s * 0}, {s * 0, 0, s * 0},
                                {s * 0, neg0, s * pi}, {s * 0, -2, s * pi}, {s, inf, s * 0}, {s, -inf, s * pi},
                                {s * inf, 2, s * pi / 2}, {s * inf, inf, s * pi / 4}, {s * inf, -inf, s * 3 * pi / 4}});
    add_binary(cases, {CopySign}, {{-2, s, 2 * s}, {2, s * 0, 2 * s}, {2, std::copysign(NaN, s), 2 * s},
                                   {NaN, s, NaN}});
    add_binary(cases, {Hypot}, {{s * inf, NaN, inf}, {NaN, s * inf, inf}, {s * 0, -2, 2}, {-2, s * 0, 2}});
    add_binary(cases, {NextAfter}, {{-s * 0, s * 0, s * 0}});
    add_binary(cases, {Pow}, {{NaN, s * 0, 1}, {2 * s, inf, inf}, {2 * s, -inf, 0}, {s, inf, 1}, {s, -inf, 1},
                              {s / 2, inf, 0}, {s / 2, -inf, inf}, {s * inf, 2, inf}, {s * inf, -2, 0},
                              {s * inf, 3, s * inf}, {s * inf, -3, s * 0}, {s * 0, 0.5L, 0}, {s * 0, -2, inf},
                              {s * 0, 3, s * 0}, {s * 0, -3, s * inf}, {1, s * 7, 1}, {-2, s / 2, NaN}});
  }
  add_binary(cases, {Equal}, {{NaN, NaN, 0}, {inf, inf, 1}, {-inf, -inf, 1}, {neg0, 0, 1}, {inf, -inf, 0}});
  add_binary(cases, {NotEqual}, {{NaN, NaN, 1}, {inf, inf, 0}, {neg0, 0, 0}, {inf, -inf, 1}});
  for (const DType type : {DType::Float32, DType::Float64}) check_cases(cases, type);
}

TEST_CASE("special cases of complex functions") {
  using enum Op;
  constexpr Value NaNs{NaN, NaN};
  Cases cases;
  add(cases, {Acos, Acosh, Asinh, Atanh, Cosh, Exp, Expm1, Log, Log1p, Sign, Sinh, Sqrt, Tanh},
      {{NaNs, NaNs}, {{2, NaN}, NaNs}, {{NaN, 2}, NaNs}});
  add(cases, {Cosh, Exp, Expm1, Sinh, Tanh}, {{{2, inf}, NaNs}});
  add(cases, {Asinh, Exp, Expm1, Log, Log1p, Sqrt}, {{{0, NaN}, NaNs}});
  add(cases, {Asinh, Exp, Expm1, Sinh, Tanh}, {{{NaN, 0}, {NaN, 0}}});
  add(cases, {Asinh, Atanh, Expm1, Sinh, Sqrt, Tanh}, {{0, 0}});
  add(cases, {Cosh, Exp, Expm1, Sinh}, {{inf, inf}, {{inf, 2}, {-inf, inf}}, {{inf, inf}, {inf, NaN}, any_sign},
                                        {{inf, NaN}, {inf, NaN}, any_sign}});
  add(cases, {Acosh, Asinh, Log, Log1p}, {{{2, inf}, {inf, pi / 2}}, {{inf, 2}, inf}, {{inf, inf}, {inf, pi / 4}},
                                          {{inf, NaN}, {inf, NaN}}});
  add(cases, {Acosh, Log, Log1p}, {{{-inf, 2}, {inf, pi}}, {{-inf, inf}, {inf, 3 * pi / 4}}, {{-inf, NaN}, {inf, NaN}},
                                   {{NaN, inf}, {inf, NaN}}});
  add(cases, {Acos}, {{0, {pi / 2, neg0}}, {neg0, {pi / 2, neg0}}, {{0, NaN}, {pi / 2, NaN}},
                      {{neg0, NaN}, {pi / 2, NaN}},
                      {{2, inf}, {pi / 2, -inf}}, {{-inf, 2}, {pi, -inf}}, {{inf, 2}, {0, -inf}},
                      {{-inf, inf}, {3 * pi / 4, -inf}}, {{inf, inf}, {pi / 4, -inf}},
                      {{inf, NaN}, {NaN, inf}, any_sign},
                      {{-inf, NaN}, {NaN, inf}, any_sign}, {{NaN, inf}, {NaN, -inf}}, {NaN, NaNs}});
  add(cases, {Acosh}, {{0, {0, pi / 2}}, {neg0, {0, pi / 2}}, {{0, NaN}, {NaN, pi / 2}, any_sign}, {NaN, NaNs}});
  add(cases, {Asinh}, {{{NaN, inf}, {inf, NaN}, any_sign}});
  add(cases, {Atanh}, {{{0, NaN}, {0, NaN}}, {1, inf}, {{2, inf}, {0, pi / 2}}, {{inf, 2}, {0, pi / 2}},
                       {{inf, inf}, {0, pi / 2}}, {{inf, NaN}, {0, NaN}}, {{NaN, inf}, {0, pi / 2}, any_sign},
                       {NaN, NaNs}});
  add(cases, {Cosh}, {{0, 1}, {{0, inf}, NaN, any_sign}, {{0, NaN}, NaN, any_sign}, {NaN, NaN, any_sign},
                      {{inf, NaN}, {inf, NaN}}});
  add(cases, {Sinh}, {{{0, inf}, {0, NaN}, any_sign}, {{0, NaN}, {0, NaN}, any_sign}});
  add(cases, {Tanh}, {{{0, inf}, {0, NaN}}, {{0, NaN}, {0, NaN}}, {{inf, 1}, 1}, {{inf, inf}, 1, any_sign},
                      {{inf, NaN}, 1, any_sign}});
  add(cases, {Exp}, {{0, 1}, {neg0, 1}, {{-inf, 2}, neg0}, {{-inf, inf}, 0, any_sign}, {{-inf, NaN}, 0, any_sign}});
  add(cases, {Expm1}, {{neg0, 0}, {{-inf, 2}, -1}, {{-inf, inf}, -1, any_sign}, {{-inf, NaN}, -1, any_sign}});
  add(cases, {Log}, {{neg0, {-inf, pi}}, {0, -inf}});
  add(cases, {Log1p}, {{-1, -inf}});
  // For an infinite real part and a finite imaginary one these are C's, as the standard's text mixes up its rows.
  add(cases, {Sqrt}, {{neg0, 0}, {{NaN, inf}, {inf, inf}}, {{2, inf}, {inf, inf}}, {{-inf, 2}, {0, inf}},
                      {{inf, 2}, inf},
                      {{-inf, NaN}, {NaN, inf}, any_sign}, {{inf, NaN}, {inf, NaN}}});

  const auto conjugate = [](Value z) { return std::conj(z); };
  const auto opposite = [](Value z) { return -z; };
  const auto same = [](Value z) { return z; };
  const auto times_i = [](Value z) { return Value{-z.imag(), z.real()}; };
  const auto over_i = [](Value z) { return Value{z.imag(), -z.real()}; };
  for (const Op op : {Acos, Acosh, Asinh, Atanh, Cosh, Exp, Expm1, Log, Log1p, Sinh, Sqrt, Tanh}) {
    derive(cases, op, op, conjugate, conjugate);
  }
  for (const Op op : {Asinh, Atanh, Sinh, Tanh}) derive(cases, op, op, opposite, opposite);
  derive(cases, Cosh, Cosh, opposite, same);
  derive(cases, Cosh, Cos, over_i, same);
  derive(cases, Sinh, Sin, times_i, times_i);
  derive(cases, Tanh, Tan, times_i, times_i);
  derive(cases, Asinh, Asin, times_i, times_i);
  derive(cases, Atanh, Atan, times_i, times_i);
  derive(cases, Log, Log2, same, [](Value z) { return z / std::log(2.L); });
  derive(cases, Log, Log10, same, [](Value z) { return z / std::log(10.L); });

  add(cases, {Abs}, {{{-inf, NaN}, inf}, {{NaN, inf}, inf}, {{neg0, -2}, 2}, {{-2, 0}, 2}, {{NaN, 2}, NaN},
                     {{2, NaN}, NaN}});
  add(cases, {Sign}, {{{neg0, neg0}, 0}, {{inf, NaN}, NaNs}, {{NaN, -inf}, NaNs}});
  add(cases, {IsFinite}, {{{2, NaN}, 0}, {{-inf, 2}, 0}, {{2, inf}, 0}, {{2, 2}, 1}});
  add(cases, {IsInf}, {{{-inf, NaN}, 1}, {{NaN, inf}, 1}, {{2, NaN}, 0}});
  add(cases, {IsNan}, {{{NaN, 2}, 1}, {{inf, NaN}, 1}, {{inf, 2}, 0}});
  add_binary(cases, {Add}, {{neg0, {neg0, neg0}, neg0}});
  add_binary(cases, {Multiply, Divide}, {{NaNs, NaNs, NaNs}});
  add_binary(cases, {Equal}, {{{2, NaN}, {2, NaN}, 0}, {{inf, 0}, {inf, neg0}, 1}});
  add_binary(cases, {NotEqual}, {{{2, NaN}, {2, NaN}, 1}, {{inf, 0}, {inf, neg0}, 0}});
  for (const DType type : types_of({Kind::Complex})) check_cases(cases, type);
}
// clang-format on
