// Whatever adds or multiplies many numbers is as accurate as `sum`, and loses no result that fits.

#include <cmath>
#include <complex>
#include <limits>

#include "support/counts.hpp"
#include "support/expect.hpp"

using fm::all, fm::axis, fm::Matrix, fm::new_axis, fm::range, fm::Vector;

namespace {

template <class T>
constexpr T epsilon = std::numeric_limits<T>::epsilon();
template <class T>
constexpr T largest = std::numeric_limits<T>::max();
template <class T>
constexpr T infinity = std::numeric_limits<T>::infinity();

/// In units of the precision of `T`.
template <class T>
long double error_of(T actual, long double exact) {
  return std::abs((actual - exact) / exact) / epsilon<T>;
}

/// Shapes that are scanned along axis 1 in every way: by a thread, a warp, a block, in turns, and in chunks.
constexpr std::array<fm::Shape<3>, 8> scanned_shapes{
    {{50, 7, 1}, {9, 100, 1}, {3, 3001, 1}, {2, 30000, 1}, {2, 70001, 1}, {1, 30, 40}, {1, 500, 33}, {1, 9000, 3}}};

template <class T>
void check_scatter_of(std::int64_t count, std::int64_t places) {
  const Vector<T> values = eval(fm::Random{3}.uniform<T>({count}, 100, 101));
  const Vector<std::int64_t> groups = fm::arange(count) % 4;
  Vector<T> totals = fm::zeros<T>(places);
  Vector<T> counts = fm::zeros<T>(places);
  scatter_add(totals, groups, values);
  scatter_add(counts, groups, T(0.1));

  std::array<long double, 4> exact{};
  std::int64_t at = 0;
  for (const T value : to_host(values)) exact[at++ % 4] += value - 100;
  for (int group = 0; group < 4; ++group) {
    CHECK(error_of(totals(group).item(), exact[group] + 25.L * count) <= 1);
    CHECK(error_of(counts(group).item(), T(0.1) / 4.L * count) <= 1);
  }
  CHECK(count_nonzero(totals).item() == 4);
}

}  // namespace

TEST_CASE_TEMPLATE("scatter_add is accurate, into few places and into few of many", T, float, double) {
  check_scatter_of<T>(20000, 4);
  check_scatter_of<T>(20000, 50000);
  check_scatter_of<T>(256, 1000);
}

TEST_CASE("scatter_add counts past 2^24" * doctest::test_suite("large")) {
  check_scatter_of<float>(1 << 25, 4);
  Vector<float> count{0};
  scatter_add(count, fm::zeros<int>(1 << 25), 1);
  check(count, {0x1p25F});
}

TEST_CASE_TEMPLATE("scatter_add keeps small terms beside large ones, in rows of any type", T, float, double,
                   std::complex<float>, std::complex<double>) {
  using Real = decltype(std::abs(T()));
  const Real small = epsilon<Real> / 4;
  for (const std::int64_t rows : {3, 300}) {
    Matrix<T> table = eval(fm::ones<T>({rows, 2}));
    scatter_add(table, fm::arange(64) % 2 - 1, small, axis(0));
    check(table,
          tabulate<T>({rows, 2}, [&](std::int64_t k) { return k < 2 || k >= 2 * rows - 2 ? 1 + 32 * small : 1; }));
  }
}

TEST_CASE_TEMPLATE("scatter_add passes on infinities, NaN and the sign of zero", T, float, double) {
  Vector<T> values = fm::full(40, T(-0.0));
  values(range(0, 3)) = Vector<T>{infinity<T>, infinity<T>, -infinity<T>};
  Vector<int> places = fm::arange(40) % 3;
  places(2) = 1;
  for (const std::int64_t extent : {4, 400}) {
    Vector<T> totals = fm::full(extent, T(-0.0));
    scatter_add(totals, places, values);
    check(totals(range(0, 4)), {infinity<T>, std::numeric_limits<T>::quiet_NaN(), T(-0.0), T(-0.0)});
  }
}

TEST_CASE("a scatter_add of few values does not pass over a large array") {
  Matrix<float> table = eval(fm::zeros<float>({4096, 256}));
  const Vector<int> rows = eval(fm::arange(100) * 7 % 50);
  CHECK(peak_bytes_of([&] {
          scatter_add(table, rows, 1, axis(0));
          eval(table);
        }) < table.size());
  CHECK(sum(table).item() == 100 * 256);
}

