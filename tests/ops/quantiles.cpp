// Medians and quantiles, against a sort on the host.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

constexpr float inf = HUGE_VALF;

/// Whole numbers of both signs, from so many values.
template <class T>
Matrix<T> scattered(std::int64_t rows, std::int64_t length, std::int64_t values) {
  return tabulate<T>({rows, length}, [&](std::int64_t k) { return (k * k * 31 + k * 7919) % values - values / 2; });
}

template <class T>
Matrix<double> quantiles_on_host(const Matrix<T>& a, const std::vector<double>& shares) {
  std::vector<T> elements = a.to_vector();
  for (auto row = elements.begin(); row != elements.end(); row += a.cols()) std::sort(row, row + a.cols());
  return tabulate<double>({std::ssize(shares), a.rows()}, [&](std::int64_t k) {
    const double place = shares[static_cast<std::size_t>(k / a.rows())] * static_cast<double>(a.cols() - 1);
    const auto row = elements.begin() + k % a.rows() * a.cols();
    return std::lerp(1.0 * row[std::llround(std::floor(place))], 1.0 * row[std::llround(std::ceil(place))],
                     place - std::floor(place));
  });
}

template <class T>
void check_median(std::int64_t rows, std::int64_t length, std::int64_t values) {
  INFO(rows, " rows of ", length, ", of ", values, " values");
  const Matrix<T> a = scattered<T>(rows, length, values);
  check(cast<double>(median(a, axis(1))), quantiles_on_host(a, {0.5})(0));
}

template <class T>
void check_quantiles(std::int64_t rows, std::int64_t length, const std::vector<double>& shares) {
  INFO(shares.size(), " of ", rows, " rows of ", length);
  const Matrix<T> a = scattered<T>(rows, length, 100'003);
  Expect{}.near(cast<double>(quantile(a, shares, axis(1))), quantiles_on_host(a, shares), 1e-6);
}

}  // namespace

TEST_CASE("medians in a thread, a warp, a block and by radix") {
  for (const std::int64_t length : {1, 2, 25, 32, 33, 100, 1023, 1026}) {
    for (const std::int64_t values : {1, 3, 100'003}) check_median<float>(19, length, values);
  }
  check_median<float>(1, 33, 100'003);  // in less than a warp
  for (const std::int64_t length : {16'384, 16'385}) {
    for (const std::int64_t values : {1, 100'003}) check_median<float>(2, length, values);
  }
}

TEST_CASE_TEMPLATE("medians of other types", T, std::int8_t, std::int64_t, double) {
  for (const std::int64_t length : {10, 301}) check_median<T>(9, length, 251);
  check_median<T>(1, 20'000, 251);
}

TEST_CASE("quantiles, a few by selection and many by sorting") {
  check_quantiles<float>(9, 200, {0.3});
  check_quantiles<float>(9, 200, {0, 0.31, 1});
  check_quantiles<int>(2, 20'000, {0.05, 0.5, 0.95});
  check_quantiles<float>(2, 20'000, {1, 0.1, 0.2, 0.3, 0.4, 0.5, 0});
  check_quantiles<float>(9, 200, {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1});
}

TEST_CASE("the greatest value of a type can be selected") {
  constexpr auto most = std::numeric_limits<std::uint32_t>::max();
  const Matrix<std::uint32_t> a =
      tabulate<std::uint32_t>({3, 101}, [](std::int64_t k) { return k % 101 < k / 101 * 30 ? 5 : most; });
  check(median(a, axis(1)), {most, most, 5});
}

TEST_CASE("infinities and large numbers interpolate without NaN or overflow") {
  constexpr double huge = std::numeric_limits<double>::max();
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  Expect expect;
  expect(quantile(Vector<float>{1, inf, 7}, 0.5), 7);
  expect(quantile(Vector<float>{1, inf, inf, inf}, 0.75), inf);
  expect(quantile(Vector<float>{-inf, 1}, {0.0, 0.9, 1.0}), {-inf, -inf, 1});
  expect(quantile(Vector<float>{-inf, inf}, {0.25, 0.75}), {-inf, inf});
  expect(quantile(Vector<double>{-huge, huge}, 0.5), 0);
  expect(median(Vector<double>{huge, huge}), huge);
  expect(median(Vector<std::int64_t>{most, most}), 0x1p63);
  expect(median(Vector<bool>{true, false}), 0.5);
}

TEST_CASE("NaN spreads to a median, and nanmedian leaves it out") {
  for (const std::int64_t length : {6, 200, 20'000}) {
    Matrix<float> a = broadcast_to(arange<float>(length), {8, length});
    a(1, 0) = NAN;
    a(2, range(0, 2)) = NAN;
    a(3) = NAN;
    const float middle = static_cast<float>(length - 1) / 2;
    Expect expect;
    expect(median(a, axis(1))(range(0, 4)), {middle, NAN, NAN, NAN});
    expect(quantile(a, 0, axis(1))(range(0, 4)), {0, NAN, NAN, NAN});
    expect(nanmedian(a, axis(1))(range(0, 4)), {middle, middle + 0.5F, middle + 1, NAN});
  }
}

TEST_CASE("medians take axes as mean does") {
  const Array<int, 3> a = counting<int>({2, 3, 4});
  static_assert(yields<double, decltype(median(a))> && yields<float, decltype(median(Vector<float16>{}))>);
  Expect expect;
  expect(median(a), 11.5);
  expect(median(a.span(), axes(0, 2), keep_dims), {{{7.5}, {11.5}, {15.5}}});
  expect(quantile(a(0), Vector<float>{0, 0.25}, axis(0)), {{0, 1, 2, 3}, {2, 3, 4, 5}});
  expect(quantile(a, Scalar<double>(1)), 23);
  expect(median(zeros<float>({2, 0}), axis(1)), {NAN, NAN});
  CHECK(quantile(a, std::vector<double>{}, axis(0), keep_dims).shape() == Shape<4>{0, 1, 3, 4});
  CHECK_REFUSED(ValueError, "1.5 is not between 0 and 1", quantile(a, {0.5, 1.5}));
  CHECK_REFUSED(ValueError, "nan is not between", quantile(a, NAN));
}

TEST_CASE("a median filter is one kernel, and so is taking each row's median away") {
  Matrix<float> image = counting<float>({40, 50});
  image(20, 20) = 1e6;
  eval(image);
  Matrix<float> filtered;
  CHECK(launches_of([&] { filtered = eval(median(sliding_window(image, {3, 3}, axes(0, 1)), axes(-2, -1))); }) == 1);
  check(filtered(range(18, 21), 19), {970, 1021, 1071});

  const Matrix<float> rows = counting<float>({100, 24});
  CHECK(launches_of([&] { filtered = eval(rows - median(rows, axis(1), keep_dims)); }) == 1);
  check(filtered, broadcast_to(arange<float>(24) - 11.5F, {100, 24}));
}
