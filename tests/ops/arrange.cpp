// Functions that move elements about.

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("transpose, reshape and broadcast_to") {
  const Matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  Expect expect;
  expect(transpose(m + 0), {{1, 4}, {2, 5}, {3, 6}});
  expect(transpose(counting<int>({2, 1, 3}), axes(-1, 0, 1)), {{{0}, {3}}, {{1}, {4}}, {{2}, {5}}});
  expect(reshape(m, {3, -1}), {{1, 2}, {3, 4}, {5, 6}});
  expect(reshape(transpose(m), -1), {1, 4, 2, 5, 3, 6});
  expect(reshape(Vector<int>{7}, {}), 7);
  expect(broadcast_to(m(all, range(0, 1)), {1, 2, 2}), {{{1, 1}, {4, 4}}});

  CHECK_REFUSED(ShapeError, "transpose: axis 0 of the shape {2, 3} is repeated", transpose(m, axes(0, -2)));
  CHECK_REFUSED(ShapeError, "reshape: cannot arrange the 6 elements of {2, 3} as {4, -1}", reshape(m, {4, -1}));
  CHECK_REFUSED(ShapeError, "only one extent", reshape(m, {-1, -1}));
  CHECK_REFUSED(ShapeError, "negative extent", reshape(m, {-2, -3}));
  CHECK_REFUSED(ShapeError, "as {0, -1}", reshape(Vector<int>{}, {0, -1}));
  CHECK_REFUSED(ShapeError, "{2, 3} does not broadcast to {2, 1}", broadcast_to(m, {2, 1}));
}

TEST_CASE("diagonals and triangles") {
  const Matrix<float16> m{{1, 2, 3}, {4, 5, 6}};
  Expect expect;
  expect(diagonal(m), {1, 5});
  expect(diagonal(m, 1), {2, 6});
  expect(diagonal(m, -1), {4});
  expect(diagonal(m, 99), {});
  expect(diagonal(counting<int>({2, 2, 2})), {{0, 6}, {1, 7}});
  expect(diagonal(counting<int>({2, 2, 2}), 0, axes(-2, -1)), {{0, 3}, {4, 7}});
  expect(tril(m), {{1, 0, 0}, {4, 5, 0}});
  expect(tril(m, -1), {{0, 0, 0}, {4, 0, 0}});
  expect(triu(m, 1), {{0, 2, 3}, {0, 0, 6}});
  expect(triu(m, -99), m);
}

TEST_CASE("roll") {
  const Matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  Expect expect;
  expect(roll(m, 1, axis(1)), {{3, 1, 2}, {6, 4, 5}});
  expect(roll(m, -7, axis(-1)), {{2, 3, 1}, {5, 6, 4}});
  expect(roll(m, 1, axis(0)), {{4, 5, 6}, {1, 2, 3}});
  expect(roll(m, 1), {{6, 1, 2}, {3, 4, 5}});
  expect(roll(Vector<int>{}, 1), {});
}

TEST_CASE("pad") {
  const Vector<int> v{1, 2, 3};
  const Matrix<int> m{{1, 2}, {3, 4}};
  Expect expect;
  expect(pad(v, 2), {0, 0, 1, 2, 3, 0, 0});
  expect(pad(v, {{1, 3}}, -1), {-1, 1, 2, 3, -1, -1, -1});
  expect(pad(v, 2, pad_mode::edge), {1, 1, 1, 2, 3, 3, 3});
  expect(pad(v, 2, pad_mode::wrap), {2, 3, 1, 2, 3, 1, 2});
  expect(pad(v, 2, pad_mode::reflect), {3, 2, 1, 2, 3, 2, 1});
  expect(pad(v, {{4, 4}}, pad_mode::wrap), {3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1});
  expect(pad(v, {{5, 3}}, pad_mode::reflect), {2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2});
  expect(pad(Vector<int>{8}, 3, pad_mode::reflect), {8, 8, 8, 8, 8, 8, 8});
  expect(pad(v, 2, pad_mode::symmetric), {2, 1, 1, 2, 3, 3, 2});
  expect(pad(v, {{7, 1}}, pad_mode::symmetric), {1, 1, 2, 3, 3, 2, 1, 1, 2, 3, 3});
  expect(pad(Vector<int>{8}, 3, pad_mode::symmetric), {8, 8, 8, 8, 8, 8, 8});
  expect(pad(Vector<int>{}, 1, 5), {5, 5});
  expect(pad(m, {{1, 0}, {0, 1}}, 9), {{9, 9, 9}, {1, 2, 9}, {3, 4, 9}});
  expect(pad(m, {{1, 0}, {0, 1}}, pad_mode::wrap), {{3, 4, 3}, {1, 2, 1}, {3, 4, 3}});

  CHECK_REFUSED(ValueError, "pad: the width -1", pad(v, -1));
  CHECK_REFUSED(ShapeError, "no elements to repeat", pad(Vector<int>{}, 1, pad_mode::edge));
}

