#include "harness/checks.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "harness/compare.hpp"

namespace bench::checks {
namespace {

/// Expects the mean of `term` over samples of a random result to lie within five standard errors of `mean`.
void expect_mean(const Result& result, const std::function<double(double)>& term, double mean, double variance) {
  const std::vector<Index> positions = samples(result.size);
  const auto count = static_cast<double>(positions.size());
  double total = 0;
  for (const Index i : positions) total += term(result.at(i));
  expect_near("the mean of the samples", total / count, mean, 5 * std::sqrt(variance / count));
}

template <class Term>
double sum(Index count, Term term) {
  double total = 0;
  for (Index k = 0; k < count; ++k) total += term(k);
  return total;
}

double square(double x) { return x * x; }

/// `element(k)` less the mean of all `count`, over their standard deviation.
template <class Element>
double z_score(Index k, Index count, Element element, double epsilon) {
  const double mean = sum(count, element) / static_cast<double>(count);
  const double variance = sum(count, [&](Index j) { return square(element(j) - mean); }) / static_cast<double>(count);
  return (element(k) - mean) / std::sqrt(variance + epsilon);
}

void gelu(const Inputs& in, const Results& results, double relative) {
  const auto expected = [&](Index i) {
    const double h = in[0](i) + in[1](i % in[0].cols());
    return 0.5 * h * (1 + std::tanh(0.7978845608 * (h + 0.044715 * h * h * h)));
  };
  compare(results.at(0), in[0].size(), expected, {.relative = relative});
}

/// A rectangle of numbers, with zeros all around it.
class Grid {
 public:
  Grid(const Input& input, Index top, Index left, Index rows, Index cols)
      : cols_(cols), cells_((rows + 2) * (cols + 2)) {
    for (Index i = 0; i < rows * cols; ++i) (*this)[i] = input(top + i / cols, left + i % cols);
  }
  explicit Grid(const Input& input) : Grid(input, 0, 0, input.rows(), input.cols()) {}

  double& operator()(Index row, Index col) { return cells_[(row + 1) * (cols_ + 2) + col + 1]; }
  double& operator[](Index i) { return (*this)(i / cols_, i % cols_); }
  double laplacian(Index row, Index col) {
    Grid& g = *this;
    return g(row - 1, col) + g(row + 1, col) + g(row, col - 1) + g(row, col + 1) - 4 * g(row, col);
  }
  [[nodiscard]] double dot(const Grid& other) const {
    return std::inner_product(cells_.begin(), cells_.end(), other.cells_.begin(), 0.0);
  }
  /// Becomes `a * *this + b * other`.
  void combine(double a, double b, const Grid& other) {
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i] = a * cells_[i] + b * other.cells_[i];
  }

 private:
  Index cols_;
  std::vector<double> cells_;
};

}  // namespace

void copy(const Inputs& in, const Results& results) { compare(results.at(0), in[0].size(), in[0], {.relative = 0}); }

void scale(const Inputs& in, const Results& results) {
  compare(results.at(0), in[0].size(), [&](Index i) { return 2 * in[0](i); });
}

void triad(const Inputs& in, const Results& results) {
  compare(results.at(0), in[0].size(), [&](Index i) { return in[0](i) + 3 * in[1](i); });
}

void chain(const Inputs& in, const Results& results) {
  const auto expected = [&](Index i) { return square((in[0](i) * in[1](i) + 2) / (in[2](i) - in[3](i) + 3)); };
  compare(results.at(0), in[0].size(), expected);
}

void bias_gelu(const Inputs& in, const Results& results) { gelu(in, results, 1e-5); }

// The inputs and the result are each rounded to 8 bits.
void bias_gelu_bf16(const Inputs& in, const Results& results) { gelu(in, results, 1e-2); }

void black_scholes(const Inputs& in, const Results& results) {
  const auto discounted = [&](Index i) { return in[1](i) * std::exp(-0.02 * in[2](i)); };
  const auto call = [&](Index i) {
    const double spread = 0.3 * std::sqrt(double{in[2](i)});
    const double d1 = std::log(in[0](i) / discounted(i)) / spread + spread / 2;
    const auto cdf = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
    return in[0](i) * cdf(d1) - discounted(i) * cdf(d1 - spread);
  };
  const auto put = [&](Index i) { return call(i) - in[0](i) + discounted(i); };
  compare(results.at(0), in[0].size(), call, {.absolute = 2e-6});
  compare(results.at(1), in[0].size(), put, {.absolute = 2e-6});
}

void adam(const Inputs& in, const Results& results) {
  const auto m = [&](Index i) { return 0.9 * in[2](i) + 0.1 * in[1](i); };
  const auto v = [&](Index i) { return 0.999 * in[3](i) + 0.001 * square(in[1](i)); };
  compare(results.at(0), in[0].size(), [&](Index i) { return in[0](i) - 0.001 * m(i) / (std::sqrt(v(i)) + 1e-8); });
  compare(results.at(1), in[0].size(), m);
  compare(results.at(2), in[0].size(), v);
}

