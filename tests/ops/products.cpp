// `matmul`, `dot` and the searches.

#include <algorithm>
#include <cmath>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE_TEMPLATE("matmul of matrices and vectors", T, int, float, bfloat16) {
  const Matrix<T> m{{1, 2, 3}, {4, 5, 6}};
  const Vector<T> v{1, 0, -1};
  Expect expect;
  expect(matmul(m, transpose(m)), {{14, 32}, {32, 77}});
  expect(matmul(m, v), {-2, -2});
  expect(matmul(v, transpose(m)), {-2, -2});
  expect(dot(m(1), v), -2);
}

TEST_CASE("matmul broadcasts batches and promotes") {
  const Array<int, 3> batch{{{1, 2}}, {{3, 4}}};
  const Matrix<bool> links{{false, true}, {true, true}};
  const Vector<std::complex<float>> z{{0, 1}, {2, 0}};
  Expect expect;
  expect(matmul(batch, Matrix<double>{{0.5}, {1}}), {{{2.5}}, {{5.5}}});
  expect(matmul(batch, Vector<int>{1, 1}), {{3}, {7}});
  expect(matmul(batch(all, new_axis), transpose(batch, axes(0, 2, 1))), {{{{5}}, {{11}}}, {{{11}}, {{25}}}});
  expect(matmul(links, !links), {{false, false}, {true, false}});
  expect.near(dot(z, z), std::complex<float>(3, 0));
  expect(matmul(zeros<float>({2, 0}), zeros<float>({0, 1})), {{0}, {0}});
  expect(matmul(zeros<float>({0, 2}), zeros<float>({2, 3})), zeros<float>({0, 3}));
}

TEST_CASE("a large matmul equals the sum of products") {
  const auto a = tabulate<float>({67, 45}, [](std::int64_t k) { return k % 7 - 3; });
  const auto b = tabulate<float>({53, 45}, [](std::int64_t k) { return k % 5 - 1; });
  Expect{}.near(matmul(a, transpose(b)), sum(a(all, new_axis) * b, axis(2)));
}

TEST_CASE("factors that do not fit are refused") {
  CHECK_REFUSED(ShapeError, "matmul: the inner extents of the shapes {2, 3} and {2, 3} differ",
                matmul(zeros<float>({2, 3}), zeros<float>({2, 3})));
  CHECK_REFUSED(ShapeError, "dot: the inner extents of the shapes {3} and {1} differ",
                dot(zeros<int>(3), zeros<int>(1)));
  CHECK_REFUSED(ShapeError, "batch axes of the shapes {2, 1, 1} and {3, 1, 1}",
                matmul(zeros<int>({2, 1, 1}), zeros<int>({3, 1, 1})));
}

TEST_CASE("searchsorted agrees with the standard library at every length") {
  const std::vector<int> elements{0, 2, 2, 2, 4, 6, 6, 8};
  const Vector<int> values = counting<int>({10});
  Expect expect;
  for (std::size_t length = 0; length <= elements.size(); ++length) {
    const auto sorted = std::span(elements).first(length);
    const auto lower = [&](std::int64_t value) { return std::ranges::lower_bound(sorted, value) - sorted.begin(); };
    const auto upper = [&](std::int64_t value) { return std::ranges::upper_bound(sorted, value) - sorted.begin(); };
    expect(searchsorted(from_host(sorted), values), tabulate<std::int64_t>({10}, lower));
    expect(searchsorted(from_host(sorted), values, side::right), tabulate<std::int64_t>({10}, upper));
  }
}

TEST_CASE("searchsorted sorts NaN last, and takes values of any shape") {
  const Vector<float> sorted{0.1F, INFINITY, NAN};
  const Matrix<float> values{{NAN, INFINITY}, {0, 1}};
  Expect expect;
  expect(searchsorted(sorted, values), {{2, 1}, {0, 1}});
  expect(searchsorted(sorted, values, side::right), {{3, 2}, {0, 1}});
  expect(searchsorted(sorted, 0.1, side::right), 1);
  expect(searchsorted(Vector<std::uint8_t>{1, 255}, 300), 2);
}

TEST_CASE("a sum of products adds each to the one before, with no kernel") {
  const Matrix<float> a = counting<float>({3, 3});
  const Matrix<float> thrice = tabulate<float>({9, 3}, [](std::int64_t at) { return at % 9; });
  Matrix<float> total = counting<float>({3, 3});
  const std::int64_t launches = launches_of([&] {
    for (int turn = 0; turn < 3; ++turn) total += 2 * matmul(thrice(range(3 * turn, 3 * turn + 3)), a);
    total = matmul(a, transpose(a)) + total;
    eval(total);
  });
  CHECK(launches == 4);
  CHECK(total(0).to_vector() == std::vector<float>{6 * 15 + 5, 1 + 6 * 18 + 14, 2 + 6 * 21 + 23});
}
