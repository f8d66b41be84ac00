#include <cmath>
#include <vector>

#include "harness/checks.hpp"
#include "harness/compare.hpp"
#include "harness/workloads.hpp"

namespace bench {
namespace {

/// Samples of `a x` must be `expected(row, col)`. The rows of a batch are numbered on.
void check_product(const Input& a, const Result& x, Index width, double tolerance, const auto& expected) {
  const Index side = a.cols();
  checks::expect_size(x, a.size() / side * width);
  for (const Index at : checks::samples(x.size, side)) {
    const Index row = at / width;
    double sum = 0;
    for (Index k = 0; k < side; ++k)
      sum += a.positive_definite(row, k) * x.at((row - row % side + k) * width + at % width);
    checks::expect_near("a product with the solution", sum, expected(row, at % width), tolerance);
  }
}

template <class T>
void check_solve(const Inputs& in, const Results& results) {
  check_product(in[0], results.at(0), in[1].cols(), sizeof(T) == 4 ? 1e-5 : 1e-11, in[1]);
}

void check_inverse(const Inputs& in, const Results& results) {
  const Index side = in[0].cols();
  check_product(in[0], results.at(0), side, 1e-5, [&](Index row, Index col) { return row % side == col ? 1 : 0; });
}

/// Reading an element takes as long as so many steps on the host.
constexpr Index steps_of_read = 1000;

void check_cholesky(const Inputs& in, const Results& results) {
  const Index side = in[0].cols();
  const Result& l = results.at(0);
  checks::expect_size(l, in[0].size());
  checks::expect_near("the upper triangle", l.at(side - 1), 0, 0);
  for (const Index at : checks::samples(l.size, side * steps_of_read)) {
    double sum = 0;
    for (Index k = 0; k <= std::min(at / side, at % side); ++k)
      sum += l.at(at - at % side + k) * l.at(at % side * side + k);
    checks::expect_near("a product of the factors", sum, in[0].positive_definite(at / side, at % side), 1e-8);
  }
}

void check_eigh(const Inputs& in, const Results& results) {
  const Index side = in[0].cols();
  checks::expect_size(results.at(0), side);
  checks::expect_size(results.at(1), in[0].size());
  for (const Index at : checks::samples(in[0].size(), side * steps_of_read)) {
    double product = 0;
    double squares = 0;
    for (Index k = 0; k < side; ++k) {
      const double element = results.at(1).at(k * side + at % side);
      product += in[0].positive_definite(at / side, k) * element;
      squares += element * element;
    }
    checks::expect_near("a product with a vector", product, results.at(0).at(at % side) * results.at(1).at(at), 1e-8);
    checks::expect_near("the length of a vector", squares, 1, 1e-11);
  }
}

/// A track's state and covariance.
struct Track {
  std::vector<double> x;
  std::vector<std::vector<double>> p;
};

Track predicted(const Inputs& in, Index track) {
  const Index n = in[3].cols();
  Track next{std::vector<double>(n), std::vector(n, std::vector<double>(n))};
  for (Index i = 0; i < n; ++i) {
    next.p[i][i] = 0.01;
    for (Index j = 0; j < n; ++j) {
      next.x[i] += double{in[3](i, j)} * in[0](track * n + j);
      for (Index k = 0; k < n * n; ++k)
        next.p[i][j] += in[3](i, k / n) * in[1].positive_definite(track * n + k / n, k % n) * in[3](j, k % n);
    }
  }
  return next;
}

/// The errors of the measurements are independent, so taking them one at a time gives the same, with no solver.
void take_measurement(Track& track, const Input& h, Index row, double measured) {
  const Index n = h.cols();
  std::vector<double> ph(n);
  double variance = 1;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) ph[i] += track.p[i][j] * h(row, j);
    variance += h(row, i) * ph[i];
    measured -= h(row, i) * track.x[i];
  }
  for (Index i = 0; i < n; ++i) {
    track.x[i] += ph[i] / variance * measured;
    for (Index j = 0; j < n; ++j) track.p[i][j] -= ph[i] * ph[j] / variance;
  }
}

void check_kalman(const Inputs& in, const Results& results) {
  const Index n = in[3].cols();
  const auto updated = [&](Index number) {
    Track track = predicted(in, number);
    for (Index row = 0; row < in[4].rows(); ++row)
      take_measurement(track, in[4], row, in[2](number * in[4].rows() + row));
    return track;
  };
  // The update cancels numbers in the hundreds, after a solution with a condition number in the thousands.
  const checks::Effort effort{.steps = n * n * n * n, .absolute = 5e-3};
  checks::compare(results.at(0), in[0].size(), [&](Index i) { return updated(i / n).x[i % n]; }, effort);
  checks::compare(results.at(1), in[1].size(), [&](Index i) { return updated(i / n / n).p[i / n % n][i % n]; }, effort);
}

}  // namespace

std::vector<Workload> solver_workloads(int shrink) {
  const auto square = [&](Index side) { return Shape{side >> shrink, side >> shrink}; };
  const auto fewer = [&](Index count) { return count >> (2 * shrink); };
  const auto of = [](const char* name, const std::vector<Shape>& shapes, checks::Check* check, int definite = 0) {
    Workload workload{name, name, inputs(shapes), check, 0};
    workload.inputs[definite].is_positive_definite = true;
    return workload;
  };
  const Index tracks = fewer(1 << 18);
  return {
      of("solve", {square(4096), {4096 >> shrink, 16}}, check_solve<double>),
      of("cholesky", {square(8192)}, check_cholesky),
      of("eigh", {square(2048)}, check_eigh),
      of("solve_6x6", {{fewer(1 << 20), 6, 6}, {fewer(1 << 20), 6, 1}}, check_solve<float>),
      of("inverse_3x3", {{fewer(1 << 22), 3, 3}}, check_inverse),
      of("kalman", {{tracks, 6, 1}, {tracks, 6, 6}, {tracks, 3, 1}, {6, 6}, {3, 6}}, check_kalman, 1),
  };
}

}  // namespace bench
