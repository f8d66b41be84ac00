// `nonzero` and `compress`.

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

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
  const Vector<int> many = counting<int>({70'001});
  check(compress(many % 3 == 1, fm::cast<double>(many.span())), fm::arange<double>(23'334) * 3 + 1);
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

TEST_CASE("compress stores little but its result") {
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
