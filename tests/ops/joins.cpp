// `concatenate` and `stack`, and writes that amount to them.

#include <numeric>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

/// Stored parts of these widths, which side by side make `whole`.
template <class T>
std::vector<Matrix<T>> cut_into(const Matrix<T>& whole, const std::vector<int>& widths) {
  const auto elements = to_host(whole);
  std::vector<Matrix<T>> parts;
  int start = 0;
  for (const int width : widths) {
    parts.push_back(
        tabulate<T>({whole.rows(), width}, [&](std::int64_t k) { return elements(k / width, start + k % width); }));
    start += width;
  }
  return parts;
}

template <class T>
Matrix<T> pattern(std::int64_t rows, const std::vector<int>& widths) {
  return tabulate<T>({rows, std::accumulate(widths.begin(), widths.end(), 0)}, [](std::int64_t k) { return k % 251; });
}

}  // namespace

TEST_CASE("concatenate and stack") {
  const Vector<int> a{1, 2};
  const Vector<int> b{3, 4};
  const Matrix<int> m{{5}, {6}};
  Expect expect;
  expect(concatenate(a, Vector<int>{}, b * 2), {1, 2, 6, 8});
  expect(concatenate(a, Vector<double>{0.5, 1}), {1, 2, 0.5, 1});
  expect(concatenate(Vector<int>{}, Vector<int>{}), {});
  expect(concatenate(m, m + 2, axis(-1)), {{5, 7}, {6, 8}});
  expect(stack(a, b), {{1, 2}, {3, 4}});
  expect(stack(std::vector{a, b}, axis(-1)), {{1, 3}, {2, 4}});
  expect(stack(a(0), sum(b)), {1, 7});

  CHECK_REFUSED(ShapeError, "concatenate: the shapes {2, 1} and {1, 2} differ off axis 0",
                concatenate(m, transpose(m)));
  CHECK_REFUSED(ShapeError, "axis 1 is out of range", concatenate(a, b, axis(1)));
  CHECK_REFUSED(ShapeError, "stack: the shapes {2} and {1} differ", stack(a, m(0)));
  CHECK_REFUSED(ShapeError, "axis 2 is out of range", stack(a, b, axis(2)));
  CHECK_REFUSED(ValueError, "at least one array", concatenate(std::vector<Vector<int>>{}));
}

TEST_CASE_TEMPLATE("parts of any number and width lie side by side", T, std::uint8_t, float) {
  std::vector<int> mixed(20, 1);
  mixed.insert(mixed.end(), {64, 3, 3, 101, 1});
  for (const std::vector<int>& widths : {std::vector(3, 1), std::vector(16, 1), std::vector(17, 1), std::vector(40, 3),
                                         std::vector(5, 101), std::vector(20, 48), mixed}) {
    const Matrix<T> whole = pattern<T>(203, widths);
    CAPTURE(whole.cols());
    check(concatenate(cut_into(whole, widths), axis(1)), whole);
  }
}

TEST_CASE_TEMPLATE("a large join of narrow or odd parts is woven on a GPU", T, std::uint8_t, std::int16_t, double) {
  std::vector<int> mixed(20, 1);
  mixed.insert(mixed.end(), {64, 3, 3, 101, 1});
  for (const std::vector<int>& widths :
       {std::vector(9, 1), std::vector(100, 1), std::vector(40, 3), std::vector(19, 101), mixed}) {
    const std::int64_t columns = std::accumulate(widths.begin(), widths.end(), 0);
    const Matrix<T> whole = pattern<T>((1 << 20) / (columns * sizeof(T)) + 2, widths);
    const Matrix<T> joined = concatenate(cut_into(whole, widths), axis(1));
    CAPTURE(columns);
    CHECK((explain(joined).find("weave") != std::string::npos) == current_device().is_cuda());
    CHECK((joined.to_vector() == whole.to_vector()));
  }
}

