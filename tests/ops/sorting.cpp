// sort, argsort and top_k, against std::stable_sort at lengths on both sides of every change of algorithm.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

constexpr float inf = HUGE_VALF;

std::uint64_t scrambled(std::int64_t k) {
  const std::uint64_t bits = (static_cast<std::uint64_t>(k) + 1) * 0x9E3779B97F4A7C15;
  return (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
}

/// A third are from a few values, which tie, and have the extremes of the type among them.
template <class T>
T element(std::int64_t k) {
  using Limits = std::numeric_limits<T>;
  const std::uint64_t bits = scrambled(k);
  if constexpr (std::is_floating_point_v<T>) {
    const std::array<T, 7> few{0, 1, Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min(), Limits::max(), 0};
    const T size = k % 3 == 0 ? few.at((bits >> 32) % few.size()) : static_cast<T>(bits >> 11) * static_cast<T>(1e-15);
    return bits >> 10 & 1 ? size : -size;
  } else {
    const std::array<T, 3> few{Limits::min(), Limits::max(), 0};
    return k % 3 == 0 ? few.at((bits >> 32) % few.size()) : static_cast<T>(std::is_same_v<T, bool> ? bits >> 63 : bits);
  }
}

template <class T>
struct Reference {
  Reference(std::int64_t rows, std::int64_t length, bool downwards, T (*rule)(std::int64_t) = element<T>) {
    std::vector<std::int64_t> order(static_cast<std::size_t>(rows * length));
    std::iota(order.begin(), order.end(), 0);
    const auto is_less = [](T a, T b) { return a < b || (std::isnan(1.0 * b) && !std::isnan(1.0 * a)); };
    for (auto row = order.begin(); row != order.end(); row += length) {
      std::stable_sort(row, row + length, [&](std::int64_t i, std::int64_t j) {
        return downwards ? is_less(rule(j), rule(i)) : is_less(rule(i), rule(j));
      });
    }
    const auto at = [&](std::int64_t k) { return order[static_cast<std::size_t>(k)]; };
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    source = eval(cast<T>(tabulate<Stored>({rows, length}, rule)));
    values = cast<T>(tabulate<Stored>({rows, length}, [&](std::int64_t k) { return rule(at(k)); }));
    places = tabulate<std::int64_t>({rows, length}, [&](std::int64_t k) { return at(k) % length; });
  }

  Matrix<T> source, values;
  Matrix<std::int64_t> places;
};

template <class T>
void check_sorts(std::int64_t rows, std::int64_t length, bool downwards = false, T (*rule)(std::int64_t) = element<T>) {
  INFO(rows, " rows of ", length, ", of ", sizeof(T), " bytes");
  const Reference<T> expected(rows, length, downwards, rule);
  const Matrix<T>& a = expected.source;
  check(downwards ? sort(a, descending) : sort(a), expected.values);
  check(downwards ? argsort(a, descending) : argsort(a), expected.places);
}

template <class T>
void check_top_k(std::int64_t rows, std::int64_t length, std::int64_t k, bool largest,
                 T (*rule)(std::int64_t) = element<T>) {
  INFO(k, " of ", rows, " rows of ", length);
  const Reference<T> expected(rows, length, largest, rule);
  const auto [values, indices] = largest ? top_k(expected.source, k) : top_k(expected.source, k, smallest);
  Expect expect;
  expect(values, expected.values(all, range(0, k)));
  expect(indices, expected.places(all, range(0, k)));
}

}  // namespace

TEST_CASE("NaN is above infinity, zeros tie, and ties keep their order") {
  const Vector<float> a{2, -NAN, -inf, 0.F, -0.F, NAN, inf};
  Expect expect;
  expect(argsort(a), {2, 3, 4, 0, 6, 1, 5});
  expect(sort(a), {-inf, 0.F, -0.F, 2, inf, NAN, NAN});
  expect(argsort(a, descending), {1, 5, 6, 0, 3, 4, 2});
  expect(signbit(sort(a, descending)), {true, false, false, false, false, true, true});
  expect(argsort(arange<int>(40) % 2), concatenate(arange<std::int64_t>(0, 40, 2), arange<std::int64_t>(1, 40, 2)));
  const auto [values, indices] = top_k(Vector<float>{4, NAN, 9, -2}, 2);
  expect(values, {NAN, 9});
  expect(indices, {1, 2});
}

