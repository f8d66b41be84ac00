// The reductions that skip NaN, covariances, and the extremes of groups. The expected values are NumPy's.

#include <cmath>
#include <complex>
#include <cstdint>

#include "support/counts.hpp"
#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

namespace {

constexpr float inf = HUGE_VALF;
using Complex = std::complex<float>;

template <class T>
void check_extremes_of_groups() {
  const Vector<int> keys = tabulate<int>({1000}, [](std::int64_t k) { return k % 3; });
  const Vector<T> values = tabulate<T>({1000}, [](std::int64_t k) { return 10 * (k % 3) + k * 7 % 50; });
  Vector<T> least = full<T>(5, 15);
  Vector<T> greatest = full<T>(5, 55);
  scatter_min(least, keys, values);
  scatter_max(greatest, keys, values);
  Expect expect;
  expect(least, {0, 10, 15, 15, 15});
  expect(greatest, {55, 59, 69, 55, 55});
}

}  // namespace

TEST_CASE("reductions that skip NaN") {
  const Fusion fusion{on_then_off()};
  const Matrix<float> m{{NAN, 1, 5}, {NAN, NAN, NAN}, {-2, NAN, NAN}};
  Expect expect;
  expect(nansum(m, axis(1)), {6, 0, -2});
  expect(nanmean(m, axis(1)), {3, NAN, -2});
  expect(nanvar(m, axis(1)), {4, NAN, 0});
  expect(nanvar(m.span(), ddof(1), axis(1)), {8, NAN, NAN});
  expect(nanstddev(m * 2, axis(-1), keep_dims), {{4}, {NAN}, {0}});
  expect(nanmin(m, axis(1)), {1, NAN, -2});
  expect(nanmax(cast<float16>(m), axis(1)), {5, NAN, -2});
  expect.near(nanvar(cast<bfloat16>(m)), 74.F / 9);
  expect(nanmin(Vector<float>{NAN, inf}), inf);
  expect(nanmax(Vector<float>{NAN, -inf}), -inf);
  expect(nansum(Vector<float>{inf, NAN, -inf}), NAN);
}

TEST_CASE("skipping NaN in other types, and over empty axes") {
  const Vector<Complex> z{{1, 2}, {NAN, 7}, {3, 6}, {7, NAN}};
  const Vector<std::int8_t> bytes{100, 102};
  const Matrix<float> empty = zeros<float>({0, 1});
  Expect expect;
  expect(nansum(z), Complex{4, 8});
  expect(nanmean(z), Complex{2, 4});
  expect(nanvar(z), 5);
  expect(nansum(bytes), 202);
  expect(nanmean(bytes), 101);
  expect(nanstddev(bytes), 1);
  expect(nanmax(bytes), 102);
  expect(nansum(empty, axis(0)), {0});
  expect(nanmean(empty, axis(0)), {NAN});
  expect(nanvar(empty, axis(0)), {NAN});
  expect(nanmin(empty, axis(1)), {});
  CHECK_REFUSED(ShapeError, "nanmax: there is no answer over an empty axis", nanmax(empty));
}

TEST_CASE("skipping NaN keeps the range and the digits of mean and var") {
  Vector<double> sparse = full(5000, std::nan(""));
  sparse(range(17, 20)) = {1e15 + 1, 1e15 + 2, 1e15 + 3};
  Expect expect;
  expect(nanvar(sparse, ddof(1)), 1);
  expect(nanmean(Vector<float>{3e38F, NAN, 3e38F}), 3e38F);
  expect.near(nanstddev(Vector<double>{1e300, NAN, -1e300}), 1e300);
}

TEST_CASE("log_softmax") {
  const Matrix<float> m{{1000, 1000}, {0, -200}, {-inf, 3}};
  Expect expect;
  expect.near(log_softmax(m, axis(1)), {{-0.693147, -0.693147}, {0, -200}, {-inf, 0}});
  expect.near(log_softmax(Matrix<int>{{1}, {2}}), {{-1.3132617}, {-0.3132617}});
  expect.near(log_softmax(Vector<float>{0, -30})(0) * 1e13F, -0.935762);
  expect(log_softmax(zeros<float>({2, 0}), axis(1)), zeros<float>({2, 0}));
}

