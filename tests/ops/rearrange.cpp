// Flips, repeats, grids and the small products, which are all views and element-wise work.

#include <cstdint>
#include <limits>
#include <vector>

#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

TEST_CASE("flip") {
  const Matrix<float16> m{{1, 2, 3}, {4, 5, 6}};
  Expect expect;
  expect(flip(m), {{6, 5, 4}, {3, 2, 1}});
  expect(flip(m, axis(0)), {{4, 5, 6}, {1, 2, 3}});
  expect(flip(m + 1, axis(-1)), {{4, 3, 2}, {7, 6, 5}});
  expect(flip(counting<int>({2, 2, 2}), axes(0, 2)), {{{5, 4}, {7, 6}}, {{1, 0}, {3, 2}}});
  expect(flip(m.span()(1)), {6, 5, 4});
  expect(flip(Scalar<int>{7}), 7);
  expect(flip(zeros<int>({0, 3})), zeros<int>({0, 3}));

  CHECK_REFUSED(ShapeError, "flip: axis 2 is out of range", flip(m, axis(2)));
  CHECK_REFUSED(ShapeError, "flip: axis 1 of the shape {2, 3} is repeated", flip(m, axes(1, -1)));
}

TEST_CASE("squeeze, move_axis and matrix_transpose") {
  const Array<int, 3> a = counting<int>({2, 1, 3});
  Expect expect;
  expect(squeeze(a, axis(-2)), {{0, 1, 2}, {3, 4, 5}});
  expect(squeeze(a(range(1, 2)), axes(1, 0)), {3, 4, 5});
  expect(squeeze(zeros<int>({0, 1}), axis(1)), {});
  expect(move_axis(a, axis(0), axis(-1)), {{{0, 3}, {1, 4}, {2, 5}}});
  expect(move_axis(a, axis(-1), axis(0)), {{{0}, {3}}, {{1}, {4}}, {{2}, {5}}});
  expect(matrix_transpose(a), {{{0}, {1}, {2}}, {{3}, {4}, {5}}});
  CHECK(move_axis(zeros<int>({2, 3, 4, 5}), axes(0, 1), axes(-1, 1)).shape() == Shape<4>{4, 3, 5, 2});

  CHECK_REFUSED(ShapeError, "squeeze: axis 2 of the shape {2, 1, 3} has the extent 3", squeeze(a, axis(2)));
  CHECK_REFUSED(ShapeError, "move_axis: axis 3 is out of range", move_axis(a, axis(0), axis(3)));
  CHECK_REFUSED(ShapeError, "move_axis: axis 0 of the shape {2, 1, 3} is repeated",
                move_axis(a, axes(0, 1), axes(0, 0)));
}

TEST_CASE("repeat and tile") {
  const Fusion fusion{on_then_off()};
  const Matrix<int> m{{1, 2}, {3, 4}};
  Expect expect;
  expect(repeat(m, 2), {1, 1, 2, 2, 3, 3, 4, 4});
  expect(repeat(m, 2, axis(0)), {{1, 2}, {1, 2}, {3, 4}, {3, 4}});
  expect(repeat(m.span(), 3, axis(-1)), {{1, 1, 1, 2, 2, 2}, {3, 3, 3, 4, 4, 4}});
  expect(repeat(m, 0, axis(1)), zeros<int>({2, 0}));
  expect(repeat(sum(m), 2), {10, 10});
  expect(tile(m, 2), {{1, 2, 1, 2}, {3, 4, 3, 4}});
  expect(tile(m * 2, {2, 1}), {{2, 4}, {6, 8}, {2, 4}, {6, 8}});
  expect(tile(m(0), Shape<3>{2, 1, 2}), {{{1, 2, 1, 2}}, {{1, 2, 1, 2}}});
  expect(tile(Vector<int>{}, {2, 3}), zeros<int>({2, 0}));
  expect(sum(tile(counting<int>({1, 1, 1, 1, 1, 1, 1, 3}), {2, 2, 2, 2, 2, 2, 2, 2})), 768);

  CHECK_REFUSED(ValueError, "repeat: the count -1 is negative", repeat(m, -1));
  CHECK_REFUSED(ValueError, "tile: the count -2 is negative", tile(m, {1, -2}));
  CHECK_REFUSED(ShapeError, "past the limit", repeat(m, std::numeric_limits<std::int64_t>::max()));
}

TEST_CASE("repeat by an array of counts") {
  const Matrix<int> m{{1, 2}, {3, 4}};
  Expect expect;
  expect(repeat(m, Vector<int>{0, 2, 0, 1}), {2, 2, 4});
  expect(repeat(m, Vector<std::uint8_t>{1, 2}, axis(0)), {{1, 2}, {3, 4}, {3, 4}});
  expect(repeat(m, Scalar<int>{2}, axis(1)), {{1, 1, 2, 2}, {3, 3, 4, 4}});
  expect(repeat(m, zeros<int>(2), axis(1)), zeros<int>({2, 0}));
  expect(repeat(Vector<int>{}, Vector<int>{}), {});

  CHECK_REFUSED(ShapeError, "counts of the shape {3} do not fit axis 0", repeat(m, ones<int>(3), axis(0)));
  CHECK_REFUSED(ValueError, "repeat: the count -3 is negative", repeat(m, Vector<int>{5, -3}, axis(0)));
  CHECK_REFUSED(ShapeError, "repeat: the counts add up to", repeat(m, full(2, std::uint64_t{1} << 63), axis(0)));
}

