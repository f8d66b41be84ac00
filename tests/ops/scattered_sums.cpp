// A scatter that folds gives one result, however its values are dealt out and in whichever order they arrive.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "support/counts.hpp"
#include "support/expect.hpp"

using fm::all, fm::axis, fm::Matrix, fm::new_axis, fm::range, fm::Vector;

namespace {

/// Keys below `places`, of which every third is 1, and half count from the end.
Vector<int> skewed_keys(std::int64_t count, std::int64_t places) {
  return tabulate<int>({count}, [&](std::int64_t k) { return (k % 3 == 0 ? 1 : k * 7919 % places) - k % 2 * places; });
}

/// Of both signs and many sizes, and each column far smaller than the last.
template <class T>
Matrix<T> wild_values(std::int64_t count, std::int64_t width) {
  return tabulate<T>({count, width}, [&](std::int64_t k) {
    return std::ldexp(std::sin(static_cast<double>(k)), static_cast<int>(k * 31 % 47 - k % width % 20 * 4));
  });
}

template <class T>
Matrix<T> added(std::int64_t places, const Vector<int>& keys, const Matrix<T>& values) {
  Matrix<T> totals = fm::zeros<T>({places, values.cols()});
  scatter_add(totals, keys, values, axis(0));
  return totals;
}

struct Case {
  std::int64_t count, places, width;
};

}  // namespace

