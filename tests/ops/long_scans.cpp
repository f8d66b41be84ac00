// Scans of few, long rows, which many blocks share.

#include <numeric>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

template <class T>
void check_running_sums(std::int64_t rows, std::int64_t length) {
  const Matrix<T> terms = tabulate<T>({rows, length}, [](std::int64_t k) { return k * k % 5; });
  std::vector<T> expected = terms.to_vector();
  for (auto row = expected.begin(); row != expected.end(); row += length) std::partial_sum(row, row + length, row);
  CAPTURE(length);
  CHECK((fm::cast<T>(cumsum(terms, axis(1))).to_vector() == expected));
}

/// Down the columns of two tables.
template <class T>
void check_running_points(std::int64_t length, std::int64_t columns) {
  const Array<T, 3> terms = tabulate<T>({2, length, columns}, [](std::int64_t k) { return k * k % 5 + k % 9973 / 99; });
  std::vector<T> sums = terms.to_vector();
  std::vector<T> highest = sums;
  for (std::int64_t k = 0; k < terms.size(); ++k) {
    if (k / columns % length == 0) continue;
    sums[k] += sums[k - columns];
    highest[k] = std::max(highest[k], highest[k - columns]);
  }
  CAPTURE(columns);
  CHECK((fm::cast<T>(cumsum(terms, axis(1))).to_vector() == sums));
  CHECK((cummax(terms, axis(1)).to_vector() == highest));
}

}  // namespace

TEST_CASE("a running sum goes on from block to block, and from one group of 32 blocks to the next") {
  for (const std::int64_t length : {32'768, 32'769, 49'152, 32 * 8192 + 1}) check_running_sums<float>(1, length);
  check_running_sums<double>(2, 65 * 4096 + 5);
  check_running_sums<std::uint8_t>(3, 40'001);
  check_running_sums<std::complex<double>>(1, 40'001);
}

TEST_CASE("a few columns run together, whether or not their tables are aligned") {
  for (const std::int64_t columns : {2, 3, 4, 7, 9}) check_running_points<float>(20'004, columns);
  check_running_points<float>(33 * 2048 + 1, 3);
  check_running_points<double>(20'001, 4);
  for (const std::int64_t columns : {1, 3}) check_running_points<std::uint8_t>(50'008, columns);
}

TEST_CASE_TEMPLATE("narrow elements keep their order and sign in a long scan", T, std::int8_t, std::uint8_t,
                   std::int16_t, bool) {
  constexpr std::int64_t length = 140'001;
  const Vector<T> terms =
      eval(fm::cast<T>(tabulate<int>({length}, [](std::int64_t k) { return k * k % 7 * k / 7000 * (k % 3 - 1); })));
  std::vector<T> highest = terms.to_vector();
  std::vector<T> lowest(highest.begin() + 1, highest.end());
  for (std::size_t k = 1; k < highest.size(); ++k) highest[k] = std::max<T>(highest[k], highest[k - 1]);
  for (std::size_t k = 1; k < lowest.size(); ++k) lowest[k] = std::min<T>(lowest[k], lowest[k - 1]);
  CHECK((cummax(terms).to_vector() == highest));
  CHECK((cummin(terms(range(1, none))).to_vector() == lowest));
  CHECK((cummax(fm::cast<T>(eval(fm::cast<int>(terms)))).to_vector() == highest));
}

TEST_CASE("the running sums of points never fall, and stay where they are at a zero") {
  const Matrix<float> terms = eval(max(Random{7}.normal<float>({34 * 3072, 3}), 0));
  const Matrix<float> sums = eval(cumsum(terms, axis(0)));
  const Matrix<float> steps = sums(range(1, none)) - sums(range(0, -1));
  CHECK(count_nonzero(where(terms(range(1, none)) > 0, steps < 0, steps != 0)).item() == 0);
}

TEST_CASE("a long table of points is scanned in one pass on a GPU, to its last point") {
  for (const std::int64_t length : {20'479, 20'480, 20'481}) {
    const Matrix<int> points = counting<int>({length, 3});
    Matrix<int> lowest;
    const std::int64_t launches = launches_of([&] { lowest = eval(cummin(abs(points / 3 - 15'000), axis(0))); });
    if (current_device().is_cuda()) CHECK(launches == 2);
    check(lowest, max(15'000 - points / 3, 0));
  }
}

TEST_CASE("and from one group of 1024 blocks to the next" * doctest::test_suite("large")) {
  check_running_sums<std::int64_t>(1, 1025 * 4096 + 3);
}

TEST_CASE("a long scan reads its terms once on a GPU, with the formulas around it") {
  const Vector<float> terms = counting<float>({100'000});
  Vector<float> highest;
  const std::int64_t launches = launches_of([&] { highest = eval(cummax(-abs(terms - 70'000)) + 70'000); });
  if (current_device().is_cuda()) CHECK(launches == 2);  // the first clears a few words
  check(highest, min(terms, 70'000));
}

TEST_CASE("long scans that run together keep apart, in every turn of a loop") {
  const Vector<int> places = counting<int>({50'000});
  for (int turn = 1; turn < 5; ++turn) {
    Expect expect;
    expect(cummax(places * turn), places * turn);
    expect(cummin(turn - places), turn - places);
    expect(cummin(cummax(places % 40'000) - places), min(39'999 - places, 0));
  }
}

TEST_CASE("a running sum beyond 2^31 elements" * doctest::test_suite("large")) {
  if (!current_device().is_cuda()) return;  // one core would take too long
  const auto positions = fm::arange<std::int64_t>((std::int64_t{1} << 31) + 70);
  check(count_nonzero(cumsum(positions > 0) != positions), 0);
}