void complex_mag(const Inputs& in, const Results& results) {
  const auto magnitude = [](const Input& input, Index i) { return std::hypot(input(i), input.imaginary_part()(i)); };
  compare(results.at(0), in[0].size(), [&](Index i) { return magnitude(in[0], i) * magnitude(in[1], i); });
}

// On the edge of the set the count depends on rounding, so a few samples may differ.
void mandelbrot(const Inputs& in, const Results& results) {
  expect_size(results.at(0), in[0].size());
  const std::vector<Index> positions = samples(in[0].size());
  const auto differs = [&](Index i) {
    const std::complex<double> c{in[0](i) - 1.75, in[1](i) - 1.0};
    int count = 0;
    for (std::complex<double> z = c; count < 64 && std::norm(z) < 4; z = z * z + c) ++count;
    return results[0].at(i) != count;
  };
  const auto wrong = static_cast<double>(std::ranges::count_if(positions, differs));
  expect_near("the share of wrong counts", wrong / static_cast<double>(positions.size()), 0, 0.01);
}

void transpose_add(const Inputs& in, const Results& results) {
  const Index n = in[0].cols();
  compare(results.at(0), in[0].size(), [&](Index i) { return in[0](i) + 2 * in[1](i % n, i / n); });
}

void jacobi(const Inputs& in, const Results& results) {
  const Input& a = in[0];
  compare(results.at(0), (a.rows() - 2) * (a.cols() - 2), [&](Index i) {
    const Index row = i / (a.cols() - 2) + 1;
    const Index col = i % (a.cols() - 2) + 1;
    return (a(row - 1, col) + a(row + 1, col) + a(row, col - 1) + a(row, col + 1)) / 4;
  });
}

void gather_rows(const Inputs& in, const Results& results) {
  const std::vector<std::int32_t> order = in[1].permutation();
  const Index n = in[0].cols();
  compare(results.at(0), in[0].size(), [&](Index i) { return 2 * in[0](order[i / n], i % n) + 1; });
}

void dropout(const Inputs& in, const Results& results) {
  compare(results.at(0), in[0].size(), [&](Index i) { return results[0].at(i) == 0 ? 0 : in[0](i) / 0.9; });
  expect_mean(results[0], [](double x) { return x == 0 ? 1 : 0; }, 0.1, 0.1 * 0.9);
}

// The wider bounds on long sums let in the baselines, which add in `float` from left to right.
void sq_distance(const Inputs& in, const Results& results) {
  const double total = sum(in[0].size(), [&](Index k) { return square(in[0](k) - in[1](k)); });
  compare(results.at(0), 1, [&](Index) { return total; }, {.relative = 1e-3});
}

void column_dot(const Inputs& in, const Results& results) {
  const Index rows = in[0].rows();
  const auto expected = [&](Index col) { return sum(rows, [&](Index k) { return in[0](k, col) * in[1](k, col); }); };
  compare(results.at(0), in[0].cols(), expected, {.steps = rows});
}

void monte_carlo(const Inputs& in, const Results& results) {
  const auto pairs = static_cast<double>(in[0].size());
  const double inside = std::numbers::pi / 4;
  const double five_errors = 5 * std::sqrt(pairs * inside * (1 - inside));
  compare(results.at(0), 1, [&](Index) { return pairs * inside; }, {.absolute = five_errors});
}

void softmax(const Inputs& in, const Results& results) {
  const Index n = in[0].cols();
  const auto expected = [&](Index i) {
    return std::exp(in[0](i)) / sum(n, [&](Index k) { return std::exp(in[0](i / n, k)); });
  };
  compare(results.at(0), in[0].size(), expected, {.steps = 4 * n});
}

void layer_norm(const Inputs& in, const Results& results) {
  const Index n = in[0].cols();
  const auto expected = [&](Index i) {
    return z_score(i % n, n, [&](Index k) { return in[0](i / n, k); }, 1e-5) * in[1](i % n) + in[2](i % n);
  };
  compare(results.at(0), in[0].size(), expected, {.steps = 2 * n, .absolute = 1e-5});
}

void standardize(const Inputs& in, const Results& results) {
  const Index n = in[0].cols();
  const auto expected = [&](Index i) {
    return z_score(i / n, in[0].rows(), [&](Index k) { return in[0](k, i % n); }, 0);
  };
  compare(results.at(0), in[0].size(), expected, {.steps = in[0].rows(), .absolute = 1e-4});
}

