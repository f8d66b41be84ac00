// lfilter and solve_tridiagonal, against sums in long double.

#include <cmath>
#include <complex>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

using Numbers = std::vector<double>;

double noise_at(std::int64_t k) { return static_cast<double>(k * k % 1009) / 1009 - 0.3; }

/// The difference equation itself, in `Real`.
template <class Real>
Numbers filtered_in(const Numbers& b, const Numbers& a, const Numbers& x) {
  std::vector<Real> y(x.size());
  for (std::size_t n = 0; n < x.size(); ++n) {
    for (std::size_t k = 0; k < b.size() && k <= n; ++k) y[n] += Real{b[k]} * x[n - k];
    for (std::size_t k = 1; k < a.size() && k <= n; ++k) y[n] -= a[k] * y[n - k];
    y[n] /= a[0];
  }
  return {y.begin(), y.end()};
}

double largest_difference(const Numbers& a, const Numbers& b) {
  REQUIRE(a.size() == b.size());
  double largest = 0;
  for (std::size_t k = 0; k < a.size(); ++k)
    largest = std::abs(a[k] - b[k]) <= largest ? largest : std::abs(a[k] - b[k]);
  return std::isnan(largest) ? HUGE_VAL : largest;
}

/// No more than a few times the error of one sample after another in double.
void check_filter(const Numbers& b, const Numbers& a, std::int64_t length) {
  const Vector<double> x = tabulate<double>({length}, noise_at);
  const Numbers exact = filtered_in<long double>(b, a, x.to_vector());
  const double in_order = largest_difference(filtered_in<double>(b, a, x.to_vector()), exact);
  CAPTURE(length);
  CAPTURE(a.size());
  CHECK(largest_difference(lfilter(from_host(b), from_host(a), x).to_vector(), exact) <= 20 * in_order + 1e-14);
}

}  // namespace

TEST_CASE("lfilter gives SciPy's values") {
  const Vector<int> x{1, 0, 0, 2, 0};
  Expect expect;
  expect(lfilter({1}, {1, -0.5}, x), {1, 0.5, 0.25, 2.125, 1.0625});
  expect(lfilter({2, 4, 6}, {2}, x), {1, 2, 3, 2, 4});
  expect(lfilter(Vector<float>{1, 1}, 2, cast<float>(x)), {0.5, 0.5, 0, 1, 1});
  expect(lfilter({1, 0, 1}, {1, 1}, Matrix<float>{{1, 2}, {0, 0}, {0, 1}}, axis(0)), {{1, 2}, {-1, -2}, {2, 5}});
  expect(lfilter({1}, {1, 1}, zeros<float>({2, 0})), zeros<float>({2, 0}));
  CHECK_REFUSED(ValueError, "first coefficient of a is 0", lfilter({1}, {0, 1}, x));
  CHECK_REFUSED(ValueError, "b has no coefficients", lfilter(Vector<float>{}, 1, x));
}

TEST_CASE("lfilter is as accurate in chunks as in order") {
  for (const std::int64_t length : {255, 2048, 16'411, 70'000}) check_filter({0.1}, {1, -0.9}, length);
  check_filter({1, -2, 1}, {2, -3.9996, 1.99961}, 40'009);
  // Four poles at 0.998, whose states cancel to eight digits.
  const double p = 0.998;
  check_filter({1e-11, 2e-11}, {1, -4 * p, 6 * p * p, -4 * p * p * p, p * p * p * p}, 65'536);
}

TEST_CASE("lfilter takes any number of coefficients") {
  const auto echo = [](std::size_t delay) {
    Numbers a(delay + 1);
    a[0] = 2, a[1] = 0.3, a[delay] = -1;
    return a;
  };
  check_filter(echo(40), {1, -0.5}, 300);
  check_filter({1, 2}, echo(12), 300);
  check_filter({1, 2}, echo(33), 100);
  check_filter({1, 2}, echo(150), 100);
}

TEST_CASE("a long line is read twice and written once, and many lines once") {
  const Matrix<float> x = tabulate<float>({16'384, 2}, noise_at);
  Matrix<float> y = lfilter({0.1}, {1, -0.9}, x, axis(0));
  CHECK(peak_bytes_of([&] { eval(y); }) < 5 * x.size());
  Expect{}.near(y, scan([](const auto& last, const auto& next) { return 0.9F * last + 0.1F * next; }, 0.F, x, axis(0)));
  CHECK(launches_of([&] { eval(lfilter({0.1}, {1, -0.9}, x)); }) == 1);
}

TEST_CASE("silence stays silent under an unstable filter, and NaN spoils only what follows it") {
  Vector<double> x = zeros<double>(65'536);
  x(-3) = 1;
  x(-1) = std::nan("");
  check(lfilter({1}, {1, -4}, x)(range(-4, none)), {0, 1, 4, std::nan("")});
}

TEST_CASE("a complex pole turns a signal") {
  using Complex = std::complex<double>;
  const Vector<Complex> a{1, Complex(0, -1)};
  check(lfilter(1, a, ones<float>(16'384))(range(-4, none)), {1, Complex(1, 1), Complex(0, 1), 0});
}

TEST_CASE("solve_tridiagonal solves along either axis") {
  const Matrix<double> wanted = tabulate<double>({37, 45}, noise_at);
  const Matrix<double> lower = flip(wanted);
  const Vector<double> upper = linspace<double>(0, 1, 45);
  const Matrix<double> padded = pad(wanted, {{0, 0}, {1, 1}});
  const Matrix<double> right = lower * padded(all, range(0, -2)) + 3 * wanted + upper * padded(all, range(2, none));
  Matrix<double> with_nan = lower;
  with_nan(all, 0) = std::nan("");
  Expect expect;
  expect.near(solve_tridiagonal(with_nan, 3, upper, right), wanted, 1e-14);
  expect.near(
      solve_tridiagonal(transpose(lower(all, range(1, none))), 3, upper(range(0, -1)), transpose(right), axis(0)),
      transpose(wanted), 1e-14);
  expect(solve_tridiagonal(7, 2, 7, Vector<int>{3}), {1.5});
  expect(solve_tridiagonal(1, 2, 1, zeros<float>({2, 0})), zeros<float>({2, 0}));
  CHECK_REFUSED(ShapeError, "the upper diagonal {45} does not fit the right-hand side {37, 45} along axis 0",
                solve_tridiagonal(1, 3, upper, right, axis(0)));
}
