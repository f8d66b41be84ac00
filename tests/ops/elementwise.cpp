// Operators and element-wise functions: that each name does its job, and the rules around them.

#include <cmath>
#include <limits>
#include <numbers>

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("arithmetic, with a scalar on either side") {
  const Vector<float> a{1, -2, 8};
  const Vector<float> b{4, 4, -3};
  Expect expect;
  expect(a + b, {5, 2, 5});
  expect(10 - a, {9, 12, 2});
  expect(a * b, {4, -8, -24});
  expect(a / 4, {0.25, -0.5, 2});
  expect(a % b, {1, -2, 2});
  expect(-a, {-1, 2, -8});
  expect(+a, {1, -2, 8});
  expect(mod(a, b), {1, 2, -1});
  expect(floor_divide(a, b), {0, -1, -3});
  expect(fma(a, b, 1), {5, -7, -23});
}

TEST_CASE("integer division truncates, and nothing about integers is undefined") {
  constexpr int least = std::numeric_limits<int>::min();
  const Vector<int> a{7, -7, 5, least};
  const Vector<int> b{2, 2, 0, -1};
  Expect expect;
  expect(a / b, {3, -3, 0, least});
  expect(a % b, {1, -1, 0, 0});
  expect(floor_divide(a, b), {3, -4, 0, least});
  expect(mod(a, b), {1, 1, 0, 0});
  expect(a + a, {14, -14, 10, 0});
  expect(cast<std::int8_t>(Vector<float>{-1.9F, 1e9F, -INFINITY, NAN}), {-1, 127, -128, 0});
}

TEST_CASE("comparisons, logic and bits") {
  const Vector<int> a{0, 5, 6};
  const Vector<int> b{1, 5, 3};
  Expect expect;
  expect(a == b, {false, true, false});
  expect(a != b, {true, false, true});
  expect(a < b, {true, false, false});
  expect(a <= b, {true, true, false});
  expect(5 > a, {true, false, false});
  expect(a >= b, {false, true, true});
  expect(a && b, {false, true, true});
  expect(!a || b == 3, {true, false, true});
  expect(a & b, {0, 5, 2});
  expect(a | b, {1, 5, 7});
  expect(a ^ b, {1, 0, 5});
  expect(~a, {-1, -6, -7});
  expect(~(a == b), {true, false, true});
  expect(1 << a, {1, 32, 64});
  expect(a >> 1, {0, 2, 3});
}

TEST_CASE("integers compare exactly, whatever their types") {
  constexpr auto top = std::numeric_limits<std::uint64_t>::max();
  constexpr auto large = std::numeric_limits<std::int64_t>::max();
  const Vector<std::uint8_t> bytes{0, 44, 255};
  const Vector<std::int64_t> with_sign{-1, large, large - 1};
  const Vector<std::uint64_t> without{top, large, large};
  Expect expect;
  expect(bytes < 300, {true, true, true});
  expect(bytes == 300, {false, false, false});
  expect(-1 < bytes, {true, true, true});
  expect(without > -1, {true, true, true});
  expect(with_sign < top, {true, true, true});
  expect(with_sign == without, {false, true, false});
  expect(with_sign != without, {true, false, true});
  expect(with_sign < without, {true, false, true});
  expect(with_sign >= without, {false, true, false});
  expect(without <= with_sign, {false, true, false});
  expect(without > with_sign, {true, false, true});
  expect(Vector<int>{16777215, 16777216, 16777217} > 16777216.F, {false, false, true});
  CHECK_REFUSED(ValueError, "add: 300 is out of range for uint8", bytes + 300);
  CHECK_REFUSED(ValueError, "-1 is out of range for uint64", without * -1);
}

TEST_CASE("operands broadcast") {
  const Matrix<int> column{{10}, {20}};
  const Vector<int> row{1, 2, 3};
  Expect expect;
  expect(column + row, {{11, 12, 13}, {21, 22, 23}});
  expect(where(row > 1, column, Scalar<int>{-1}), {{-1, 10, 10}, {-1, 20, 20}});
  expect(column + Vector<int>{}, zeros<int>({2, 0}));
}

TEST_CASE("shapes that do not broadcast are refused where they are written") {
  const auto a = zeros<float>({2, 3});
  const auto b = zeros<float>({3, 4});
  CHECK_REFUSED(ShapeError, "add: the shapes {2, 3} and {3, 4} do not broadcast", a + b);
  CHECK_REFUSED(ShapeError, "where: the shapes {2, 3} and {3, 4} do not broadcast", where(a > 0, 1, b));
  CHECK_REFUSED(ShapeError, "write matmul(a, b)", a * b);
  CHECK_THROWS_WITH(static_cast<void>(b * a), "multiply: the shapes {3, 4} and {2, 3} do not broadcast");
}

#define LIKE_STD(name) expect.near(name(x), on_host([](double at) { return std::name(at); }))
#define LIKE_STD_2(name) expect.near(name(x, -0.5), on_host([](double at) { return std::name(at, -0.5); }))