void row_cumsum(const Inputs& in, const Results& results) {
  const Index n = in[0].cols();
  const auto expected = [&](Index i) { return sum(i % n + 1, [&](Index k) { return square(in[0](i / n, k)); }); };
  compare(results.at(0), in[0].size(), expected, {.steps = n});
}

void nearest(const Inputs& in, const Results& results) {
  compare(results.at(0), in[0].rows(), [&](Index point) {
    std::vector<double> distances(in[1].rows());
    for (Index centre = 0; centre < in[1].rows(); ++centre) {
      distances[centre] = sum(in[0].cols(), [&](Index k) { return square(in[0](point, k) - in[1](centre, k)); });
    }
    return static_cast<double>(std::ranges::min_element(distances) - distances.begin());
  });
}

void nbody(const Inputs& in, const Results& results) {
  const Index n = in[0].size();
  for (int axis = 0; axis < 3; ++axis) {
    const auto force = [&](Index i) {
      return sum(n, [&](Index j) {
        const double d2 = sum(3, [&](Index k) { return square(in[k](j) - in[k](i)); }) + 0.01;
        return (in[axis](j) - in[axis](i)) * in[3](j) / (d2 * std::sqrt(d2));
      });
    };
    compare(results.at(axis), n, force, {.steps = 16 * n, .absolute = 1e-5 * static_cast<double>(n)});
  }
}

void cg(const Inputs& in, const Results& results) {
  Grid u(in[0]);
  Grid r(in[1]);
  Grid p(in[2]);
  Grid q = p;
  for (int turn = 0; turn < 100; ++turn) {
    for (Index row = 0; row < in[0].rows(); ++row) {
      for (Index col = 0; col < in[0].cols(); ++col) q(row, col) = -p.laplacian(row, col);
    }
    const double rr = r.dot(r);
    const double alpha = rr / p.dot(q);
    u.combine(1, alpha, p);
    r.combine(1, -alpha, q);
    p.combine(r.dot(r) / rr, 1, r);
  }
  const auto expect = [size = in[0].size()](const Result& result, Grid& grid) {
    const double typical = std::sqrt(grid.dot(grid) / static_cast<double>(size));
    compare(result, size, [&](Index i) { return grid[i]; }, {.absolute = 1e-2 * typical});
  };
  expect(results.at(0), u);
  expect(results.at(1), r);
  expect(results.at(2), p);
}

// An element depends only on those within `steps` of it, so the window around it may keep its own edge fixed.
void heat(const Inputs& in, const Results& results) {
  constexpr Index steps = 32;
  const Input& start = in[0];
  const auto expected = [&](Index i) {
    const Index top = std::max<Index>(i / start.cols() - steps, 0);
    const Index left = std::max<Index>(i % start.cols() - steps, 0);
    const Index rows = std::min(2 * steps + 1, start.rows() - top);
    const Index cols = std::min(2 * steps + 1, start.cols() - left);
    Grid u(start, top, left, rows, cols);
    Grid next = u;
    for (Index step = 0; step < steps; ++step) {
      for (Index row = 1; row < rows - 1; ++row) {
        for (Index col = 1; col < cols - 1; ++col) next(row, col) = u(row, col) + 0.2 * u.laplacian(row, col);
      }
      std::swap(u, next);
    }
    return u(i / start.cols() - top, i % start.cols() - left);
  };
  compare(results.at(0), start.size(), expected, {.steps = steps * steps * steps});
}

void row_sum(const Inputs& in, const Results& results) {
  const Index n = in[0].cols();
  const auto expected = [&](Index row) { return sum(n, [&](Index k) { return in[0](row, k); }); };
  compare(results.at(0), in[0].rows(), expected, {.steps = n});
}

void column_sum(const Inputs& in, const Results& results) {
  const Index n = in[0].rows();
  const auto expected = [&](Index col) { return sum(n, [&](Index k) { return in[0](k, col); }); };
  compare(results.at(0), in[0].cols(), expected, {.steps = n});
}

void uniform(const Inputs& in, const Results& results) {
  compare(results.at(0), in[0].size(), [](Index) { return 0.5; }, {.relative = 0, .absolute = 0.5});
  expect_mean(results[0], std::identity{}, 1. / 2, 1. / 12);
  expect_mean(results[0], square, 1. / 3, 4. / 45);
}

void normal(const Inputs& in, const Results& results) {
  expect_size(results.at(0), in[0].size());
  expect_mean(results[0], std::identity{}, 0, 1);
  expect_mean(results[0], square, 1, 2);
}

void matmul(const Inputs& in, const Results& results) {
  const Index n = in[1].cols();
  const auto expected = [&](Index i) {
    return sum(in[0].cols(), [&](Index k) { return in[0](i / n, k) * in[1](k, i % n); });
  };
  compare(results.at(0), in[0].rows() * n, expected, {.steps = in[0].cols()});
}

}  // namespace bench::checks