TEST_CASE("cov and corrcoef") {
  const Fusion fusion{on_then_off()};
  const Matrix<int> m{{0, 1, 2, 5}, {2, 1, 0, 1}};
  Expect expect;
  expect.near(cov(m), {{14. / 3, -2. / 3}, {-2. / 3, 2. / 3}});
  expect.near(cov(transpose(m), axis(0), ddof(0)), {{3.5, -0.5}, {-0.5, 0.5}});
  expect.near(cov(m(1), cast<float>(m(0)), ddof(0)), {{0.5, -0.5}, {-0.5, 3.5}});
  expect.near(cov(m(1), transpose(m), axis(0), ddof(0))(0), {0.5, -0.5, 0.5});
  expect.near(cov(m.span()(0)), 14. / 3);
  expect.near(corrcoef(m), {{1, -0.37796447}, {-0.37796447, 1}});
  expect.near(corrcoef(m(0), ones<int>(4)), {{1, NAN}, {NAN, NAN}});
  expect(cov(m(all, range(0, 1))), full({2, 2}, std::nan("")));
  expect(cov(zeros<float>({1, 0})), {{NAN}});
  expect(corrcoef(zeros<float>({0, 3})), zeros<float>({0, 0}));

  const Matrix<Complex> z{{{0, 1}, {0, -1}}, {2, -2}};
  expect.near(cov(z), {{2, {0, 4}}, {{0, -4}, 8}});
  expect.near(corrcoef(transpose(z), axis(0)), {{1, {0, 1}}, {{0, -1}, 1}});

  CHECK_REFUSED(ShapeError, "cov: one array has 4 observations and the other 3", cov(m, ones<int>(3)));
  CHECK_REFUSED(ShapeError, "corrcoef: axis 2 is out of range", corrcoef(m, axis(2)));
}

TEST_CASE("the covariances of many variables are those of each pair") {
  const Matrix<double> m = tabulate<double>({7, 40}, [](std::int64_t k) { return k * k % 11; });
  const Matrix<double> centred = m - mean(m, axis(1), keep_dims);
  const Matrix<double> expected = sum(centred(all, new_axis) * centred, axis(2)) / 39;
  Expect expect;
  expect.near(cov(m), expected);
  expect.near(cov(transpose(m(range(0, 5))), transpose(m(range(5, 7))), axis(0)), expected);
  expect.near(corrcoef(m(0), m(range(1, 7))), expected / sqrt(outer(diag(expected), diag(expected))));
}

TEST_CASE("covariances of floats survive a large mean, and correlations a large scale") {
  Expect expect;
  expect.near(cov(Vector<float>{16'000'000, 16'000'001}), 0.5);
  expect.near(corrcoef(Vector<float>{1e30, 2e30, 4e30}, Vector<float>{4e-30, 2e-30, -2e-30})(0, 1), -1);
}

TEST_CASE("scatter_min and scatter_max") {
  Expect expect;
  Matrix<float> m{{1, 5}, {NAN, 0}, {3, 3}};
  scatter_max(m, Vector<int>{0, 1, -3}, Matrix<float>{{2, 2}, {9, -0.F}, {-7, NAN}}, axis(0));
  expect(m, {{2, NAN}, {NAN, 0}, {3, 3}});
  scatter_min(m(2), Vector<int>{1, 1}, -1);
  scatter_min(m.mutable_span(), Vector<int>{3}, -0.F);
  scatter_min(m, Vector<int>{}, 0);
  expect(m, {{2, NAN}, {NAN, -0.F}, {3, -1}});

  Vector<bool> seen = zeros<bool>(3);
  scatter_max(seen, Vector<int>{2, 2, 0}, Vector<bool>{true, false, false});
  expect(seen, {false, false, true});

  Vector<int> v{1, 2};
  scatter_max(v, Vector<int>{2, 0}, 9);
  CHECK_REFUSED(IndexError, "scatter_max", v.to_vector());
  expect(v, {9, 2});
}

TEST_CASE("many values compete for an element of any width") {
  check_extremes_of_groups<std::int8_t>();
  check_extremes_of_groups<std::uint16_t>();
  check_extremes_of_groups<float16>();
  check_extremes_of_groups<int>();
  check_extremes_of_groups<float>();
  check_extremes_of_groups<std::uint64_t>();
  check_extremes_of_groups<double>();
}

TEST_CASE("statistics of rows read them once") {
  const Matrix<float> m = counting<float>({4, 50});
  const auto row = axis(1);
  CHECK(totals_in(explain(nanmax(m, row) + nanmean(m, row) + nanstddev(m, row))) ==
        "1 kernel, reading 800 bytes and writing 16 bytes");
  CHECK(totals_in(explain(log_softmax(m * 2, row))) == "1 kernel, reading 800 bytes and writing 800 bytes");
}

TEST_CASE("statistics of long vectors store nothing of their size") {
  const Vector<float> x = counting<float>({200'000});
  const Vector<float> y = eval(x % 7);
  const Vector<double> wide = eval(cast<double>(x));
  CHECK(peak_bytes_of([&] { eval(nanvar(x)); }) < x.size() / 2);
  CHECK(peak_bytes_of([&] { eval(nanstddev(wide)); }) < x.size() / 2);
  CHECK(peak_bytes_of([&] { eval(cov(x, y)); }) < x.size() / 2);
  CHECK(peak_bytes_of([&] { eval(corrcoef(x, y)); }) < x.size() / 2);
}
