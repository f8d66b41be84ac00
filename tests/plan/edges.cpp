// The ends of rows and arrays, where kernels mask lanes, leave their masks out, or run into padding.

#include <cmath>
#include <numeric>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("a partial group of lanes stays out of what lies beside it") {
  for (const int count : {1, 3, 63, 65, 257}) {
    INFO(count, " elements");
    Vector<float> own = eval(full({count + 70}, -1.F));
    own(range(0, count)) = counting<float>({count}) + 1;
    CHECK(sum(eval(own)).item() == count * (count + 1) / 2 - 70);

    Vector<float> lent = eval(full({count + 70}, -1.F));
    lent.mutable_span()(range(0, count)) = counting<float>({count}) + 1;
    CHECK(lent.to_vector() == own.to_vector());

    // The padding of this one holds infinities, which no reduction may see.
    const Vector<float> reciprocals = eval(1 / eval(ones<float>({count})));
    CHECK(sum(reciprocals).item() == count);
    CHECK(max(cumsum(reciprocals)).item() == count);
  }
}

TEST_CASE("a total over a window, a transpose or a stencil is right at any row length") {
  for (const int columns : {16, 67, 200, 1025}) {
    INFO(columns, " columns");
    constexpr int rows = 5;
    const Matrix<int> wide = counting<int>({rows, columns + 3});
    const auto window = wide(all, range(1, 1 + columns));
    const std::vector<int> elements = window.to_vector();
    const std::int64_t total = std::accumulate(elements.begin(), elements.end(), std::int64_t{0});
    CHECK(sum(window).item() == total);
    CHECK(argmax(window).item() == rows * columns - 1);
    CHECK(argmin(abs(window - elements[2 * columns + 7])).item() == 2 * columns + 7);

    const Matrix<int> dense = eval(window);
    const auto padded = pad(dense, 1);
    const std::int64_t last_column = sum(dense(all, -1)).item();
    const std::int64_t first_row = sum(dense(0)).item();
    CHECK(sum(padded(range(1, -1), range(none, -2)) + padded(range(2, none), range(1, -1))).item() ==
          2 * total - last_column - first_row);
  }
}

TEST_CASE("a softmax that takes over its input, or writes to the span that it reads, equals one that does neither") {
  for (const int columns : {16, 130, 1000}) {
    INFO(columns, " columns");
    const auto fresh = [&] { return eval(sin(counting<float>({3, columns}))); };
    const auto weigh = [](const auto& a) { return softmax(a, axis(1)) * a; };
    const Matrix<float> input = fresh();
    const Matrix<float> exponentials = eval(exp(input - eval(max(input, axis(1), keep_dims))));
    const Matrix<float> plain = eval(softmax(input, axis(1)));
    CHECK(allclose(plain, exponentials / eval(sum(exponentials, axis(1), keep_dims))).item());

    Matrix<float> a = fresh();
    CHECK(peak_bytes_of([&] { eval(a = softmax(a, axis(1))); }) == 0);
    CHECK(a.to_vector() == plain.to_vector());

    a = fresh();
    a = weigh(a);
    CHECK(a.to_vector() == (plain * input).to_vector());

    a = fresh();
    const Span<float, 2> lent = a.mutable_span();
    lent = softmax(lent, axis(1));
    CHECK(a.to_vector() == plain.to_vector());
  }
}