TEST_CASE("a woven join may be stacked, have a middle axis, repeat a part and be used at once") {
  const Vector<int> line = counting<int>({20'001});
  check(stack(std::vector(17, line), axis(1)) + 1, counting<int>({20'001, 17}) / 17 + 1);
  const Array<int, 3> block = counting<int>({9001, 2, 3});
  check(concatenate(std::vector(5, block), axis(1)), tile(block, {1, 5, 1}));
}

TEST_CASE("large joins are right with more parts, or longer rows, than can be woven") {
  for (const std::vector<int>& widths : {std::vector(129, 1), std::vector{2039, 2041}, std::vector{2041, 2055}}) {
    const Matrix<float> whole = pattern<float>(widths.size() > 2 ? 2050 : 70, widths);
    CHECK((concatenate(cut_into(whole, widths), axis(1)).to_vector() == whole.to_vector()));
  }
}

TEST_CASE("on a GPU the parts of a long join share a launch, and nothing is stored beside it") {
  const std::vector widths(40, 64);
  const Matrix<float> whole = pattern<float>(50, widths);
  const std::vector<Matrix<float>> parts = cut_into(whole, widths);
  Matrix<float> joined;
  std::int64_t launches = 0;
  const std::int64_t bytes =
      peak_bytes_of([&] { launches = launches_of([&] { joined = eval(concatenate(parts, axis(1))); }); });
  CHECK(launches == (current_device().is_cuda() ? 1 : 40));
  CHECK(bytes < 5 * whole.size());
  check(joined, whole);
  check(sum(concatenate(parts, axis(1)) - whole, axis(1)), zeros<float>(50));
}

TEST_CASE("many parts concatenate, and thousands") {
  for (const int length : {300, 9000}) {
    std::vector<Vector<int>> parts;
    for (int k = 0; k < length; k += 3) parts.push_back({k, k + 1, k + 2});
    check(concatenate(parts), counting<int>({length}));
  }
}

TEST_CASE("the parts of a long join may be formulas, and be one another") {
  const Vector<int> row = counting<int>({40});
  std::vector<Vector<int>> parts{row};
  while (parts.size() < 20) parts.emplace_back(parts.back() + 40);
  const Matrix<int> joined = eval(stack(parts));
  check(joined, counting<int>({20, 40}));
  check(parts[7], row + 280);
  check(concatenate(std::vector(20, row)), counting<int>({800}) % 40);
}

TEST_CASE("writes that fill a new array are a join") {
  const Vector<float> grey = counting<float>({100'000});
  Matrix<float> colours = zeros<float>({100'000, 3});
  for (int channel = 0; channel < 3; ++channel) colours(all, channel) = 3 * grey + channel;
  CHECK(launches_of([&] { eval(colours); }) == 1);
  check(colours, counting<float>({100'000, 3}));
}

TEST_CASE("writes that leave a gap keep what lies in it, and so does a copy made on the way") {
  const Matrix<int> block = counting<int>({20, 30});
  Matrix<int> short_of_the_end = fm::full({21, 30}, -1);
  Matrix<int> filled = fm::full({20, 30}, -1);
  Matrix<int> halfway;
  for (int row = 0; row < 20; ++row) {
    short_of_the_end(row) = filled(row) = block(row);
    if (row == 9) halfway = filled;
  }
  Expect expect;
  expect(short_of_the_end, pad(block, {{0, 1}, {0, 0}}, -1));
  expect(filled, block);
  expect(halfway, where(block < 300, block, -1));
}

TEST_CASE("a write that fills an array may read what was there, or what an earlier one wrote") {
  Matrix<int> rows = fm::full({20, 30}, 7);
  for (int row = 0; row < 20; ++row) rows(row) = rows((row + 1) % 20) + rows((row + 19) % 20);
  check(rows(all, 29), tabulate<int>({20}, [](std::int64_t row) { return row < 19 ? 7 * row + 14 : 154; }));
}
