// Views of each run of neighbours.

#include <cstdint>

#include "support/counts.hpp"
#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

TEST_CASE("a sliding window goes through each run of neighbours") {
  const Fusion fusion{on_then_off()};
  const Vector<float16> v{1, 2, 3, 4};
  const Matrix<int> m = counting<int>({3, 3});
  Expect expect;
  expect(sliding_window(v, 3), {{1, 2, 3}, {2, 3, 4}});
  expect(sliding_window(v.span(), 4), {{1, 2, 3, 4}});
  expect(sliding_window(v * 2, 1), {{2}, {4}, {6}, {8}});
  expect(sliding_window(v, 0), zeros<float16>({5, 0}));
  expect(sliding_window(v, 2)(range(none, none, 2)), {{1, 2}, {3, 4}});
  expect(sliding_window(v, {2, 2}, axes(0, 0)), {{{1, 2}, {2, 3}}, {{2, 3}, {3, 4}}});
  expect(sliding_window(m, 2, axis(0)), {{{0, 3}, {1, 4}, {2, 5}}, {{3, 6}, {4, 7}, {5, 8}}});
  expect(sliding_window(m, {3, 2}, axes(-1, -2))(1, 0), {{3, 6}, {4, 7}, {5, 8}});
  expect(sum(sliding_window(m, {2, 2}, axes(0, 1)), axes(-2, -1)), {{8, 12}, {20, 24}});
  expect(sliding_window(zeros<int>({0, 3}), 2), zeros<int>({0, 2, 2}));
}

TEST_CASE("a window that does not fit is refused") {
  const Matrix<int> m = counting<int>({2, 4});
  CHECK_REFUSED(ShapeError, "sliding_window: a window of 3 is longer than axis 0 of the shape {2, 4}",
                sliding_window(m, 3, axis(0)));
  CHECK_REFUSED(ValueError, "sliding_window: the length -1 is negative", sliding_window(m, -1));
  CHECK_REFUSED(ShapeError, "sliding_window: axis 2 is out of range", sliding_window(m, {1, 1}, axes(0, 2)));
  CHECK_REFUSED(ShapeError, "past the limit", sliding_window(zeros<int>(1 << 30), 1 << 29));
}

TEST_CASE("long windows are folded and multiplied") {
  const Vector<float> x = counting<float>({700});
  const auto sums = tabulate<float>({401}, [](std::int64_t first) { return 300 * first + 299 * 150; });
  Expect expect;
  expect(sum(sliding_window(x, 300), axis(1)), sums);
  expect(matmul(sliding_window(x, 300), ones<float>(300)), sums);
  expect(matmul(sliding_window(x, 300), ones<float>({300, 40}))(all, 39), sums);
  expect(max(sliding_window(x, 300), axis(0)), x(range(400, none)));
}

TEST_CASE("a write sees the old elements through a window") {
  Vector<int> v = counting<int>({5000});
  v(range(1, -1)) = max(sliding_window(v, 3), axis(1));
  check(v, concatenate(Vector<int>{0}, arange(2, 5000), Vector<int>{4999}));
}

TEST_CASE("a sliding window is never stored, however often it is used") {
  const Matrix<float> image = named(counting<float>({10, 10}), "image");
  const auto patches = sliding_window(image, {3, 3}, axes(0, 1));
  const std::string plan = explain(max(patches, axes(2, 3)));
  CHECK(totals_in(plan) == "1 kernel, reading 400 bytes and writing 256 bytes");
  CHECK(statements_in(plan) == "out0 = max(sliding_window(sliding_window(image, 3, axis(0)), 3, axis(1)), axes(2, 3))");

  constexpr std::int64_t bytes = std::int64_t{4096} * 4;
  const Vector<float> x = counting<float>({4096});
  Matrix<float> runs;
  runs = sliding_window(x, 64);
  for (int use = 0; use < 3; ++use) CHECK(peak_bytes_of([&] { eval(sum(runs, axis(1))); }) < 2 * bytes);
}
