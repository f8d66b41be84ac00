// Reductions and scans: what each means.

#include <cmath>
#include <fstream>
#include <limits>

#include "support/data.hpp"
#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("a reduction takes any axes, and may keep them") {
  const Array<int, 3> a = counting<int>({2, 3, 2});
  Expect expect;
  expect(sum(a), 66);
  expect(sum(a, axis(1)), {{6, 9}, {24, 27}});
  expect(sum(a, axes(-1, 0)), {14, 22, 30});
  expect(sum(a, keep_dims, axes(0, 2)), {{{14}, {22}, {30}}});
  expect(sum(a, keep_dims), {{{66}}});
  expect(sum(a, axes()), a);
  expect(sum(a(1, 1, 1)), 9);
  expect(argmax(a(1, 1, 1)), 0);

  CHECK_REFUSED(ShapeError, "sum: axis 3 is out of range for the shape {2, 3, 2}", sum(a, axis(3)));
  CHECK_REFUSED(ShapeError, "mean: axis 2 of the shape {2, 3, 2} is repeated", mean(a, axes(2, -1)));
  CHECK_REFUSED(ShapeError, "cumsum: axis -4 is out of range", cumsum(a, axis(-4)));
}

TEST_CASE("each reduction of rows") {
  const Matrix<float> m{{3, 0, -4, 3}, {1, 2, 2, 4}};
  const auto rows = axis(1);
  Expect expect;
  expect(sum(m, rows), {2, 9});
  expect.near(prod(m, rows), {0, 16});
  expect(mean(m, rows), {0.5, 2.25});
  expect(var(m, rows), {8.25, 1.1875});
  expect.near(stddev(m, rows, ddof(1)), {std::sqrt(11.F), std::sqrt(4.75F / 3)});
  expect.near(norm(m, rows), {std::sqrt(34.F), 5});
  expect(min(m, rows), {-4, 1});
  expect(max(m, rows), {3, 4});
  expect(argmin(m, rows), {2, 0});
  expect(argmax(m, rows), {0, 3});
  expect(argmax(m), 7);
  expect(all_of(m, rows), {false, true});
  expect(any_of(m < 0, rows), {true, false});
  expect(count_nonzero(m, rows), {3, 4});
}

TEST_CASE("reductions of narrow and complex elements") {
  const Vector<std::uint8_t> bytes{200, 100, 255, 1};
  const Vector<float16> halves{2048, 1, 1, 1};
  const Vector<std::complex<float>> z{{1, 1}, {3, -1}, {1, 1}, {3, -1}};
  Expect expect;
  expect(sum(bytes), 556);
  expect(prod(bytes), 5100000);
  expect(mean(bytes), 139);
  expect(var(bytes), 9435.5);
  expect(max(bytes), 255);
  expect(sum(bytes > 99), 3);
  expect(mean(bytes > 99), 0.75);
  expect(var(bytes > 99), 0.1875);
  expect(sum(halves), 2051);
  expect(argmin(halves), 1);
  expect.near(mean(z), std::complex<float>(2, 0));
  expect.near(prod(z), std::complex<float>(12, 16));
  expect(var(z), 2);
  expect.near(norm(z), std::sqrt(24.F));
}

TEST_CASE("NaN and infinity propagate as in NumPy") {
  const Matrix<float> m{{1, NAN, 5, NAN}, {-INFINITY, 0, 0, -INFINITY}, {0, INFINITY, 1, 2}};
  const auto rows = axis(1);
  Expect expect;
  expect(min(m, rows), {NAN, -INFINITY, 0});
  expect(max(m, rows), {NAN, 0, INFINITY});
  expect(argmin(m, rows), {1, 0, 0});
  expect(argmax(m, rows), {1, 1, 1});
  expect(sum(m, rows), {NAN, -INFINITY, INFINITY});
  expect(var(m, rows), {NAN, NAN, NAN});
  expect(norm(m, rows), {NAN, INFINITY, INFINITY});
  expect.near(logsumexp(m, rows), {NAN, std::log(2.F), INFINITY});
  expect(softmax(m, rows)(1), {0, 0.5, 0.5, 0});
  expect(logsumexp(full({2}, -INFINITY)), -INFINITY);
}

