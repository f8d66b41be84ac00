// Running extremes, differences and interpolation.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

namespace {

constexpr float inf = HUGE_VALF;

/// Against a plain loop, on a walk that drifts, so that each piece of a long line has extremes of its own.
template <class T>
void check_running_extremes(std::int64_t length, std::int64_t lines, double from, double drift) {
  const auto walk = [&](std::int64_t k) {
    const std::int64_t row = k / lines;
    return static_cast<T>(from + drift * static_cast<double>(row) / static_cast<double>(length) +
                          static_cast<double>(k * 7919 % 13));
  };
  const auto so_far = [&](bool greatest) {
    std::vector<double> best(static_cast<std::size_t>(lines));
    return tabulate<T>({length, lines}, [&](std::int64_t k) {
      double& own = best[static_cast<std::size_t>(k % lines)];
      const auto x = static_cast<double>(walk(k));
      return own = k < lines ? x : (greatest ? std::max(own, x) : std::min(own, x));
    });
  };
  const Matrix<T> a = tabulate<T>({length, lines}, walk);
  Expect expect;
  expect(cummax(a, axis(0)), so_far(true));
  expect(cummin(a, axis(0)), so_far(false));
}

}  // namespace

TEST_CASE("cummin and cummax") {
  const Matrix<float16> m{{3, 1, 2}, {0, 5, -1}};
  Expect expect;
  expect(cummin(m), {3, 1, 1, 0, 0, -1});
  expect(cummax(m.span(), axis(0)), {{3, 1, 2}, {3, 5, 2}});
  expect(cummax(-m, axis(-1)), {{-3, -1, -1}, {-0.F, -0.F, 1}});
  expect(cummax(Vector<float>{-inf, 1, NAN, 2}), {-inf, 1, NAN, NAN});
  expect(cummin(Vector<bool>{true, false, true}), {true, false, false});
  expect(cummax(zeros<int>({2, 0}), axis(1)), zeros<int>({2, 0}));
  CHECK_REFUSED(ShapeError, "cummin: axis 2 is out of range", cummin(m, axis(2)));
}

TEST_CASE("running extremes of long lines go on from piece to piece") {
  check_running_extremes<float>(1000, 1, 50, -900);
  check_running_extremes<float>(150'001, 1, -5000, 900);
  check_running_extremes<double>(9001, 3, 5000, -900);
  check_running_extremes<std::int8_t>(150'001, 1, -120, 100);
  check_running_extremes<std::uint64_t>(150'001, 1, 1e19, -1e18);
  check(cummax(arange(150'001) == 70'000), arange(150'001) >= 70'000);
  check(cummin(arange(150'001) != 70'000), arange(150'001) < 70'000);
}

TEST_CASE("diff") {
  const Fusion fusion{on_then_off()};
  const Matrix<float16> m{{1, 4, 9, 16}, {0, 1, 0, 1}};
  Expect expect;
  expect(diff(m), {{3, 5, 7}, {1, -1, 1}});
  expect(diff(m.span(), 2), {{2, 2}, {-2, 2}});
  expect(diff(m * 2, axis(0)), {{-2, -6, -18, -30}});
  expect(diff(m, 0), m);
  expect(diff(m, 2, axis(0)), zeros<float>({0, 4}));
  expect(diff(Vector<int>{1}, std::numeric_limits<std::int64_t>::max()), {});
  expect(diff(Vector<bool>{true, true, false}), {false, true});
  expect(diff(Vector<std::uint8_t>{1, 0}), {255});
  expect(diff(zeros<int>({0, 3})), zeros<int>({0, 2}));

  CHECK_REFUSED(ValueError, "diff: the order -1 is negative", diff(m, -1));
  CHECK_REFUSED(ShapeError, "diff: axis -1 is out of range for the shape {}", diff(sum(m)));
}

TEST_CASE("interp") {
  const Fusion fusion{on_then_off()};
  const Vector<float> points{1, 2, 4};
  const Vector<float> values{10, 20, 0};
  const Matrix<float> x{{-inf, 0, 1, 1.5}, {3, 4, 5, NAN}};
  Expect expect;
  expect(interp(x, points, values), {{10, 10, 10, 15}, {10, 0, 0, NAN}});
  expect(interp(x.span(), points, values, -1, 0.5), {{-1, -1, 10, 15}, {10, 0, 0.5, NAN}});
  expect(interp(x, points, Vector<float>{inf, inf, 1}), {{inf, inf, inf, inf}, {inf, 1, 1, NAN}});
  expect(interp(x, Vector<float>{1}, Vector<float>{7}, 6, 8), {{6, 6, 7, 8}, {8, 8, 8, NAN}});
  expect(interp(1.25, points, values), 12.5);
  expect(interp(Vector<int>{1, 2, 3}, Vector<int>{0, 2, 2, 4}, Vector<int>{0, 1, 5, 6}), {0.5, 5, 5.5});
  expect(interp(Vector<float>{}, points, values), {});
  using Complex = std::complex<float>;
  expect(interp(Vector<float>{0, 3}, points, make_complex(values, points), Complex{5, 6}, 0),
         {Complex{5, 6}, Complex{10, 3}});

  CHECK_REFUSED(ShapeError, "interp: there are 3 points but 4 values", interp(x, points, x(0)));
  CHECK_REFUSED(ShapeError, "interp: there are no points", interp(x, Vector<float>{}, Vector<float>{}));
}

TEST_CASE("differences, running extremes and interpolation fuse with their neighbours") {
  const Vector<float> v = counting<float>({32});
  const Vector<float> points = counting<float>({16});
  CHECK(totals_in(explain(sum(abs(diff(v, 2))))) == "1 kernel, reading 128 bytes and writing 4 bytes");
  CHECK(totals_in(explain(1 - v / cummax(v))) == "1 kernel, reading 128 bytes and writing 128 bytes");
  CHECK(totals_in(explain(interp(v / 2, points, points * 3) + 1)) ==
        "1 kernel, reading 192 bytes and writing 128 bytes");
}
