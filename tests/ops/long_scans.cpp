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

}  // namespace

TEST_CASE("a running sum goes on from block to block, and from one group of 32 blocks to the next") {
  for (const std::int64_t length : {32'768, 32'769, 49'152, 32 * 8192 + 1}) check_running_sums<float>(1, length);
  check_running_sums<double>(2, 65 * 4096 + 5);
  check_running_sums<std::uint8_t>(3, 40'001);
  check_running_sums<std::complex<double>>(1, 40'001);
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
