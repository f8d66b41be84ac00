// `a(...)`, read and written.

#include <limits>

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("subscripts select as in NumPy") {
  const Matrix<int> m = counting<int>({3, 4});
  Expect expect;
  expect(m(1, 2), 6);
  expect(m(-1, std::size_t{0}), 8);
  expect(m(1), {4, 5, 6, 7});
  expect(m(all, -1), {3, 7, 11});
  expect(m(range(1, -1), all), {{4, 5, 6, 7}});
  expect(m(range(none, none, 2), range(2, none)), {{2, 3}, {10, 11}});
  expect(m(new_axis, 0, range(0, 2), new_axis), {{{0}, {1}}});
  expect((m * 10)(range(none, none, -1))(0), {80, 90, 100, 110});
}

TEST_CASE("ranges clamp, and step either way") {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  constexpr auto least = std::numeric_limits<std::int64_t>::min();
  const Vector<int> v{0, 1, 2, 3, 4};
  Expect expect;
  expect(v(range(-100, 100)), v);
  expect(v(range(0, ~std::size_t{0})), v);
  expect(v(range(100, -100, -1)), {4, 3, 2, 1, 0});
  expect(v(range(none, 0, -3)), {4, 1});
  expect(v(range(-4, none, 3)), {1, 4});
  expect(v(range(1, most, most)), {1});
  expect(v(range(most, least, least)), {4});
  expect(v(range(3, 3)), {});
  expect(v(range(1, 3, -1)), {});
  expect(v(range(9, none)), {});
  expect(Vector<int>{}(range(none, none, -1)), {});
}

TEST_CASE("a bad subscript is refused where it is written") {
  Matrix<int> m = counting<int>({3, 4});
  CHECK_REFUSED(IndexError, "index 3 is out of range for axis 0 of the shape {3, 4}", m(3));
  CHECK_REFUSED(IndexError, "index -5 is out of range for axis 1", (m + 1)(new_axis, 0, -5));
  CHECK_REFUSED(IndexError, "out of range", m(~std::size_t{0}) = 1);
  CHECK_REFUSED(ValueError, "step cannot be 0", m(range(0, 3, 0)));
  check(m, counting<int>({3, 4}));
}

TEST_CASE("a slice takes a value that broadcasts") {
  Matrix<int> m = counting<int>({3, 3});
  m(0) = 9;
  m(range(1, none), range(none, none, 2)) = Vector<int>{-1, -2};
  m(-1, 1) = m(0, 0) + 1;
  m(range(2, 2)) = 100;
  check(m, {{9, 9, 9}, {-1, 4, -2}, {-1, 10, -2}});

  const auto kept = m(1);
  m(1) = m(0);
  m(new_axis, 0) = kept;
  m(all, 0) *= 2;
  check(m, {{-2, 4, -2}, {18, 9, 9}, {-2, 10, -2}});
}

TEST_CASE("compound assignment keeps the shape and the type") {
  Vector<std::int8_t> v{100, 7};
  v += Vector<int>{100};
  check(v, {-56, 107});
  v -= 1;   // -57, 106
  v /= 2;   // -28, 53
  v %= 10;  // -8, 3
  v *= 3;   // -24, 9
  v <<= 2;  // -96, 36
  v >>= 1;  // -48, 18
  v |= 1;   // -47, 19
  v &= 63;  // 17, 19
  v ^= 3;
  check(v, {18, 16});
}

TEST_CASE("a write that does not fit changes nothing") {
  Matrix<std::uint8_t> m{{1, 2}};
  CHECK_REFUSED(ShapeError, "=: the shape {3} does not broadcast to {2}", m(0) = Vector<std::uint8_t>{1, 2, 3});
  CHECK_REFUSED(ShapeError, "+=: the shape {2, 2} does not broadcast to {1, 2}", m += Matrix<std::uint8_t>{{1}, {2}});
  CHECK_REFUSED(ValueError, "-1 is out of range for uint8", m(0, 0) = -1);
  check(m, {{1, 2}});

  const auto shrink_then_write = [&](auto&& stale) {
    m = Matrix<std::uint8_t>{{5}};
    std::forward<decltype(stale)>(stale) = 0;
  };
  CHECK_REFUSED(ShapeError, "no longer has the shape {1, 2}", shrink_then_write(m(0)));
  check(m, {{5}});
}

TEST_CASE("each write sees the ones before it") {
  Vector<int> v = eval(zeros<int>(40));
  for (int i = 1; i < 40; ++i) v(i) = v(i - 1) + 1;
  check(v, counting<int>({40}));
}

TEST_CASE("a write to one row needs no memory for the others") {
  Matrix<float> m = counting<float>({256, 256});
  std::vector<float> outside(256, 7);
  const Vector<float> stored = from_host(outside);
  reset_peak_bytes();
  const std::int64_t before = stats().bytes_in_use;
  m(3) = m(2) + 1;
  m(4) += 1;
  m(5) = stored.span();
  synchronize(m);
  CHECK(stats().peak_bytes - before < m.size());
  check(m(range(2, 7), 0), {512, 513, 1025, 7, 1536});
}