TEST_CASE_TEMPLATE("scatter_add is accurate in each element, and repeats", T, float, double) {
  // In order; few places; many; more than values; narrow rows; listed rows; crowded rows; rows of a large table;
  // long rows.
  for (const Case& c : {Case{16, 3, 1}, Case{9000, 50, 1}, Case{40'000, 9000, 1}, Case{300, 9000, 1}, Case{5000, 40, 3},
                        Case{400, 150, 20}, Case{400, 10, 20}, Case{90, 1000, 20}, Case{200, 140, 1100}}) {
    INFO(c.count, " into ", c.places, " rows of ", c.width);
    const Vector<int> keys = skewed_keys(c.count, c.places);
    const Matrix<T> values = wild_values<T>(c.count, c.width);
    const std::vector<T> totals = added(c.places, keys, values).to_vector();

    std::vector<long double> exact(totals.size());
    std::vector<long double> magnitudes(totals.size());
    const std::vector<int> rows = keys.to_vector();
    std::int64_t at = 0;
    for (const T value : to_host(values)) {
      const std::int64_t place = (rows[at / c.width] + c.places) % c.places * c.width + at % c.width;
      exact[place] += value;
      magnitudes[place] += std::abs(value);
      ++at;
    }
    int inaccurate = 0;
    for (std::size_t k = 0; k < totals.size(); ++k)
      inaccurate += std::abs(totals[k] - exact[k]) <= 2 * std::numeric_limits<T>::epsilon() * magnitudes[k] ? 0 : 1;
    CHECK(inaccurate == 0);

    // The stand-in runs its threads backwards in every other launch.
    for (int run = 0; run < 2; ++run) {
      CHECK(added(c.places, keys, values).to_vector() == totals);
      eval(keys + run);
    }
  }
}

TEST_CASE_TEMPLATE("scatter_add keeps very many terms far below the largest", T, float, double) {
  constexpr std::int64_t count = 1 << 20;
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  Vector<T> totals = fm::zeros<T>(2);
  scatter_add(totals, fm::zeros<int>(count + 1), where(fm::arange(count + 1) == count, T(1), epsilon / count));
  check(totals, {1 + epsilon, 0});
}

TEST_CASE_TEMPLATE("scatter_add takes every kind of number, in rows too", T, float, double) {
  using Limits = std::numeric_limits<T>;
  constexpr T infinity = Limits::infinity();
  constexpr T nan = Limits::quiet_NaN();
  constexpr T tiny = Limits::denorm_min();
  const Matrix<T> pairs{{infinity, 1},    {-infinity, 1},   {-infinity, infinity},
                        {nan, -infinity}, {tiny, 2 * tiny}, {-0.F, -0.F},
                        {-0.F, 0},        {3, -3},          {Limits::max(), 0}};
  const Vector<T> sums{infinity, -infinity, nan, nan, 3 * tiny, -0.F, 0, 0, Limits::max(), -0.F};
  for (const std::int64_t length : {2, 9}) {  // on both sides of the longest list
    for (const std::int64_t width : {1, 16}) {
      const Vector<T> values = reshape(pad(pairs, {{0, 0}, {0, length - 2}}, -0.F), -1);
      Matrix<T> totals = fm::full({30, width}, T(-0.0));
      scatter_add(totals, fm::arange(values.size()) / length, values(all, new_axis), axis(0));
      check(totals(range(0, 10), -1), sums);
    }
  }
}

TEST_CASE_TEMPLATE("scatter_add adds to what is there, along any axis", T, fm::float16, fm::bfloat16,
                   std::complex<float>, std::int8_t, std::uint64_t) {
  const auto values = tabulate<int>({2, 24, 4, 5}, [](std::int64_t k) { return k % 7; });
  const Vector<int> keys = skewed_keys(24, 6);
  fm::Array<T, 4> totals = fm::ones<T>({2, 6, 4, 5});
  scatter_add(totals, keys, fm::cast<T>(values), axis(1));
  const auto is_key = (keys + 6) % 6 == fm::arange(6)(all, new_axis);
  check(totals, fm::cast<T>(1 + sum(values(all, new_axis) * is_key(all, all, new_axis, new_axis), axis(2))));
}

TEST_CASE_TEMPLATE("many integers fold into few places and into many", T, std::int8_t, int, std::int64_t) {
  constexpr std::int64_t count = 40'001;
  const Vector<T> values = tabulate<T>({count}, [](std::int64_t k) { return (k % 1000 - 500) * 0x123456789; });
  for (const std::int64_t places : {2, 700, 9000}) {
    const Vector<int> keys = skewed_keys(count, places);
    Matrix<T> expected = fm::ones<T>({3, places});
    std::vector<T> folded = expected.to_vector();
    const std::vector<T> terms = values.to_vector();
    std::size_t at = 0;
    for (const int key : to_host(keys)) {
      const T term = terms[at++];
      const std::int64_t place = (key + places) % places;
      folded[place] = static_cast<T>(std::int64_t{folded[place]} + term);  // narrow totals wrap
      folded[places + place] = std::min(folded[places + place], term);
      folded[2 * places + place] = std::max(folded[2 * places + place], term);
    }
    Vector<T> sums = expected(0);
    Vector<T> least = sums;
    Vector<T> greatest = sums;
    scatter_add(sums, keys, values);
    scatter_min(least, keys, values);
    scatter_max(greatest, keys, values);
    check(stack(sums, least, greatest), fm::from_host(folded, {3, places}));
  }
}

TEST_CASE("a NaN among many values wins scatter_max, and -0 loses to 0") {
  const Vector<int> positions = fm::arange(6000);
  Vector<float> greatest = fm::full(4, -1.F);
  scatter_max(greatest, positions % 3, where(positions == 3000, NAN, where(positions == 4000, 0.F, -0.F)));
  check(greatest, {NAN, 0, -0.F, -1});
}

TEST_CASE("the last index wins a put to most places of an array, and to few") {
  for (const std::int64_t places : {7000, 70'000}) {
    Vector<int> last = fm::full(places, -1);
    put(last, fm::arange(9000) % 5000, fm::arange(9000));
    check(last, tabulate<int>({places}, [](std::int64_t k) { return k < 4000 ? k + 5000 : (k < 5000 ? k : -1); }));
  }
}

TEST_CASE("a bad index among rows is reported, and only its row is left out") {
  Matrix<float> totals = fm::zeros<float>({20, 16});
  scatter_add(totals, where(fm::arange(40) == 7, 20, fm::maximum(fm::arange(40) - 20, 0)), 1, axis(0));
  CHECK_REFUSED(IndexError, "scatter_add", totals.to_vector());
  check(totals(range(0, 3), 5), {20, 1, 1});
}

TEST_CASE("rows take no wide copy of their table on a GPU, and FastMath saves a pass over many places") {
  if (!fm::current_device().is_cuda()) return;
  const Vector<int> keys = skewed_keys(2000, 2000);
  const Matrix<float> rows = eval(fm::ones<float>({2000, 64}));
  CHECK(peak_bytes_of([&] { CHECK(sum(added(2000, keys, rows)).item() == 128'000); }) < 7 * rows.size());

  const Vector<int> many = skewed_keys(9000, 9000);
  const Matrix<float> column = eval(fm::ones<float>({9000, 1}));
  CHECK(launches_of([&] { eval(added(9000, many, column)); }) == 4);
  const fm::FastMath fast;
  CHECK(launches_of([&] { eval(added(9000, many, column)); }) == 3);
  check(added(9000, many, column)(range(0, 2), 0), {0, 3001});
}