TEST_CASE("take and take_along_axis") {
  const Matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  Expect expect;
  expect(take(m, Vector<std::uint8_t>{1, 1, 0}, axis(0)), {{4, 5, 6}, {4, 5, 6}, {1, 2, 3}});
  expect(take(m * 2, Matrix<std::int8_t>{{-1}, {0}}, axis(1)), {{{6}, {2}}, {{12}, {8}}});
  expect(take(m, Scalar<int>{1}, axis(1)), {2, 5});
  expect(take(m, Vector<std::uint64_t>{5, 0}), {6, 1});
  expect(take(m, Vector<int>{}, axis(0)), zeros<int>({0, 3}));
  expect(take_along_axis(m, Matrix<int>{{2}, {-3}}, axis(1)), {{3}, {4}});
  expect(take_along_axis(m, Matrix<int>{{2, 0}}, axis(1)), {{3, 1}, {6, 4}});
  expect(take_along_axis(m, argmax(m, axis(0), keep_dims), axis(0)), {{4, 5, 6}});

  CHECK_REFUSED(ShapeError, "{2, 3} and indices of the shape {3, 1}", take_along_axis(m, zeros<int>({3, 1}), axis(1)));
  CHECK_REFUSED(IndexError, "take: every index is out of range", take(Vector<int>{}, Vector<int>{0}));
}

TEST_CASE("an index out of range spoils only the results that use it") {
  const Vector<int> v{1, 2, 3};
  const auto [bad, good] = eval(take(v, Vector<int>{0, 3}) + 1, take(v, Vector<int>{0, -3, 2}));
  CHECK_REFUSED(IndexError, "take", bad.to_vector());
  CHECK_REFUSED(IndexError, "take", sum(bad).item());
  CHECK_REFUSED(IndexError, "take", take(v, Vector<std::uint64_t>{0, ~std::uint64_t{0}}).to_vector());
  check(good, {1, 1, 3});
}

TEST_CASE("put, put_along_axis and scatter_add") {
  Expect expect;
  Matrix<int> m = counting<int>({3, 2});
  put(m, Vector<int>{2, 0, -1}, Matrix<int>{{7}, {8}, {9}}, axis(0));
  expect(m, {{8, 8}, {2, 3}, {9, 9}});
  put(m, Matrix<std::uint8_t>{{1}, {2}}, -1);
  expect(m, {{8, -1}, {-1, 3}, {9, 9}});
  put_along_axis(m, argmax(m, axis(1), keep_dims), 0, axis(1));
  expect(m, {{0, -1}, {-1, 0}, {0, 9}});
  put(m(2), Vector<int>{0}, 5);
  put(m, Vector<int>{}, 1, axis(0));
  expect(m, {{0, -1}, {-1, 0}, {5, 9}});

  Vector<float16> counts{0.5, 0, 0};
  scatter_add(counts, Vector<int>{0, 2, 0, -1, 2}, 1);
  expect(counts, {2.5, 0, 3});
}

TEST_CASE("a put that does not fit is refused") {
  Matrix<int> m = counting<int>({1, 2});
  const Matrix<int> copy = m;
  CHECK_REFUSED(ShapeError, "put: the shape {3} does not broadcast to {1, 2}",
                put(m, Vector<int>{0}, ones<int>(3), axis(0)));
  CHECK_REFUSED(ShapeError, "put_along_axis: indices of the shape {2, 1}",
                put_along_axis(m, zeros<int>({2, 1}), 1, axis(1)));
  check(m, copy);
  put(m, Vector<int>{2}, 1);
  CHECK_REFUSED(IndexError, "put", m.to_vector());
  check(copy, {{0, 1}});
}