TEST_CASE("the functions of <cmath> keep their meaning") {
  constexpr std::array points{-2.5F, -0.75F, 0.3F, 0.5F, 1.625F};
  const Vector<float> x = from_host(points);
  const auto on_host = [&](double (*function)(double)) {
    return tabulate<float>({points.size()}, [&](std::size_t k) { return function(points.at(k)); });
  };
  Expect expect;
  LIKE_STD(abs);
  LIKE_STD(fabs);
  LIKE_STD(floor);
  LIKE_STD(ceil);
  LIKE_STD(trunc);
  LIKE_STD(round);
  LIKE_STD(rint);
  LIKE_STD(nearbyint);
  LIKE_STD(sqrt);
  LIKE_STD(cbrt);
  LIKE_STD(exp);
  LIKE_STD(exp2);
  LIKE_STD(expm1);
  LIKE_STD(log);
  LIKE_STD(log2);
  LIKE_STD(log10);
  LIKE_STD(log1p);
  LIKE_STD(logb);
  LIKE_STD(sin);
  LIKE_STD(cos);
  LIKE_STD(tan);
  LIKE_STD(asin);
  LIKE_STD(acos);
  LIKE_STD(atan);
  LIKE_STD(sinh);
  LIKE_STD(cosh);
  LIKE_STD(tanh);
  LIKE_STD(asinh);
  LIKE_STD(acosh);
  LIKE_STD(atanh);
  LIKE_STD(erf);
  LIKE_STD(erfc);
  LIKE_STD(tgamma);
  LIKE_STD(lgamma);
  LIKE_STD_2(atan2);
  LIKE_STD_2(hypot);
  LIKE_STD_2(copysign);
  LIKE_STD_2(fdim);
  LIKE_STD_2(fmin);
  LIKE_STD_2(fmax);
  LIKE_STD_2(fmod);
  LIKE_STD_2(remainder);
  LIKE_STD_2(pow);
  expect.near(square(x), on_host([](double at) { return at * at; }));
  expect.near(rsqrt(x), on_host([](double at) { return 1 / std::sqrt(at); }));
  expect.near(sigmoid(x), on_host([](double at) { return 1 / (1 + std::exp(-at)); }));
  expect(nextafter(x, 9), on_host([](double at) -> double { return std::nextafter(static_cast<float>(at), 9.F); }));
}

TEST_CASE("the functions of <cmath> that take or give an integer, or give two results") {
  const Vector<float> x{-2.5, 0, 0x1p-149F, INFINITY};
  const auto [fraction, exponent] = frexp(x);
  const auto [part, whole] = modf(x);
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  Expect expect;
  expect(lround(x), {-3, 0, 0, most});
  expect(lrint(x), {-2, 0, 0, most});
  expect(ilogb(x), {1, std::numeric_limits<int>::min(), -149, std::numeric_limits<int>::max()});
  expect(ldexp(x, Vector<std::int64_t>{-most, most, 276, -9}), {-0.F, 0, 0x1p127F, INFINITY});
  expect(fraction, {-0.625, 0, 0.5, INFINITY});
  expect(exponent, {2, 0, -148, 0});
  expect(part, {-0.5, 0, 0x1p-149F, 0});
  expect(whole, {-2, 0, 0, INFINITY});
}

TEST_CASE("special values") {
  const Vector<float> x{NAN, -INFINITY, -0.F, 3};
  Expect expect;
  expect(isnan(x), {true, false, false, false});
  expect(isinf(x), {false, true, false, false});
  expect(isfinite(x), {false, false, true, true});
  expect(signbit(x), {false, true, true, false});
  expect.near(sign(x), {NAN, -1, 0, 1});
  expect(min(x, 1), {NAN, -INFINITY, -0.F, 1});
  expect(maximum(1, x), {NAN, 1, 1, 3});
  expect(fmax(x, 1), {1, 1, 1, 3});
  expect(clip(x, -1, 2), {NAN, -1, -0.F, 2});
  expect(x * 0, {NAN, NAN, -0.F, 0});
}

TEST_CASE("min and max of two arrays are element-wise even beside std's") {
  using std::max, std::min;
  const Vector<int> a{1, 5};
  const Vector<int> b{3, 2};
  Expect expect;
  expect(max(a, b), {3, 5});
  expect(min(a, b), {1, 2});
  expect(max(a + 0, b + 0), {3, 5});
}

TEST_CASE("the special exponents select exact operations") {
  const Vector<float> x{0.1F, -0.F, -INFINITY, NAN};
  Expect expect;
  expect(pow(x, -1), {1 / 0.1F, -INFINITY, -0.F, NAN});
  expect(pow(x, 0), {1, 1, 1, 1});
  expect(pow(x, 0.5), {std::sqrt(0.1F), -0.F, NAN, NAN});
  expect(pow(x, 1.F), x);
  expect(pow(x, 2), {0.1F * 0.1F, 0, INFINITY, NAN});
  expect(pow(x, 3), {0.1F * 0.1F * 0.1F, -0.F, -INFINITY, NAN});

  const Vector<int> n{1, -1, 4, 9};
  expect(pow(n, 3), {1, -1, 64, 729});
  expect(pow(n, -1), {1, -1, 0, 0});
  expect(pow(n, 0.5), {1, NAN, 2, 3});
  expect(pow(2, n), {2, 0, 16, 512});
}

