// `nonzero` and `compress`.

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

/// From so many elements on, a GPU moves them in one pass.
constexpr std::int64_t many = 1 << 20;

/// Keeps about `percent` of so many rows, by a mask that is stored.
template <class T>
void check_kept_rows(std::int64_t rows, std::int64_t width, int percent) {
  const auto keeps = [=](std::int64_t row) { return row * row % 1009 % 100 < percent; };
  const Matrix<T> table = eval(fm::cast<T>(counting<int>({rows, width}) % 113));
  const std::vector<T> elements = table.to_vector();
  std::vector<T> expected;
  for (std::int64_t k = 0; k < table.size(); ++k) {
    if (keeps(k / width)) expected.push_back(elements[k]);
  }
  const Matrix<T> kept = compress(eval(tabulate<int>({rows}, keeps) > 0), table, axis(0));
  CAPTURE(rows);
  CAPTURE(width);
  CHECK(kept.cols() == width);
  CHECK((kept.to_vector() == expected));
}

}  // namespace

TEST_CASE("nonzero and compress") {
  const Vector<float> v{0, 3, NAN, 0, -1, 0};
  const Matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  check(nonzero(v), {1, 2, 4});
  check(nonzero(v > 9), {});
  check(nonzero(Vector<bool>{}), {});
  check(nonzero(counting<int>({5000}) % 7 == 1),
        tabulate<std::int64_t>({715}, [](std::int64_t k) { return 7 * k + 1; }));
  check(compress(v, m), {2, 3, 5});
  check(compress(Vector<bool>{true, false, true}, m, axis(1)), {{1, 3}, {4, 6}});
  const Vector<int> more = counting<int>({70'001});
  check(compress(more % 3 == 1, fm::cast<double>(more.span())), fm::arange<double>(23'334) * 3 + 1);
  CHECK_REFUSED(ShapeError, "a mask of the shape {6} does not fit axis 0 of the shape {2, 3}", compress(v, m, axis(0)));
}

TEST_CASE("a mask may end anywhere in a word of 32, and keep any share") {
  for (const std::int64_t length : {1, 31, 32, 33, 64, 4097, 1'100'003}) {
    const Vector<std::uint8_t> dice = tabulate<std::uint8_t>({length}, [](std::int64_t k) { return k * k % 101; });
    for (const int below : {0, 1, 50, 101}) {
      std::vector<std::int64_t> places;
      std::vector<std::uint8_t> kept;
      for (std::int64_t k = 0; k < length; ++k) {
        if (k * k % 101 >= below) continue;
        places.push_back(k);
        kept.push_back(static_cast<std::uint8_t>(k * k % 101));
      }
      CAPTURE(length);
      CAPTURE(below);
      CHECK((nonzero(dice < below).to_vector() == places));
      CHECK((compress(dice < below, dice).to_vector() == kept));
    }
  }
}

TEST_CASE("many short rows are kept whole, whatever their type") {
  check_kept_rows<float>(many - 1, 1, 50);
  check_kept_rows<float>(many, 1, 50);
  for (const std::int64_t width : {2, 3, 7, 8}) check_kept_rows<float>(many / width + 1, width, 70);
  check_kept_rows<float>(many / 3 + 1, 3, 5);
  check_kept_rows<float>(many / 3 + 1, 3, 0);
  check_kept_rows<bool>(many + 1, 1, 90);
  check_kept_rows<std::uint8_t>(many / 3 + 1, 3, 100);
  check_kept_rows<double>(many + 2, 1, 40);
  check_kept_rows<std::complex<double>>(many / 5 + 1, 5, 60);
}

TEST_CASE("on a GPU a long mask fuses with the pass that applies it, and with its values") {
  Vector<int> v = counting<int>({many + 3});
  Vector<float> kept;
  const std::int64_t launches = launches_of([&] { kept = eval(compress(v.span() % 2 == 1, fm::cast<float>(v) + 1)); });
  if (current_device().is_cuda()) CHECK(launches == 2);
  CHECK(launches_of([&] { eval(nonzero(v % 2 == 1)); }) <= (current_device().is_cuda() ? 2 : 6));
  kept += 1;
  check(kept, 2 * fm::arange<float>(many / 2 + 1) + 3);
  check(compress(cumsum(v % 2) > 10, cummax(v)), fm::arange<int>(many - 18) + 21);
}

TEST_CASE("a long mask may come from a sum, a draw or a constant, and select 16-bit floats or a constant") {
  const Matrix<int> points = counting<int>({many / 2, 3});
  check(compress(sum(points, axis(1)) > 9, points, axis(0)), points(range(1, none)));
  const Vector<int> v = counting<int>({many + 1});
  const Vector<float> draws = Random{1}.uniform<float>(many + 1);
  const Vector<int> drawn = compress(Random{1}.uniform<float>(many + 1) < 0.5, v);
  check(drawn, nonzero(eval(draws) < 0.5));
  check(compress(fm::full({many + 1}, true), v), v);
  check(compress(v > 0, fm::full({many + 1}, 7)), fm::full({many}, 7));
  check(compress(v % 2 == 1, fm::cast<bfloat16>(v % 2 + 1)), fm::full({many / 2}, 2));
  const Fusion unfused{false};
  check(compress(v > 0, v - 1), counting<int>({many}));
}

TEST_CASE("values that the program holds are stored by the kernel that compresses them") {
  const Matrix<double> table = counting<double>({many / 7 + 1, 7});
  const Matrix<double> lowered = table - max(table);
  const Matrix<double> kept = compress(table(all, 0) > 0, lowered, axis(0));
  check(lowered, table - (table.size() - 1));
  check(kept, lowered(range(1, none)));
}

TEST_CASE("a long mask that keeps little holds little") {
  const Vector<float> v = counting<float>({many});
  const std::int64_t before = stats().bytes_in_use;
  const Vector<float> kept = eval(compress(v < 3, v));
  CHECK(stats().bytes_in_use - before < 1000);
  check(kept, {0, 1, 2});
}

TEST_CASE("a bad index behind the values of a long mask is reported") {
  const Vector<int> v = counting<int>({many});
  CHECK_THROWS_AS(static_cast<void>(compress(v > 5, take(v, v + 1, axis(0))).to_vector()), IndexError);
}

TEST_CASE("compress of a short vector stores little but its result") {
  const Vector<float> v = counting<float>({200'000});
  CHECK(peak_bytes_of([&] { check(compress(v * v < 5, v + 1), {1, 2, 3}); }) < v.size() / 2);
}

TEST_CASE("a mask beyond 2^31 elements" * doctest::test_suite("large")) {
  if (!current_device().is_cuda()) return;  // one core would take too long
  constexpr std::int64_t half = std::int64_t{1} << 31;
  const auto positions = fm::arange<std::int64_t>(half + 70);
  check(nonzero(positions % half == 33), {33, half + 33});
  const Vector<std::uint8_t> kept = compress(positions != 5, fm::cast<std::uint8_t>(positions % 200));
  CHECK(kept.size() == half + 69);
  check(kept(Vector<std::int64_t>{4, 5, -1}), {4, 6, (half + 69) % 200});
}