TEST_CASE_TEMPLATE("a running sum is accurate at every length", T, float, double) {
  for (const fm::Shape<3>& shape : scanned_shapes) {
    const auto running = to_host(cumsum(eval(fm::full(shape, T(0.1))), axis(1)));
    long double worst = 0;
    for (std::int64_t k = 0; k < shape[1]; ++k) {
      worst = std::max(worst, error_of(running(-1, k, -1), static_cast<long double>(T(0.1)) * (k + 1)));
    }
    CAPTURE(shape[1]);
    CHECK(worst <= 6);
  }
  CHECK(cumsum(fm::full(16384, 0.1F))(-1).item() == doctest::Approx(1638.4).epsilon(2e-7));
}

TEST_CASE_TEMPLATE("a running sum moves only where its term does, and only that way", T, float, double) {
  for (const fm::Shape<3>& shape : scanned_shapes) {
    fm::Random rng{5};
    const auto sizes = exp(-20 * rng.uniform<T>(shape));
    for (const int sign : {1, -1}) {
      const fm::Array<T, 3> terms = eval(where(rng.uniform<T>(shape) < 0.33, sign * sizes, 0));
      const auto each = to_host(terms);
      const auto running = to_host(cumsum(terms, axis(1)));
      std::int64_t wrong = 0;
      for (std::int64_t k = shape[2]; k < each.size(); ++k) {
        const T rise = sign * (running[k] - running[k - shape[2]]);
        const bool starts_a_line = k / shape[2] % shape[1] == 0;
        if (!starts_a_line && (rise < 0 || (each[k] == 0 && rise != 0))) ++wrong;
      }
      CAPTURE(shape[1]);
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("an infinity or a NaN in a long running sum spoils only what follows it") {
  Vector<float> terms = fm::ones<float>(50000);
  terms(4000) = infinity<float>;
  terms(20000) = -infinity<float>;
  check(cumsum(terms), tabulate<float>({50000}, [](std::int64_t k) {
          return k < 4000 ? static_cast<float>(k + 1) : (k < 20000 ? infinity<float> : std::nanf(""));
        }));
}

TEST_CASE_TEMPLATE("a product overflows only if its result does", T, float, double) {
  const T huge = std::ldexp(T(1), std::numeric_limits<T>::max_exponent - 1);
  for (const std::int64_t length : {4, 1000, 40000}) {
    const Vector<T> seesaw = tabulate<T>({length}, [&](std::int64_t k) { return k % 2 == 0 ? huge : -1 / huge; });
    check(prod(seesaw), T(1));
    Vector<T> late_growth = eval(fm::full(length, huge));
    late_growth(0) = 0;
    check(prod(late_growth), T(0));
    check(cumprod(late_growth), fm::zeros<T>(length));
  }
  const T least = std::numeric_limits<T>::denorm_min();
  check(cumprod(Vector<T>{huge, huge, huge, 1 / huge, 1 / huge, 1 / huge, least, least, huge, 3}),
        {huge, infinity<T>, infinity<T>, infinity<T>, huge, 1, least, 0, 0, 0});
  check(prod(Matrix<T>{{huge, huge, -huge}, {0, infinity<T>, 1}}, axis(1)),
        {-infinity<T>, std::numeric_limits<T>::quiet_NaN()});
}

TEST_CASE("a complex product overflows only if its result does") {
  using Complex = std::complex<double>;
  const Vector<Complex> seesaw =
      tabulate<Complex>({400}, [](std::int64_t k) { return Complex(0, k % 2 ? 1e300 : 1e-300); });
  Expect expect;
  expect.near(prod(seesaw), Complex(1), 1e-12);
  expect.near(cumprod(concatenate(seesaw(range(0, 3, 2)), seesaw(range(1, 4, 2))))(-1), Complex(1), 1e-12);
  expect(prod(Vector<Complex>{{1, 1}, {2, 1}, {3, 1}}), Complex(0, 10));
  const std::complex<float> large(1.9e19F, 0.7e19F);
  expect.near(prod(fm::full(2, large)), std::complex<float>(3.12e38F, 2.66e38F));
}

TEST_CASE("equal factors do not all round the same way") {
  const Vector<float> rates = eval(fm::full(40000, 1.0001F));
  const long double exact = std::pow(static_cast<long double>(1.0001F), 40000);
  CHECK(error_of(prod(rates).item(), exact) <= 1);
  CHECK(error_of(cumprod(rates)(-1).item(), exact) <= 1);
}

TEST_CASE("a product with a long inner axis is cut into pieces") {
  const std::int64_t length = 5 * 8192 + 3;
  const fm::Array<float, 3> a = tabulate<float>({2, 2, length}, [](std::int64_t k) { return k % 7; });
  const Matrix<float> b = tabulate<float>({length, 3}, [](std::int64_t k) { return k % 5; });
  const fm::Array<float, 3> expected = sum(a(all, all, all, new_axis) * b, axis(2));
  check(matmul(a, b), expected);
  check(matmul(transpose(b), transpose(a(1))), transpose(expected(1)));
}

TEST_CASE("the error of a product does not grow with its inner axis" * doctest::test_suite("large")) {
  const Matrix<float> x = eval(fm::full({1 << 24, 2}, 1.1F));
  const long double exact = 0x1p24L * 1.1F * 1.1F;
  CHECK(error_of(matmul(transpose(x), x)(0, 1).item(), exact) <= 1000);
}

TEST_CASE_TEMPLATE("a statistic that fits is not lost on the way", T, float, double) {
  const T max = largest<T>;
  for (const T unit : {max / 8, std::sqrt(max) * 4, T(1), std::sqrt(std::numeric_limits<T>::min()) / 1024,
                       std::numeric_limits<T>::min(), std::numeric_limits<T>::denorm_min() * 2}) {
    CAPTURE(unit);
    const Vector<T> sides{3 * unit, -4 * unit};
    CHECK(error_of(norm(sides).item(), 5.L * unit) <= 2);
    CHECK(error_of(norm(make_complex(sides(0), sides(1))(new_axis)).item(), 5.L * unit) <= 2);
    const Vector<T> wide{7 * unit, -7 * unit, 7 * unit, -7 * unit};
    CHECK(error_of(stddev(wide).item(), 7.L * unit) <= 2);
    CHECK(error_of(stddev(make_complex(0, wide)).item(), 7.L * unit) <= 2);
    const Vector<T> level{7 * unit, 5 * unit, 7 * unit, 5 * unit};
    CHECK(error_of(mean(level).item(), 6.L * unit) <= 2);
    CHECK(error_of(imag(mean(make_complex(1, level))).item(), 6.L * unit) <= 2);
  }
  const T root = std::sqrt(max) / 2;
  CHECK(error_of(var(where(fm::arange(1000) % 2, root, -root)).item(), static_cast<long double>(root) * root) <= 4);
  check(var(eval(fm::full(100, max))), T(0));
  for (const std::int64_t count : {5000, 70001}) CHECK(error_of(mean(eval(fm::full(count, -max))).item(), -max) <= 4);

  const Vector<T> high{max};
  check(allclose(high, -high, 1.5), false);
  check(allclose(high, -high, 2.5), true);
  check(allclose(make_complex(0 * high, 0), make_complex(high, high)), false);

  const Vector<T> unbounded{-max, -max, infinity<T>};
  check(mean(unbounded), infinity<T>);
  check(norm(unbounded), infinity<T>);
  check(norm(unbounded(range(0, 2))), infinity<T>);
  check(isnan(var(unbounded)), true);
}

TEST_CASE("a variance does not cancel, far from 0 or beside outliers") {
  const Vector<std::int64_t> times = fm::arange<std::int64_t>(1000) + 1'700'000'000'000'000'000;
  CHECK(error_of(var(times).item(), (1e6L - 1) / 12) <= 4);
  CHECK(var(Vector<std::int64_t>{INT64_MIN, INT64_MAX}).item() == 0x1p126);
  CHECK(var(Vector<std::uint64_t>{UINT64_MAX, UINT64_MAX - 2}).item() == 1);

  const std::int64_t count = 1 << 18;
  Vector<double> walled = fm::ones<double>(count);
  walled(0) = walled(-1) = 0.1;
  const long double share = 2.L / count;
  CHECK(error_of(var(walled).item(), share * (1 - share) * (1.L - 0.1) * (1.L - 0.1)) <= 4);
}

TEST_CASE_TEMPLATE("logsumexp keeps what the smaller elements add", T, float, double) {
  const Matrix<T> rows{{0, -18, -infinity<T>}, {-80, 0, -80}, {5, 5, 5}};
  const auto results = to_host(logsumexp(rows, axis(1)));
  CHECK(error_of(results[0], std::log1p(std::exp(-18.L))) <= 4);
  CHECK(error_of(results[1], 2 * std::exp(-80.L)) <= 4);
  CHECK(error_of(results[2], 5 + std::log(3.L)) <= 4);
}
