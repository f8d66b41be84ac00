// The error bounds of docs/accuracy.md.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <numbers>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "fusemat/device.hpp"
#include "support/columns.hpp"
#include "support/data.hpp"
#include "support/driver.hpp"

namespace {

using namespace columns;

/// The most steps from the correctly rounded result.
struct Ulps {
  int of_float;
  int of_double;
};

struct Function {
  Op op;
  Real (*exact)(Real, Real);
  Ulps on_cpu;
  Ulps on_gpu;
  const char* numpy_table = nullptr;
};

template <Real (*function)(Real)>
Real unary(Real x, Real /*unused*/) {
  return function(x);
}

Real rsqrt(Real x) { return 1 / std::sqrt(x); }
Real sigmoid(Real x) { return 1 / (1 + std::exp(-x)); }
Real angle(Real x) { return std::atan2(Real{0}, x); }

const std::vector<Function> functions{
    {Op::Rsqrt, unary<rsqrt>, {1, 1}, {2, 1}},
    {Op::Cbrt, unary<cbrtl>, {1, 4}, {1, 1}},
    {Op::Exp, unary<expl>, {1, 1}, {2, 1}, "exp"},
    {Op::Exp2, unary<exp2l>, {1, 1}, {2, 1}, "exp2"},
    {Op::Expm1, unary<expm1l>, {2, 1}, {1, 1}},
    {Op::Log, unary<logl>, {1, 1}, {1, 1}, "log"},
    {Op::Log2, unary<log2l>, {1, 1}, {1, 1}, "log2"},
    {Op::Log10, unary<log10l>, {1, 2}, {2, 1}, "log10"},
    {Op::Log1p, unary<log1pl>, {1, 1}, {1, 1}},
    {Op::Sigmoid, unary<sigmoid>, {3, 3}, {4, 3}},
    {Op::Sin, unary<sinl>, {1, 1}, {2, 2}, "sin"},
    {Op::Cos, unary<cosl>, {1, 1}, {2, 2}, "cos"},
    {Op::Tan, unary<tanl>, {1, 1}, {4, 2}, "tan"},
    {Op::Asin, unary<asinl>, {1, 1}, {2, 2}, "arcsin"},
    {Op::Acos, unary<acosl>, {1, 1}, {2, 2}, "arccos"},
    {Op::Atan, unary<atanl>, {1, 1}, {2, 2}, "arctan"},
    {Op::Sinh, unary<sinhl>, {2, 2}, {3, 2}, "sinh"},
    {Op::Cosh, unary<coshl>, {2, 2}, {2, 1}, "cosh"},
    {Op::Tanh, unary<tanhl>, {3, 3}, {2, 1}, "tanh"},
    {Op::Asinh, unary<asinhl>, {2, 2}, {3, 3}, "arcsinh"},
    {Op::Acosh, unary<acoshl>, {2, 2}, {4, 3}, "arccosh"},
    {Op::Atanh, unary<atanhl>, {2, 2}, {3, 2}},
    {Op::Erf, unary<erfl>, {1, 1}, {2, 2}},
    {Op::Erfc, unary<erfcl>, {3, 5}, {4, 5}},
    {Op::Tgamma, unary<tgammal>, {8, 9}, {5, 10}},
    {Op::Lgamma, unary<lgammal>, {7, 4}, {6, 4}},
    {Op::Arg, unary<angle>, {1, 1}, {3, 2}},
    {Op::Atan2, atan2l, {2, 1}, {3, 2}},
    {Op::Hypot, hypotl, {1, 1}, {3, 2}},
    {Op::Pow, powl, {1, 1}, {4, 2}},
};

int bound(const Function& function, DType type) {
  const auto of = [&](Ulps ulps) { return type == DType::Float32 ? ulps.of_float : ulps.of_double; };
  if (on_stand_in()) return std::max(of(function.on_cpu), of(function.on_gpu));  // CUDA text on the host's library
  return of(on_gpu() ? function.on_gpu : function.on_cpu);
}

/// Every pair of edge values, then random pairs of moderate size and of any size.
std::pair<Values, Values> arguments(DType type) {
  auto pairs = pairs_of(edge_values(type));
  std::mt19937_64 generator(1);
  const int top = std::ilogb(highest(type));
  for (int i = 0; i < 6000; ++i) {
    for (Values* values : {&pairs.first, &pairs.second}) {
      const int exponent = i % 4 == 0 ? std::uniform_int_distribution(-top - 20, top)(generator) : i % 13 - 3;
      values->push_back(rounded(std::ldexp(std::uniform_real_distribution<Real>(-1, 1)(generator), exponent), type));
    }
  }
  return pairs;
}

std::vector<Values> apply_all(DType type, const Values& first, const Values& second) {
  const Ref a = Batch::input(first, type);
  const Ref b = Batch::input(second, type);
  Batch batch;
  std::vector<Ref> results;
  results.reserve(functions.size());
  for (const Function& function : functions) {
    std::vector<Ref> operands{a, b};
    operands.resize(row(function.op).arity);
    results.push_back(batch.apply(function.op, type, operands));
  }
  std::vector<Values> values;
  values.reserve(results.size());
  for (const Ref& result : results) values.push_back(batch.read(result));
  return values;
}

/// The largest of some errors, and where it arose.
struct Worst {
  Real error = 0;
  Value first, second, actual;