TEST_CASE("complex numbers") {
  constexpr double pi = std::numbers::pi;
  const Vector<std::complex<double>> z{{3, 4}, {-4, 0}};
  const Vector<double> angle{pi / 2, 0};
  Expect expect;
  expect(real(z), {3, -4});
  expect(imag(z), {4, 0});
  expect(conj(z), {{3, -4}, {-4, -0.0}});
  expect(make_complex(imag(z), 1), {{4, 1}, {0, 1}});
  expect(z == -4, {false, true});
  expect(cast<float>(z), {3, -4});
  expect.near(z * z + 1, {{-6, 24}, {17, 0}}, 1e-14);
  expect.near(25 / z, {{3, -4}, {-6.25, 0}}, 1e-14);
  expect.near(abs(z * 1e300) / 1e300, {5, 4}, 1e-14);
  expect.near(arg(z), {std::atan2(4, 3), pi}, 1e-14);
  expect.near(sqrt(conj(z)), {{2, -1}, {0, -2}}, 1e-14);
  expect.near(exp(log(z)), z, 1e-14);
  expect.near(pow(z, 4), {{-527, -336}, {256, 0}}, 1e-14);
  expect.near(polar(2, angle), {{0, 2}, {2, 0}}, 1e-14);
  expect.near(polar(abs(z), pi), {{-5, 0}, {-4, 0}}, 1e-14);
}

TEST_CASE("16-bit floats compute as float, and round when they are assigned") {
  Vector<bfloat16> h{256, 1};
  Expect expect;
  expect(h + 1, {257, 2});
  h += 1;
  expect(h, {256, 2});
  expect(cast<float16>(Vector<double>{2049.0000001, -1e-9}), {2050, -0.0});
}

TEST_CASE("a chain of autos does not grow exponentially") {
  const auto twice = [](const auto& formula) { return formula + formula; };
  const auto eightfold = [&](const auto& formula) { return twice(twice(twice(formula))); };
  const auto total = eightfold(eightfold(eightfold(eightfold(eightfold(eightfold(Vector<int>{1, -2}))))));
  static_assert(decltype(total)::operations < 32);
  check(total, {1 << 18, -(1 << 19)});
}

TEST_CASE("a bound beyond an integer type is no error where it has no effect") {
  const Vector<std::uint8_t> bytes{3, 250};
  Expect expect;
  expect(clip(bytes, 10, 1000), {10, 250});
  expect(clip(bytes, -10, 100), {3, 100});
  expect(clip(bytes, 300, 400.5F), {300, 300});
  expect(clip(bytes, 300, Vector<int>{200, 400}), {200, 300});
  expect(minimum(1000, bytes), {3, 250});
  expect(maximum(-1, bytes), {3, 250});
  expect(fmin(bytes, 256), {3, 250});
  expect(fmax(bytes, -1), {3, 250});

  const auto keeps_the_ends_of = [&]<class T>(T /*unused*/) {
    const Vector<T> ends{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
    expect(clip(ends, INT64_MIN, UINT64_MAX), ends);
    expect(min(max(ends, INT64_MIN), UINT64_MAX), ends);
  };
  std::apply(
      [&](auto... each) { (keeps_the_ends_of(each), ...); },
      std::tuple<std::int8_t, std::int16_t, int, std::int64_t, std::uint8_t, std::uint16_t, unsigned, std::uint64_t>{});
}

TEST_CASE("a bound that the result cannot hold is refused under the name that was written") {
  const Vector<std::uint8_t> bytes{3, 250};
  CHECK_REFUSED(ValueError, "clip: 300 is out of range for uint8", clip(bytes, 300, 400));
  CHECK_REFUSED(ValueError, "clip: -1 is out of range for uint8", clip(bytes, -5, -1));
  CHECK_REFUSED(ValueError, "min: -1 is", min(bytes, -1));
  CHECK_REFUSED(ValueError, "max: 256 is", max(256, bytes));
  CHECK_REFUSED(ValueError, "minimum: -1 is", minimum(bytes, -1));
  CHECK_REFUSED(ValueError, "maximum: 256 is", maximum(bytes, 256));
  CHECK_REFUSED(ValueError, "fmin: -1 is", fmin(bytes, -1));
  CHECK_REFUSED(ValueError, "fmax: 256 is", fmax(bytes, 256));
  CHECK_REFUSED(ShapeError, "clip: the shapes {2} and {3}", clip(bytes, 0, Vector<int>{1, 2, 3}));
}
