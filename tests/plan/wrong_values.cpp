// The ways in which lazy, fusing libraries are known to give wrong values. Each must hold fused and unfused.

#include <bit>
#include <cmath>

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("overlapping writes read the old values") {
  const Fusion fusion{on_then_off()};
  Vector<float> v{1, 2, 3, 4};
  v(range(1, 4)) = v(range(0, 3));
  check(v, {1, 1, 2, 3});

  Matrix<float> m{{1, 2}, {3, 4}};
  m += transpose(m);
  check(m, {{2, 5}, {5, 8}});
  m(0) = 0;
  m = transpose(m);
  check(m, {{0, 5}, {0, 8}});
}

TEST_CASE("a shift of millions of elements reads the old values" * doctest::test_suite("large")) {
  const Fusion fusion{on_then_off()};
  constexpr int count = 1 << 22;
  Vector<int> v = eval(arange<int>(count));
  v(range(1, count)) = v(range(0, count - 1));
  eval(v);
  check(all_of(v == max(arange<int>(count) - 1, 0)), true);
}

TEST_CASE("a formula owns its operands") {
  const Fusion fusion{on_then_off()};
  const auto make = [] {
    const Vector<float> t{1, 2};
    const float k = 2;
    return k * t + t;
  };
  check(make(), {3, 6});
}

TEST_CASE("one node seen through two views is read at two indices") {
  const Fusion fusion{on_then_off()};
  const Vector<float> v{1, 2, 3, 4};
  const auto s = v * v;
  check(s(all, new_axis) + s(new_axis, all), {{2, 5, 10, 17}, {5, 8, 13, 20}, {10, 13, 18, 25}, {17, 20, 25, 32}});
}

TEST_CASE("negative steps go backwards") {
  const Fusion fusion{on_then_off()};
  Vector<float> v{1, 2, 3, 4};
  check(2 * v(range(3, 0, -1)), {8, 6, 4});
  v(range(3, 0, -1)) = 10 * v(range(0, 3));
  check(v, {1, 30, 20, 10});
}

TEST_CASE("padding replaces the result of an operation, not its operand") {
  const Fusion fusion{on_then_off()};
  const Vector<float> v{1, 2, 3, 4};
  Expect expect;
  expect(pad(v + 1, 1), {0, 2, 3, 4, 5, 0});
  expect(pad(12 / v, 1), {0, 12, 6, 4, 3, 0});
}

TEST_CASE("a draw is not drawn again") {
  const Fusion fusion{on_then_off()};
  Random rng{1};
  const auto r = rng.normal<float>({1000});
  check(r - r, from_host(std::vector<float>(1000)));
  const std::vector<float> first_read = r.to_vector();
  CHECK(first_read == r.to_vector());

  const HostArray<float, 2> rows = to_host(zeros<float>({3, 4}) + rng.uniform<float>({4}));
  CHECK(rows(0, 0) != rows(0, 1));
  CHECK(std::equal(rows.begin(), rows.begin() + 8, rows.begin() + 4));
}

TEST_CASE("kernels do not follow the conversions of C++") {
  const Fusion fusion{on_then_off()};
  const Vector<float> v{1, 2, 3, 9};
  const Vector<std::uint8_t> u{200, 100};
  const double h = 0.1;
  static_assert(yields<float, decltype(v * h)> && yields<double, decltype(v * Scalar<double>{h})>);
  Expect expect;
  expect(v * h, {0.1F, 2 * 0.1F, 3 * 0.1F, 9 * 0.1F});
  expect(v * Scalar<double>{h}, {h, 2 * h, 3 * h, 9 * h});
  expect(cast<int>(u + u), {144, 200});
  expect((u + u) / 2, {72, 100});
}

TEST_CASE("rounding to 16 bits happens even if the value never reaches memory") {
  const Fusion fusion{on_then_off()};
  const Vector<float> x{2049, 70000};
  check(cast<float>(cast<float16>(x)), {2048, INFINITY});
  const Vector<float16> h = x;
  check(Vector<float>(h), {2048, INFINITY});
  check(Vector<float>(eval(h)), {2048, INFINITY});
}

TEST_CASE("a product is rounded before it is added") {
  const Fusion fusion{on_then_off()};
  const Vector<float> a{1 + 0x1p-12F};
  const Vector<float> c{1 + 0x1p-11F};
  check(a * a - c, {0});
  check(softmax(Vector<float>{0.1F, 0.7F, 0.3F} * 1e14F, axis(0)), {0, 1, 0});
}

TEST_CASE("numbers reach kernels with all their bits") {
  const Fusion fusion{on_then_off()};
  const Vector<float> v{1, 2, 3, 4};
  Expect expect;
  expect(full({1}, 1.F / 3), {std::bit_cast<float>(0x3EAAAAAB)});
  expect(full({1}, 1 + 0x1p-52) - 1, {0x1p-52});
  expect(where(v > 2, v, NAN), {NAN, NAN, 3, 4});
  expect(max(v, -INFINITY), v);
}

TEST_CASE("programs that differ only in their wiring do not share a kernel") {
  const Fusion fusion{on_then_off()};
  const Vector<float> v{1, 2, 3, 4};
  {
    const Vector<float> p = v + 1;
    const Vector<float> q = v + 2;
    check(p * q - p, {4, 9, 16, 25});
  }
  {
    const Vector<float> p = v + 1;
    const Vector<float> q = v + 2;
    check(p * q - q, {3, 8, 15, 24});
  }
  check(v * v, {1, 4, 9, 16});
  check(v * Vector<float>{5, 5, 5, 5}, {5, 10, 15, 20});
}