TEST_CASE("floats sort in a thread, a warp, a block and by radix") {
  for (const std::int64_t length : {2, 25, 32, 33, 100, 1024, 1025, 2049})
    check_sorts<float>(19, length, length % 2 == 0);
  for (const std::int64_t length : {65, 4096, 4097, 8192, 8193}) check_sorts<float>(2, length, length == 4097);
  check_sorts<float>(1, 40'000, true);
}

TEST_CASE("doubles sort at each length") {
  for (const std::int64_t length : {9, 257}) check_sorts<double>(9, length, length == 9);
  for (const std::int64_t length : {2048, 2049, 4097}) check_sorts<double>(2, length);
}

TEST_CASE_TEMPLATE("integers and bools sort", T, bool, std::int8_t, std::uint16_t, int, std::uint32_t, std::int64_t,
                   std::uint64_t) {
  check_sorts<T>(9, 40, sizeof(T) == 4);
  check_sorts<T>(1, 8200, std::is_signed_v<T>);
}

TEST_CASE("a radix sort passes over the digits that all keys share") {
  check_sorts<int>(2, 9000, false, [](std::int64_t) { return 7; });
  check_sorts<int>(2, 9000, false,
                   [](std::int64_t k) { return static_cast<int>(k < 9000 ? k % 200 << 8 : 20'000 - k); });
  check_sorts<int>(2, 9000, false, [](std::int64_t k) { return static_cast<int>(k % 3 << 24 | k % 70'000 * 9); });
}

TEST_CASE("the CPU's quicksort finishes every short length, and splits every remainder") {
  if (current_device().is_cuda()) return;
  for (std::int64_t length = 2; length <= 340; ++length) {
    check_sorts<float>(3, length);
    check_sorts<double>(3, length);
  }
}

TEST_CASE("lines that are in order, in reverse, nearly constant or lopsided sort too") {
  constexpr std::int64_t length = 9000;
  check_sorts<float>(2, length, false, [](std::int64_t k) { return static_cast<float>(length - k) * 0; });
  for (const bool downwards : {false, true}) {
    check_sorts<int>(2, length, downwards, [](std::int64_t k) { return static_cast<int>(k % (2 * length - 1) / 3); });
    check_sorts<int>(2, length, downwards,
                     [](std::int64_t k) { return k % 97 == 0 ? element<int>(k) : std::numeric_limits<int>::max(); });
  }
  // Its least elements are at the nine places that the first pivot comes from.
  check_sorts<int>(2, length, false,
                   [](std::int64_t k) { return static_cast<int>(k % 1000 == 500 ? -k : k * 31 % 997); });
}

TEST_CASE("argsort tells apart elements that differ only in their last bits") {
  check_sorts<double>(2, 9000, false, [](std::int64_t k) {
    return static_cast<double>(scrambled(k) >> 58) + static_cast<double>(k * 31 % 17) * 0x1p-46;
  });
}

TEST_CASE("the places of 16-bit integers fill their keys, and outgrow them") {
  for (const std::int64_t length : {65'536, 65'537}) check_sorts<std::int16_t>(1, length);
}

TEST_CASE("sorts take any axis, views, spans, 16-bit floats and empty arrays") {
  const Matrix<float16> m{{3, 1, 2}, {0, 5, -1}};
  static_assert(yields<float16, decltype(sort(m))>);
  Expect expect;
  expect(sort(m, axis(0)), {{0, 1, -1}, {3, 5, 2}});
  expect(argsort(m.span(), descending, axis(-1)), {{0, 2, 1}, {1, 0, 2}});
  expect(top_k(m, 1, axis(0), smallest).values, {{0, 1, -1}});
  expect(argsort(m(all, range(0, 1))), {{0}, {0}});
  for (const std::int64_t length : {12, 70, 8200}) {
    const Reference<float> expected(10, length, false);
    const Matrix<float> columns = eval(transpose(expected.source));
    expect(sort(columns, axis(0)), transpose(expected.values));
  }
  CHECK(sort(zeros<float>({3, 0})).shape() == Shape<2>{3, 0});
  CHECK(argsort(zeros<float>({0, 3})).to_vector().empty());
  CHECK(top_k(m, 0).indices.shape() == Shape<2>{2, 0});
}

TEST_CASE("what feeds a sort of short rows, and what follows it, fuses") {
  const Matrix<float> a = tabulate<float>({500, 20}, [](std::int64_t k) { return k * 7 % 20; });
  const Vector<float> weights = counting<float>({20});
  Vector<float> totals;
  CHECK(launches_of([&] { totals = eval(sum(sort(-a, descending) * weights, axis(1))); }) == 1);
  check(totals, full(500, -2470.F));
}

TEST_CASE("top_k is the start of the stable sort, whatever order a row is in") {
  check_top_k<float>(3, 30, 30, true);
  check_top_k<float>(3, 5003, 50, true);
  check_top_k<float>(3, 5003, 50, false);
  check_top_k<std::int8_t>(600, 99, 3, false);
  check_top_k<float>(3, 5003, 50, true,
                     [](std::int64_t k) { return k < 5003 ? -inf : static_cast<float>(k % 10'006); });
  check_top_k<float>(3, 5003, 50, false, [](std::int64_t k) { return k % 1000 == 999 ? inf : NAN; });
}

TEST_CASE("a bad axis or k is refused where it is written") {
  const Matrix<float> a = zeros<float>({2, 3});
  CHECK_REFUSED(ShapeError, "axis 2", sort(a, axis(2)));
  CHECK_REFUSED(ValueError, "cannot take 4 along axis 1 of the shape {2, 3}", top_k(a, 4));
  CHECK_REFUSED(ValueError, "cannot take -1", top_k(a, -1, axis(0)));
}

TEST_CASE("many columns are sorted, on both sides of the length at which a GPU sorts them into rows") {
  for (const std::int64_t length : {128, 129}) {
    const Reference<float> expected(2050, length, false, element<float>);
    const Matrix<float> columns = eval(transpose(expected.source));
    check(sort(columns, axis(0)), transpose(expected.values));
    check(argsort(columns, axis(0)), transpose(expected.places));
  }
}

TEST_CASE("top_k stores little but its results, whichever is read first") {
  const Matrix<float> scores = counting<float>({1000, 32});
  const auto top = top_k(scores, 2);
  CHECK(peak_bytes_of([&] { eval(top.values); }) < 3 * scores.size());
  check(top.indices, broadcast_to(Vector<std::int64_t>{31, 30}, {1000, 2}));
}

TEST_CASE("a sort of a few million" * doctest::test_suite("large")) {
  check_sorts<float>(1, 3'000'001);
  check_sorts<std::int64_t>(3, 500'001, true);
  check_sorts<float>(300, 10'001);
  check_top_k<float>(1, 3'000'001, 100, false);
}

TEST_CASE("a line of more than 2^31 elements is sorted and selected from" * doctest::test_suite("large")) {
  if (!current_device().is_cuda()) return;  // one core would take too long
  constexpr std::int64_t each = (std::int64_t{1} << 31) / 101 + 1;
  const auto positions = fm::arange<std::int64_t>(101 * each);
  Vector<std::uint8_t> a = eval(fm::cast<std::uint8_t>(positions % 101));
  check(count_nonzero(sort(a) != positions / each), 0);
  check(median(a), 50);
  a(-2) = 200;
  check(top_k(a, 2).indices, {a.size() - 2, 100});
}
