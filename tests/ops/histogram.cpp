// `histogram` and `bincount`.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "support/counts.hpp"
#include "support/expect.hpp"

using fm::all, fm::Matrix, fm::range, fm::Vector, fm::weighted_by;

namespace {

/// Counts elements that lie on each edge, just below it, and halfway to the next.
template <class T>
void check_between_edges(std::int64_t count, std::int64_t bins, double (*edge)(double)) {
  INFO(count, " elements in ", bins, " bins");
  const Vector<double> edges =
      tabulate<double>({bins + 1}, [&](std::int64_t k) { return edge(static_cast<double>(k)); });
  const Vector<T> a = tabulate<T>({count}, [&](std::int64_t k) {
    const auto near = static_cast<double>(k * 7919 % (bins + 2));
    return k % 3 == 0 ? edge(near + 0.5) : k % 3 == 1 ? edge(near) : std::nextafter(edge(near), -HUGE_VAL);
  });
  const std::vector<double> limits = edges.to_vector();
  std::vector<std::int64_t> counts(static_cast<std::size_t>(bins));
  for (const T element : a.to_vector()) {
    const auto x = static_cast<double>(element);
    if (x >= limits.front() && x <= limits.back())
      ++counts[static_cast<std::size_t>(std::upper_bound(limits.begin(), limits.end() - 1, x) - limits.begin() - 1)];
  }
  check(histogram(a, edges), fm::from_host(counts));
}

}  // namespace

TEST_CASE("histogram counts the last edge, and drops NaN and what lies outside") {
  const Matrix<float> a{{0, 0.5F, 1, 2, 3}, {-0.F, -1e-30F, NAN, INFINITY, 3.0000002F}};
  static_assert(yields<std::int64_t, decltype(histogram(a, 3, 0, 3))>);
  Expect expect;
  expect(histogram(a, 3, 0, 3), {3, 1, 2});
  expect(histogram(a, Vector<int>{0, 1, 2, 3}), {3, 1, 2});
  expect(histogram(-a, 1, -1, 1), {5});
  expect(histogram(a.span()(all, range(1, 3)), 2, 1, 1), {1, 1});
  expect(histogram(a, Vector<float>{-INFINITY, 1, 1, INFINITY, INFINITY}), {4, 0, 4, 1});
}

TEST_CASE("the limits of a histogram keep their precision") {
  const Vector<float> a{1000.1F, 1001.5F};
  check(histogram(a, 2, 1000.09998, 1002), {0, 1});
  check(histogram(a, Vector<double>{1000.09998, 1001, 1002}), {0, 1});
  constexpr std::int64_t large = std::int64_t{1} << 60;
  check(histogram(Vector<std::int64_t>{large, large + 1}, Vector<std::int64_t>{large + 1, large + 2}), {1});
}

TEST_CASE("an element on an edge belongs to the bin that starts there, and its neighbour to the one before") {
  constexpr int bins = 49;
  const Vector<double> edges = tabulate<double>({bins}, [](std::int64_t k) {
    const volatile double offset = static_cast<double>(k) * ((0.7 - 0.1) / bins);  // rounded before it is added
    return offset + 0.1;
  });
  for (const bool fast : {false, true}) {
    const fm::FastMath mode{fast};
    check(histogram(edges, bins, 0.1, 0.7), fm::ones<std::int64_t>(bins));
    check(histogram(nextafter(edges, 0), bins, 0.1, 0.7), fm::cast<std::int64_t>(fm::arange(bins) < bins - 1));
  }
}