TEST_CASE("meshgrid") {
  const Vector<int> x{1, 2, 3};
  const Vector<float> y{4, 5};
  Expect expect;
  const auto [across, down] = meshgrid(x, y.span());
  expect(across, {{1, 2, 3}, {1, 2, 3}});
  expect(down, {{4, 4, 4}, {5, 5, 5}});
  const auto [i, j] = meshgrid(x, y * 2, mesh_indexing::ij);
  expect(i, {{1, 1}, {2, 2}, {3, 3}});
  expect(j, {{8, 10}, {8, 10}, {8, 10}});
  expect(std::get<0>(meshgrid(x)), x);
  CHECK(std::get<2>(meshgrid(x, y, Vector<bool>{})).shape() == Shape<3>{2, 3, 0});
}

TEST_CASE("roll over several axes") {
  const Matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  Expect expect;
  expect(roll(m, {1, -1}, axes(0, 1)), {{5, 6, 4}, {2, 3, 1}});
  expect(roll(m, 1, axes(0, -1)), {{6, 4, 5}, {3, 1, 2}});
  expect(roll(m, {1, 1}, axes(1, 1)), {{2, 3, 1}, {5, 6, 4}});
  expect(roll(zeros<int>({0, 3}), {1, 1}, axes(0, 1)), zeros<int>({0, 3}));
  CHECK_REFUSED(ShapeError, "roll: axis 2 is out of range", roll(m, {1, 1}, axes(0, 2)));
}

TEST_CASE("diag and trace") {
  const Vector<bfloat16> v{1, 2};
  const Matrix<std::int8_t> m{{100, 2, 3}, {4, 100, 6}};
  Expect expect;
  expect(diag(v), {{1, 0}, {0, 2}});
  expect(diag(v, 1), {{0, 1, 0}, {0, 0, 2}, {0, 0, 0}});
  expect(diag(v, -1), {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}});
  expect(diag(Vector<float>{HUGE_VALF, 1}), {{HUGE_VALF, 0}, {0, 1}});
  expect(diag(Vector<int>{}, 2), zeros<int>({2, 2}));
  expect(diag(m, 1), {2, 6});
  expect(trace(m), 200);
  expect(trace(m, -1), 4);
  expect(trace(m, 9), 0);
  expect(trace(counting<float>({2, 2, 2})), {6, 8});
  expect(trace(counting<float>({2, 2, 2}), 0, axes(-2, -1)), {3, 11});

  CHECK_REFUSED(ValueError, "diag: the offset", diag(v, std::numeric_limits<std::int64_t>::min()));
  CHECK_REFUSED(ShapeError, "diag: the shape", diag(v, 1 << 30));
  CHECK_REFUSED(ShapeError, "trace: axis 0 of the shape {2, 3} is repeated", trace(m, 0, axes(0, 0)));
}

TEST_CASE("outer and cross") {
  const Fusion fusion{on_then_off()};
  const Vector<int> v{1, 2, 3};
  const Matrix<int> m{{4, 5, 6}, {1, 0, 0}};
  Expect expect;
  expect(outer(v, Vector<double>{1, 0.5}), {{1, 0.5}, {2, 1}, {3, 1.5}});
  expect(outer(m(all, range(0, 1)), v), {{4, 8, 12}, {1, 2, 3}});
  expect(outer(Vector<bool>{true, false}, Vector<bool>{true}), {{true}, {false}});
  expect(outer(v, Vector<int>{}), zeros<int>({3, 0}));
  expect(cross(v, m(0)), {-3, 6, -3});
  expect(cross(m.span(), v), {{3, -6, 3}, {0, -3, 2}});
  expect(cross(transpose(m), v, axis(0)), {{3, 0}, {-6, -3}, {3, 2}});
  expect(cross(v, transpose(m), axis(0)), {{-3, 0}, {6, 3}, {-3, -2}});
  expect(cross(Vector<std::complex<float>>{{0, 1}, 0, 0}, Vector<float16>{0, 2, 0})(2), std::complex<float>{0, 2});
  expect(cross(zeros<int>({0, 3}), v), zeros<int>({0, 3}));

  CHECK_REFUSED(ShapeError, "cross: axis 0 of the shape {2, 3} has 2 components", cross(m, m, axis(0)));
  CHECK_REFUSED(ShapeError, "cross: the shapes {2, 3} and {4, 3} do not broadcast", cross(m, ones<int>({4, 3})));
}

TEST_CASE("rearranging costs no kernel and no bytes of its own") {
  const Matrix<float> m = counting<float>({8, 3});
  const Vector<float> v = counting<float>({8});
  CHECK(totals_in(explain(sum(tile(repeat(flip(m), 2, axis(0)), {3, 2})))) ==
        "1 kernel, reading 96 bytes and writing 4 bytes");
  CHECK(totals_in(explain(cross(m, flip(m, axis(0))) * 2)) == "1 kernel, reading 96 bytes and writing 96 bytes");
  CHECK(totals_in(explain(roll(m, {1, 2}, axes(0, 1)) + m)) == "1 kernel, reading 96 bytes and writing 96 bytes");
  const auto [x, y] = meshgrid(v, v);
  CHECK(totals_in(explain(diag(v) + outer(v, v) + x * y)) == "1 kernel, reading 32 bytes and writing 256 bytes");
}