TEST_CASE("reductions over an empty axis") {
  const auto empty = zeros<float>({0, 2});
  const auto down = axis(0);
  Expect expect;
  expect(prod(empty, down), {1, 1});
  expect(mean(empty, down), {NAN, NAN});
  expect(stddev(empty, down), {NAN, NAN});
  expect(norm(empty, down), {0, 0});
  expect(logsumexp(empty, down), {-INFINITY, -INFINITY});
  expect(all_of(empty, down), {true, true});
  expect(any_of(empty, down), {false, false});
  expect(softmax(empty, down), empty);
  expect(cumsum(empty, down), empty);
  expect(var(empty, axis(1)), {});
  expect(var(Vector<float>{3}, ddof(1)), NAN);
  CHECK_REFUSED(ShapeError, "min: there is no answer over an empty axis of the shape {0, 2}", min(empty));
  CHECK_REFUSED(ShapeError, "argmax: there is no answer", argmax(empty, down));
}

TEST_CASE("softmax and logsumexp do not overflow") {
  const float three = std::log(3.F);
  const Matrix<float> m{{1000, 1000}, {0, three}};
  Expect expect;
  expect.near(softmax(m, axis(1)), {{0.5, 0.5}, {0.25, 0.75}});
  expect.near(softmax(m), {{0.5, 0.5}, {0, 0}});
  expect.near(logsumexp(m, axis(1)), {1000 + std::log(2.F), std::log(4.F)});
}

TEST_CASE("variance survives a large mean, and an outlier in first place") {
  constexpr int count = 10001;
  const auto near_a_million = tabulate<float>({count - 1}, [](std::int64_t k) { return 1000000 + k % 2; });
  const auto outlier_first = tabulate<double>({count}, [](std::int64_t k) { return k == 0 ? 1e6 + 0.1 : 0.1; });
  Expect expect;
  expect(var(near_a_million), 0.25);
  expect(var(full({count}, 0.1F)), 0);
  expect.near(var(outlier_first, ddof(1)), 1e12 / count, 1e-14);
}

TEST_CASE("the means and deviations certified by NIST") {
  const auto folder = data_path("nist-strd");
  if (!folder) return;
  std::ifstream certified(*folder / "certified.tsv");
  const auto skip_line = [](std::istream& stream) { stream.ignore(std::numeric_limits<std::streamsize>::max(), '\n'); };
  skip_line(certified);

  int files = 0;
  std::string name;
  int header_lines = 0;
  std::size_t count = 0;
  for (double average = 0, deviation = 0; certified >> name >> header_lines >> count >> average >> deviation; ++files) {
    std::ifstream file(*folder / name);
    for (int line = 0; line < header_lines; ++line) skip_line(file);
    std::vector<double> values(count);
    for (double& value : values) file >> value;
    REQUIRE(file);

    INFO(name);
    const Vector<double> x = from_host(values);
    const auto [found_average, found_deviation] = eval(mean(x), stddev(x, ddof(1)));
    CHECK(std::abs(found_average.item() / average - 1) < 2e-15);
    CHECK(std::abs(found_deviation.item() / deviation - 1) < 4e-14);
  }
  CHECK(files == 6);
}

TEST_CASE("allclose") {
  const Vector<float> v{1, 1000, INFINITY};
  Expect expect;
  expect(allclose(v, Vector<double>{1, 1000.005, INFINITY}), true);
  expect(allclose(v, Vector<double>{1, 1000.02, INFINITY}), false);
  expect(allclose(v, Vector<double>{1, 1000.02, INFINITY}, 0, 0.1), true);
  expect(allclose(v, INFINITY), false);
  expect(allclose(v * 0, v * 0), false);
  expect(allclose(Vector<std::uint8_t>{1, 1, 1}, 2, 0, 1), true);
  CHECK_REFUSED(ShapeError, "allclose: the shapes {3} and {2}", allclose(v, zeros<float>(2)));
}

TEST_CASE("running sums and products") {
  const Matrix<std::int8_t> m{{100, 2, 3}, {100, 5, -1}};
  Expect expect;
  expect(cumsum(m, axis(0)), {{100, 2, 3}, {200, 7, 2}});
  expect(cumsum(m > 2, axis(-1)), {{1, 1, 2}, {1, 2, 2}});
  expect(cumsum(m), {100, 102, 105, 205, 210, 209});
  expect(cumprod(m * 0.5F, axis(1)), {{50, 50, 75}, {50, 125, -62.5}});
}

TEST_CASE("a reduction that only a temporary held is not stored") {
  const Matrix<float> points = counting<float>({512, 4});
  const Matrix<float> centres = eval(points(range(0, none, 8)));
  const auto d = points(all, new_axis) - centres;
  reset_peak_bytes();
  const std::int64_t before = stats().bytes_in_use;
  const Vector<std::int64_t> nearest = eval(argmin(sum(d * d, axis(2)), axis(1)));
  CHECK(stats().peak_bytes - before < points.rows() * centres.rows());
  check(nearest, tabulate<std::int64_t>({512}, [](std::int64_t k) { return std::min<std::int64_t>((k + 3) / 8, 63); }));
}