TEST_CASE("a bin between edges is found by comparing with each, by a search, and from a table") {
  const auto uneven = [](double k) { return 0.1 * k * k - 7; };
  check_between_edges<double>(500, 17, uneven);
  check_between_edges<double>(500, 18, uneven);
  check_between_edges<double>(65'535, 100, uneven);
  check_between_edges<float>(65'536, 100, uneven);
  check_between_edges<int>(65'536, 1000, uneven);
}

TEST_CASE("the table of a histogram copes with edges that crowd, repeat or are infinite") {
  check_between_edges<double>(70'000, 40, [](double k) { return std::exp(3 * k); });
  check_between_edges<double>(70'000, 40, [](double k) { return std::floor(k / 7); });
  check_between_edges<double>(70'000, 40, [](double k) { return k < 1 ? 0 : k < 40 ? 1.0 : 2; });
  check_between_edges<double>(70'000, 40, [](double k) { return k < 1 ? -HUGE_VAL : k > 39 ? HUGE_VAL : k; });
  check_between_edges<double>(70'000, 40, [](double k) { return (k - 20) * 1e307; });
  check_between_edges<double>(70'000, 40, [](double k) { return k > 40 ? NAN : k * 5e-324; });
}

TEST_CASE_TEMPLATE("histogram and bincount take any real type", T, bool, std::int8_t, std::uint64_t, fm::float16) {
  const Vector<T> a = fm::cast<T>(Vector<int>{1, 0, 1, 1});
  Expect expect;
  expect(histogram(a, 2, 0, 1), {1, 3});
  expect(histogram(a, Vector<float>{-1, 0.5F, 1}), {1, 3});
  expect(bincount(Vector<int>{2, 2, 0, 2}, 3, weighted_by(a)), {1, 0, 2});
  if constexpr (std::is_integral_v<T>) expect(bincount(a, 300)(range(0, 3)), {1, 3, 0});
}

TEST_CASE("weights broadcast, and add up as in sum") {
  const Matrix<int> keys{{0, 1, 1}, {3, 1, 0}};
  const Vector<float> w{0.5F, 2, 8};
  static_assert(yields<float, decltype(bincount(keys, 4, weighted_by(w)))>);
  Expect expect;
  expect(bincount(keys, 4, weighted_by(w)), {8.5F, 12, 0, 0.5F});
  expect(histogram(keys, 2, 0, 2, weighted_by(w.span() * 2)), {17, 24});
  expect(histogram(keys, Vector<int>{1, 2, 3}, weighted_by(w * std::complex<float>{0, 1})), {{0, 12}, {0, 0.5F}});
  expect(bincount(keys, 4, weighted_by(Vector<std::int8_t>{100, 100, 100})), {200, 300, 0, 100});
}

TEST_CASE("the weight of a dropped element has no effect, among few bins and many") {
  const Vector<int> a = fm::arange(40) - 20;
  const Vector<double> w = where(a < 0, NAN, 1.0);
  check(histogram(a, 2, 0, 20, weighted_by(w)), {10, 10});
  check(histogram(a, 1000, 0, 1000, weighted_by(w)), fm::cast<double>(fm::arange(1000) < 20));
}

TEST_CASE("histogram and bincount of nothing") {
  const Matrix<int> none = fm::zeros<int>({3, 0});
  Expect expect;
  expect(histogram(none, 2, 0, 1), {0, 0});
  expect(histogram(none, Vector<int>{0, 1}, weighted_by(none * 0.5F)), {0});
  expect(histogram(Vector<int>{1}, Vector<int>{1}), {});
  expect(bincount(none, 2), {0, 0});
  expect(bincount(none, 0), {});
}

TEST_CASE("a histogram fuses with what feeds it") {
  const Vector<float> a = counting<float>({30'000});
  Vector<std::int64_t> counts;
  const std::int64_t bytes = peak_bytes_of([&] {
    CHECK(launches_of([&] { counts = eval(histogram(sqrt(a), 3, 0, 150)); }) == 2);
    check(counts, {2500, 7500, 12'501});
    CHECK(launches_of([&] { counts = eval(bincount(fm::cast<int>(a) % 7, 7)); }) == 2);
  });
  CHECK(bytes < a.size());
  check(counts, {4286, 4286, 4286, 4286, 4286, 4285, 4285});
}

TEST_CASE("bincount counts past 2^32" * doctest::test_suite("large")) {
  if (!fm::current_device().is_cuda()) return;  // one core would take too long
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 5;
  check(bincount(fm::arange<std::int64_t>(count) > 1, 2), {2, count - 2});
  check(bincount(fm::arange<std::int64_t>(count) > 1, 2, weighted_by(fm::full(1, 0.5))), {1, 0.5 * (count - 2)});
}

TEST_CASE("histogram and bincount refuse bad bins and keys") {
  const Vector<float> a{1, 2};
  CHECK_REFUSED(ValueError, "at least one bin, not 0", histogram(a, 0, 0, 1));
  CHECK_REFUSED(ValueError, "are 2 and 1", histogram(a, 3, 2, 1));
  CHECK_REFUSED(ValueError, "are 0 and inf", histogram(a, 3, 0, INFINITY));
  CHECK_REFUSED(ValueError, "are nan and 1", histogram(a, 3, NAN, 1));
  CHECK_REFUSED(ValueError, "cannot tell 100 bins", histogram(a, 100, 1e16, 1e16 + 4));
  CHECK_REFUSED(ValueError, "0.1 at position 2 follows 3", histogram(a, Vector<float>{0, 3, 0.1F, 0}));
  CHECK_REFUSED(ValueError, "nan at position 1", histogram(a, Vector<double>{0, NAN, 1}));
  CHECK_REFUSED(ValueError, "-4 at position 1 follows 7", histogram(a, Vector<int>{7, -4}));
  CHECK_REFUSED(ShapeError, "no edges", histogram(a, Vector<float>{}));
  CHECK_REFUSED(ShapeError, "histogram", histogram(a, 2, 0, 1, weighted_by(Vector<float>{1, 2, 3})));
  CHECK_REFUSED(ShapeError, "bincount", bincount(Vector<int>{0}, -1));
  CHECK_REFUSED(IndexError, "bincount", bincount(Vector<int>{0}, 0));
  CHECK_REFUSED(IndexError, "bincount", bincount(Vector<int>{0, 3}, 3).to_vector());
  CHECK_REFUSED(IndexError, "bincount", bincount(Vector<std::int8_t>{-1}, 300).to_vector());
  CHECK_REFUSED(IndexError, "bincount", bincount(Vector<std::int64_t>{std::int64_t{1} << 32}, 3).to_vector());
  for (const std::int64_t bins : {30, 3000})
    CHECK_REFUSED(IndexError, "bincount", bincount(fm::arange(30) - 1, bins, weighted_by(a(0))).to_vector());
}
