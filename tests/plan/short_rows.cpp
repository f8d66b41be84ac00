// Short last axes, which a GPU runs through as one with the axis before them.

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE_TEMPLATE("short rows are flipped, offset, padded and repeated to the last element", T, std::uint8_t, float) {
  constexpr std::int64_t rows = 1031;
  for (const std::int64_t width : {2, 3, 7, 16, 17, 37}) {
    const auto element = [=](std::int64_t row, std::int64_t column) { return (row * width + column) % 199; };
    const auto table = [&](std::int64_t columns, const auto& rule) {
      return tabulate<T>({rows, columns}, [&](std::int64_t k) { return rule(k / columns, k % columns); });
    };
    const Matrix<T> a = table(width, element);
    CAPTURE(width);
    check(flip(a, axis(1)) + fm::arange<T>(width),
          table(width, [&](std::int64_t i, std::int64_t j) { return element(i, width - 1 - j) + j; }));
    check(pad(a, {{0, 0}, {0, 1}}, 200),
          table(width + 1, [&](std::int64_t i, std::int64_t j) { return j < width ? element(i, j) : 200; }));
    check(repeat(a, 3, axis(1)), table(3 * width, [&](std::int64_t i, std::int64_t j) { return element(i, j / 3); }));
  }
}

TEST_CASE_TEMPLATE("colours become planes, and small matrices are transposed", T, std::uint8_t, float) {
  const auto check_transposed = [](std::int64_t batch, std::int64_t rows, std::int64_t columns) {
    const Array<T, 3> a = tabulate<T>({batch, rows, columns}, [](std::int64_t k) { return k % 251; });
    check(matrix_transpose(a), tabulate<T>({batch, columns, rows}, [&](std::int64_t k) {
            return ((k / (rows * columns) * rows + k % rows) * columns + k / rows % columns) % 251;
          }));
  };
  check_transposed(1001, 3, 3);
  check_transposed(1001, 4, 2);
  check_transposed(2, 3000, 3);
  check_transposed(2, 3, 3001);
  check_transposed(1, 2048, 8);
}

TEST_CASE("a thread that takes whole rows of three stops at the end of its array") {
  for (const std::int64_t rows : {127, 128, 129, 130}) {
    const Matrix<float> points = counting<float>({rows, 3});
    check(points - fm::arange<float>(3), tabulate<float>({rows, 3}, [](std::int64_t k) { return k - k % 3; }));
  }
}