  void note(const Worst& other) {
    if (other.error > error || std::isnan(other.error)) *this = other;
  }
  [[nodiscard]] std::string describe(Op op, DType type) const {
    return fmt::format("{} {} of {} and {} is {}", row(type).name, row(op).name, text(first), text(second),
                       text(actual));
  }
};

struct Table {
  Values inputs, outputs;
  int tolerance = 0;
};

Table read_table(const std::filesystem::path& path, DType type) {
  const auto from_hex = [&](const std::string& digits) -> Real {
    const std::uint64_t bits = std::stoull(digits, nullptr, 16);
    if (type == DType::Float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return std::bit_cast<double>(bits);
  };
  Table table;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    std::string name, input, output;
    int tolerance = 0;
    std::istringstream(line) >> name >> input >> output >> tolerance;
    if (name != fmt::format("np.{}", row(type).name)) continue;
    table.inputs.emplace_back(from_hex(input));
    table.outputs.emplace_back(from_hex(output));
    table.tolerance = std::max(table.tolerance, tolerance);
  }
  return table;
}

/// Between `low` and `high`, the error is at most `absolute + relative * |result|`.
struct FastBound {
  Op op;
  Real (*exact)(Real, Real);
  Real low, high;
  Real absolute, relative;
};

constexpr Real pi = std::numbers::pi_v<Real>;

const std::vector<FastBound> fast_bounds{
    {Op::Divide, [](Real a, Real b) { return a / b; }, 1e-10L, 1e10L, 0, 0x1p-22L},
    {Op::Sqrt, unary<sqrtl>, 1e-30L, 1e30L, 0, 0x1p-22L},
    {Op::Rsqrt, unary<rsqrt>, 1e-30L, 1e30L, 0, 0x1p-22L},
    {Op::Exp2, unary<exp2l>, -125, 127, 0, 0x1p-21L},
    {Op::Exp, unary<expl>, -10, 10, 0, 0x1p-19L},
    {Op::Exp, unary<expl>, -87, 88, 0, 0x1p-16L},
    {Op::Sigmoid, unary<sigmoid>, -10, 200, 0, 0x1p-19L},
    {Op::Sigmoid, unary<sigmoid>, -87, 0, 0, 0x1p-16L},
    {Op::Log, unary<logl>, 1e-30L, 1e30L, 0x1p-21L, 0x1p-21L},
    {Op::Log2, unary<log2l>, 1e-30L, 1e30L, 0x1p-21L, 0x1p-21L},
    {Op::Log10, unary<log10l>, 1e-30L, 1e30L, 0x1p-21L, 0x1p-21L},
    {Op::Tanh, unary<tanhl>, -12, 12, 0, 0x1p-10L},
    {Op::Sin, unary<sinl>, -pi, pi, 0x1p-20L, 0},
    {Op::Cos, unary<cosl>, -pi, pi, 0x1p-20L, 0},
};

/// Evenly spread, on a logarithmic scale if all are positive.
Values spread(Real low, Real high) {
  constexpr int count = 4096;
  Values values;
  for (int i = 0; i < count; ++i) {
    const Real share = (i + 0.5L) / count;
    values.push_back(
        rounded(low > 0 ? low * std::pow(high / low, share) : std::lerp(low, high, share), DType::Float32));
  }
  return values;
}

}  // namespace

