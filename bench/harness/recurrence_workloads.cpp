#include <array>
#include <cmath>
#include <vector>

#include "harness/checks.hpp"
#include "harness/compare.hpp"
#include "harness/workloads.hpp"

namespace bench {
namespace {

/// After so many samples, these filters have forgotten where they started.
constexpr Index memory = 400;

void check_tridiagonal(const Inputs& in, const Results& results) {
  const Result& x = results.at(0);
  const Index row = in[3].cols();
  checks::expect_size(x, in[3].size());
  for (const Index at : checks::samples(x.size)) {
    const double product = (at >= row ? in[0](at) * x.at(at - row) : 0) + (in[1](at) + 4) * x.at(at) +
                           (at + row < x.size ? in[2](at) * x.at(at + row) : 0);
    checks::expect_near("a product with the solution", product, in[3](at), 1e-5);
  }
}

/// `step` takes the samples of a row one after another, with a state that starts at 0.
void check_rows(const Input& x, const Result& y, const auto& step) {
  const auto expected = [&](Index at) {
    std::array<double, 3> state{};
    for (Index k = std::max(at - at % x.cols(), at - memory); k <= at; ++k) state = step(state, x(k));
    return state[0];
  };
  checks::compare(y, x.size(), expected, {.steps = memory});
}

void check_ema(const Inputs& in, const Results& results) {
  check_rows(in[0], results.at(0), [](auto last, double x) { return std::array<double, 3>{0.9 * last[0] + 0.1 * x}; });
}

void check_envelope(const Inputs& in, const Results& results) {
  check_rows(in[0], results.at(0),
             [](auto last, double x) { return std::array<double, 3>{std::max(0.95 * last[0], x)}; });
}

void check_biquad(const Inputs& in, const Results& results) {
  check_rows(in[0], results.at(0), [](auto last, double x) {
    const double y = last[1] + 0.2 * x;
    return std::array{y, last[2] + 0.4 * x + 0.4 * y, 0.2 * x - 0.2 * y};
  });
}

void check_lorenz(const Inputs& in, const Results& results) {
  using Point = std::array<double, 3>;
  constexpr double h = 0.002;
  const auto slope = [](Point p) {
    return Point{10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8. / 3 * p[2]};
  };
  const auto moved = [](Point p, Point k, double t) {
    return Point{p[0] + t * k[0], p[1] + t * k[1], p[2] + t * k[2]};
  };
  const auto end_of = [&](Index path) {
    Point p{in[0](path), in[1](path), in[2](path)};
    for (int turn = 0; turn < 1000; ++turn) {
      const Point a = slope(p);
      const Point b = slope(moved(p, a, h / 2));
      const Point c = slope(moved(p, b, h / 2));
      const Point d = slope(moved(p, c, h));
      p = moved(moved(moved(moved(p, a, h / 6), b, h / 3), c, h / 3), d, h / 6);
    }
    return p;
  };
  for (std::size_t k = 0; k < 3; ++k)
    checks::compare(results.at(k), in[0].size(), [&](Index path) { return end_of(path)[k]; },
                    {.steps = 50'000, .absolute = 2e-3});
}

/// Near the edge of the set a count hangs on the last bit, so the points lie where it does not.
void check_escape_time(const Inputs& in, const Results& results) {
  const Index side = in[0].size();
  const auto count_at = [&](double x, double y) {
    const auto place = [&](double share) { return std::lround(share / 3 * static_cast<double>(side - 1)); };
    return results.at(0).at(place(y + 1.5) * side + place(x + 2));
  };
  checks::expect_size(results.at(0), side * side);
  checks::expect_near("a corner", count_at(-2, -1.5), 1, 0);
  checks::expect_near("a point near it", count_at(1, 0.5), 2, 0);
  checks::expect_near("a point outside", count_at(0.5, 0), 5, 0);
  checks::expect_near("the cardioid", count_at(-0.2, 0.2), 1000, 0);
  checks::expect_near("the disc", count_at(-1, 0), 1000, 0);
}

}  // namespace

std::vector<Workload> recurrence_workloads(int shrink) {
  const auto fewer = [&](Index count) { return count >> (2 * shrink); };
  const auto of = [](const char* name, const std::vector<Shape>& shapes, checks::Check* check, int kernels) {
    return Workload{name, name, inputs(shapes), check, kernels};
  };
  return {
      of("tridiagonal", std::vector(4, Shape{256, fewer(1 << 18)}), check_tridiagonal, 2),
      of("ema", {{fewer(1 << 26)}}, check_ema, 0),
      of("lorenz", std::vector(3, Shape{std::max<Index>(64, fewer(1 << 20) >> shrink)}), check_lorenz, 1),
      of("escape_time", {{std::max(64, 4096 >> 2 * shrink)}}, check_escape_time, 1),
      of("envelope", {{fewer(100'000), 999}}, check_envelope, 1),
      of("biquad", {{64, fewer(960'000)}}, check_biquad, 0),
  };
}

}  // namespace bench
