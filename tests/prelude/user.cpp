// What the body of a Function may use, on every device.

#include <doctest/doctest.h>

#include <cmath>
#include <fusemat/fusemat.hpp>
#include <numbers>
#include <string>
#include <vector>

namespace fm = fusemat;

namespace {

struct Case {
  const char* formula;  ///< of the float `x`, which is 0.75
  double expected;
};

}  // namespace

TEST_CASE("a Function's body has the C maths library") {
  const double x = 0.75;
  const std::vector<Case> cases{
      {"log1pf(expf(x)) + exp(x) + exp2f(x) + exp10f(x)",
       std::log1p(std::exp(x)) + std::exp(x) + std::exp2(x) + std::pow(10, x)},
      {"sinf(x) + cos(x) + tanf(x) + atan2f(x, 2) + tanh(x)",
       std::sin(x) + std::cos(x) + std::tan(x) + std::atan2(x, 2) + std::tanh(x)},
      {"rsqrtf(x) + sqrt(x) + cbrtf(x) + hypotf(x, 1)", 1 / std::sqrt(x) + std::sqrt(x) + std::cbrt(x) + 1.25},
      {"pow(x, 2) + powf(2, x) + erff(x) + lgammaf(x)", x * x + std::exp2(x) + std::erf(x) + std::lgamma(x)},
      {"floorf(x) + roundf(x) + fmodf(x, 0.5f) + ldexpf(x, 2) + fmaf(x, x, x)", 1.25 + 3 + x * x + x},
      {"min(x, 0.5f) + max(x, 2.f) + max(3, 4) + abs(-x) + abs(-2) + fabsf(-x)", 10},
      {"fmaxf(x, NAN) + fminf(INFINITY, x) + fmax(-INFINITY, x)", 3 * x},
      {"isnan(x * NAN) + 2 * isinf(x * INFINITY) + 4 * isfinite(x) + 8 * signbit(-x)", 15},
      {"sizeof(exp(x)) + 10 * sizeof(exp(x * 1.0))", 84},
      // The word `double` is nowhere in this kernel, and yet these need its digits.
      {"(exp(x * 1e-9) - 1) * 1e9", x},
      {"(M_PI - 3.14159265) * 1e9", (std::numbers::pi - 3.14159265) * 1e9},
  };
  std::string body;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    body += "if (which == " + std::to_string(i) + ") return " + cases[i].formula + ";\n";
  }
  const fm::Function<float(float, int)> formulas{"formulas", {"x", "which"}, body + "return 0;"};
  const std::vector<float> actual = formulas(0.75F, fm::arange<int>(cases.size())).to_vector();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO(std::string(cases[i].formula));
    CHECK(actual[i] == doctest::Approx(cases[i].expected).epsilon(1e-6));
  }
}