TEST_CASE("real functions keep their error bounds and special values, wherever an element lies") {
  for (const DType type : {DType::Float32, DType::Float64}) {
    const auto [first, second] = arguments(type);
    const std::vector<Values> results = apply_all(type, first, second);
    const std::vector<Values> backwards =
        apply_all(type, {first.rbegin(), first.rend()}, {second.rbegin(), second.rend()});
    for (std::size_t k = 0; k < functions.size(); ++k) {
      const Function& function = functions[k];
      Worst worst;
      for (std::size_t i = 0; i < first.size(); ++i) {
        const Real x = first[i].real();
        const Value expected = rounded(function.exact(x, second[i].real()), type);
        if (function.op == Op::Lgamma && x > -24 && x < -2 && std::abs(expected.real()) < 32) {
          // Between its zeros it is a difference of logarithms of about this size, whose rounding errors remain.
          const Real unit = type == DType::Float32 ? 0x1p-18 : 0x1p-47;
          worst.note({static_cast<double>(std::abs(results[k][i].real() - expected.real()) / unit), x, second[i],
                      results[k][i]});
          continue;
        }
        worst.note({ulps_between(results[k][i].real(), expected.real(), type), x, second[i], results[k][i]});
      }
      INFO(worst.describe(function.op, type));
      CHECK(worst.error <= bound(function, type));
      CHECK(std::equal(results[k].begin(), results[k].end(), backwards[k].rbegin(), identical));
    }
  }
}

TEST_CASE("real functions match NumPy's validation tables") {
  const auto folder = data_path("numpy-umath");
  if (!folder) return;
  for (const DType type : {DType::Float32, DType::Float64}) {
    for (std::size_t k = 0; k < functions.size(); ++k) {
      const Function& function = functions[k];
      if (function.numpy_table == nullptr) continue;
      const Table table = read_table(*folder / fmt::format("umath-validation-set-{}.csv", function.numpy_table), type);
      REQUIRE(table.inputs.size() > 100);
      Values padded = table.inputs;
      padded.resize(1024);  // one length and one batch for all the tables, so that they share kernels
      const Values actual = apply_all(type, padded, padded)[k];
      Worst worst;
      for (std::size_t i = 0; i < table.inputs.size(); ++i) {
        // The tables do not tell zeros apart.
        const Real error = ulps_between(actual[i].real() + 0, table.outputs[i].real() + 0, type);
        worst.note({error, table.inputs[i], 0, actual[i]});
      }
      INFO(worst.describe(function.op, type));
      CHECK(worst.error <= std::max(table.tolerance, on_gpu() ? bound(function, type) : 0));
    }
  }
}

TEST_CASE("the CPU's logarithms and powers are exact for whole numbers" * doctest::test_suite("host")) {
  Values powers_of_ten, powers_of_two, tens, exponents;
  for (int n = 0; n <= 10; ++n) {
    powers_of_ten.emplace_back(std::pow(10.0L, n));
    powers_of_two.emplace_back(std::pow(2.0L, n));
    tens.emplace_back(10);
    exponents.emplace_back(n);
  }
  const fusemat::UseDevice on_cpu{fusemat::Device::cpu()};
  const auto input = [](const Values& values) { return Batch::input(values, DType::Float32); };
  Batch batch;
  const Ref log10 = batch.apply(Op::Log10, DType::Float32, {input(powers_of_ten)});
  const Ref log2 = batch.apply(Op::Log2, DType::Float32, {input(powers_of_two)});
  const Ref exp2 = batch.apply(Op::Exp2, DType::Float32, {input(exponents)});
  const Ref pow = batch.apply(Op::Pow, DType::Float32, {input(tens), input(exponents)});
  CHECK(batch.read(log10) == exponents);
  CHECK(batch.read(log2) == exponents);
  CHECK(batch.read(exp2) == powers_of_two);
  CHECK(batch.read(pow) == powers_of_ten);
}

TEST_CASE("FastMath keeps its error bounds") {
  const Values divisors = spread(1e-3L, 7);
  Batch batch({.fast = true});
  std::vector<Ref> results;
  for (const FastBound& bound : fast_bounds) {
    std::vector<Ref> operands{Batch::input(spread(bound.low, bound.high), DType::Float32),
                              Batch::input(divisors, DType::Float32)};
    operands.resize(row(bound.op).arity);
    results.push_back(batch.apply(bound.op, DType::Float32, operands));
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    const FastBound& bound = fast_bounds[k];
    const Values inputs = spread(bound.low, bound.high);
    const Values actual = batch.read(results[k]);
    Worst worst;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Real exact = bound.exact(inputs[i].real(), divisors[i].real());
      const Real allowed = bound.absolute + bound.relative * std::abs(exact);
      worst.note({std::abs(actual[i].real() - exact) / allowed, inputs[i], divisors[i], actual[i]});
    }
    INFO(worst.describe(bound.op, DType::Float32));
    CHECK(worst.error <= 1);
  }
}
