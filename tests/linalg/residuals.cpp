// Every factorisation and solver, held to the ratios by which LAPACK tests itself. The shapes lie on both sides of each
// change between the GPU's batched calls and those for one matrix.

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <vector>

#include "support/expect.hpp"

namespace {

using Number = std::complex<double>;
using Index = std::int64_t;

/// One matrix on the host.
struct Plain {
  Plain(Index rows, Index cols) : rows(rows), cols(cols), elements(rows * cols) {}

  template <class Rule>
  static Plain of(Index rows, Index cols, const Rule& rule) {
    Plain made(rows, cols);
    for (Index k = 0; k < rows * cols; ++k) made.elements[k] = rule(k / cols, k % cols);
    return made;
  }
  static Plain identity(Index side) {
    return of(side, side, [](Index i, Index j) { return i == j ? 1 : 0; });
  }

  Number operator()(Index row, Index col) const { return elements[row * cols + col]; }

  [[nodiscard]] Plain adjoint() const {
    return of(cols, rows, [&](Index i, Index j) { return std::conj((*this)(j, i)); });
  }
  /// With zeros outside these diagonals.
  [[nodiscard]] Plain band(Index first, Index last) const {
    return of(rows, cols, [&](Index i, Index j) { return j - i >= first && j - i <= last ? (*this)(i, j) : 0; });
  }
  /// This row on the diagonal.
  [[nodiscard]] Plain spread(Index height, Index width) const {
    return of(height, width, [&](Index i, Index j) { return i == j ? elements[i] : 0; });
  }
  /// The largest sum of a column's magnitudes, or NaN.
  [[nodiscard]] double norm() const {
    double largest = 0;
    for (Index j = 0; j < cols && !std::isnan(largest); ++j) {
      double sum = 0;
      for (Index i = 0; i < rows; ++i) sum += std::abs((*this)(i, j));
      largest = std::max(sum, largest);
    }
    return largest;
  }
  [[nodiscard]] bool ascends(double sign) const {
    return std::ranges::is_sorted(elements, {}, [&](Number x) { return sign * x.real(); });
  }

  friend Plain operator*(const Plain& a, const Plain& b) {
    REQUIRE(a.cols == b.rows);
    return of(a.rows, b.cols, [&](Index i, Index j) {
      Number sum = 0;
      for (Index k = 0; k < a.cols; ++k) sum += a(i, k) * b(k, j);
      return sum;
    });
  }
  friend Plain operator-(const Plain& a, const Plain& b) {
    REQUIRE((a.rows == b.rows && a.cols == b.cols));
    return of(a.rows, a.cols, [&](Index i, Index j) { return a(i, j) - b(i, j); });
  }

  Index rows, cols;
  std::vector<Number> elements;
};

using Plains = std::vector<Plain>;

/// A vector becomes a row.
template <class T, int Rank>
Plains fetched(const fm::Array<T, Rank>& batch) {
  const std::vector<T> elements = batch.to_vector();
  Plains all(batch.shape(0), Plain(Rank == 3 ? batch.rows() : 1, Rank > 1 ? batch.cols() : 1));
  auto next = elements.begin();
  for (Plain& matrix : all) std::ranges::generate(matrix.elements, [&] { return Number(*next++); });
  return all;
}

struct Size {
  Index count, rows, cols;
  Index rank = std::min(rows, cols);
};

template <class T>
class Trial {
 public:
  explicit Trial(Size size) : size_(size), side_(std::max(size.rows, size.cols)) {}

  void run() {
    INFO(std::string(fm::detail::row(fm::detail::dtype_of<T>).name), ", ", size_.count, " of ", size_.rows, " by ",
         size_.cols, " at rank ", size_.rank);
    const bool is_full = size_.rank == std::min(size_.rows, size_.cols);
    const Batch a = batch([&] {
      return is_full ? random(size_.rows, size_.cols) : random(size_.rows, size_.rank) * random(size_.rank, size_.cols);
    });
    const Batch b = batch([&] { return random(size_.rows, 2); });
    const Plains before = fetched(a);
    check_lu(a);
    check_qr(a, qr(a), std::min(size_.rows, size_.cols));
    check_svd(a, svd(a));
    check_least_squares(a, b);
    if (size_.rows != size_.cols) {
      check_qr(a, qr(a, fm::full_matrices), size_.rows);
      check_svd(a, svd(a, fm::full_matrices));
    } else {
      check_eigh(before);
      if (is_full) check_solvers(a, b);
      if (is_full) check_cholesky(before, b);
    }
    CHECK(fetched(a).back().elements == before.back().elements);
  }

 private:
  using Batch = fm::Array<T, 3>;
  using Real = decltype(std::abs(T{}));
  static constexpr bool is_real = std::is_same_v<T, Real>;

  /// Their products are exact, so that a rank is too.
  Plain random(Index rows, Index cols) {
    const auto draw = [&] { return static_cast<double>(dice_() % 129) / 64 - 1; };
    return Plain::of(rows, cols, [&](Index, Index) { return Number{draw(), is_real ? 0 : draw()}; });
  }

  template <class Make>
  Batch batch(const Make& make) {
    std::vector<T> elements;
    fm::Shape<3> shape{};
    for (; shape[0] < size_.count; ++shape[0]) {
      const Plain matrix = make();
      shape = {shape[0], matrix.rows, matrix.cols};
      for (const Number x : matrix.elements) {
        if constexpr (is_real) {
          elements.push_back(static_cast<T>(x.real()));
        } else {
          elements.push_back(T(x));
        }
      }
    }
    return fm::from_host(elements, shape);
  }

  /// LAPACK's threshold is 30, in units of half an epsilon.
  void expect_small(const std::string& what, const Plain& residual, double scale = 1) const {
    INFO(what);
    const double unit = static_cast<double>(side_) * std::numeric_limits<Real>::epsilon() / 2;
    CHECK(residual.norm() <= 30 * unit * scale);
  }
  void expect_orthonormal(const std::string& what, const Plain& q) const {
    expect_small(what + " is orthonormal", q.adjoint() * q - Plain::identity(q.cols));
  }
  void expect_solution(const std::string& what, const Plain& a, const Plain& x, const Plain& b) const {
    expect_small(what, a * x - b, a.norm() * x.norm());
  }

  void check_lu(const Batch& batch) const {
    const auto factors = lu(batch);
    const Plains a = fetched(batch), p = fetched(factors.p), l = fetched(factors.l), u = fetched(factors.u);
    for (Index k = 0; k < size_.count; ++k) {
      expect_small("lu", p[k] * l[k].band(-side_, 0) * u[k].band(0, side_) - a[k], a[k].norm());
      expect_small("l and u are triangles", l[k] * u[k] - l[k].band(-side_, 0) * u[k].band(0, side_), 0);
      expect_small("p permutes", p[k].adjoint() * p[k] - Plain::identity(size_.rows), 0);
      CHECK(l[k](l[k].cols - 1, l[k].cols - 1) == 1.0);
    }
  }

  void check_qr(const Batch& batch, const fm::Qr<Batch>& factors, Index width) const {
    const Plains a = fetched(batch), q = fetched(factors.q), r = fetched(factors.r);
    for (Index k = 0; k < size_.count; ++k) {
      CHECK(q[k].cols == width);
      expect_small("qr", q[k] * r[k] - a[k], a[k].norm());
      expect_small("r is a triangle", r[k].band(-side_, -1), 0);
      expect_orthonormal("q", q[k]);
    }
  }

  void check_svd(const Batch& batch, const fm::Svd<fm::Matrix<Real>, Batch>& factors) const {
    const Plains a = fetched(batch), u = fetched(factors.u), s = fetched(factors.s), vh = fetched(factors.vh);
    const Plains alone = fetched(svdvals(batch));
    for (Index k = 0; k < size_.count; ++k) {
      expect_small("svd", u[k] * s[k].spread(u[k].cols, vh[k].rows) * vh[k] - a[k], a[k].norm());
      expect_orthonormal("u", u[k]);
      expect_orthonormal("v", vh[k].adjoint());
      expect_small("svdvals", alone[k] - s[k], s[k].norm());
      CHECK((s[k].ascends(-1) && s[k].elements.back().real() >= 0));
    }
  }

  /// The residual is orthogonal to the columns, and the solution lies in the span of the rows.
  void check_least_squares(const Batch& batch, const Batch& sides) const {
    const Plains a = fetched(batch), b = fetched(sides), x = fetched(lstsq(batch, sides)), p = fetched(pinv(batch));
    CHECK(matrix_rank(batch).to_vector() == std::vector(size_.count, size_.rank));
    for (Index k = 0; k < size_.count; ++k) {
      const double size = a[k].norm();
      const double condition = size * p[k].norm();
      expect_small("lstsq", a[k].adjoint() * (a[k] * x[k] - b[k]), size * (size * x[k].norm() + b[k].norm()));
      expect_small("lstsq is shortest", p[k] * a[k] * x[k] - x[k], condition * x[k].norm());
      expect_small("a p a", a[k] * p[k] * a[k] - a[k], condition * size);
      expect_small("p a p", p[k] * a[k] * p[k] - p[k], condition * p[k].norm());
      expect_small("p a is Hermitian", p[k] * a[k] - (p[k] * a[k]).adjoint(), condition);
    }
  }

  void check_solvers(const Batch& batch, const Batch& sides) const {
    const Plains a = fetched(batch), b = fetched(sides), x = fetched(solve(batch, sides)),
                 inverse = fetched(inv(batch));
    const auto [sign, logarithm] = slogdet(batch);
    const Plains signs = fetched(sign), logarithms = fetched(logarithm), values = fetched(svdvals(batch));
    for (Index k = 0; k < size_.count; ++k) {
      expect_solution("solve", a[k], x[k], b[k]);
      expect_solution("inv", a[k], inverse[k], Plain::identity(side_));
      Plain expected(1, 1);
      for (const Number value : values[k].elements) expected.elements[0] += std::log(value);
      expect_small("slogdet", logarithms[k] - expected, a[k].norm() * inverse[k].norm() + expected.norm());
      expect_orthonormal("its sign", signs[k]);
    }
  }

  /// The half that is not read holds NaN.
  Batch lower_halves(const Plains& whole) {
    auto next = whole.begin();
    return batch([&] {
      const Plain& matrix = *next++;
      return Plain::of(side_, side_, [&](Index i, Index j) { return j <= i ? matrix(i, j) : NAN; });
    });
  }

  void check_eigh(Plains a) {
    for (Plain& matrix : a) matrix = matrix * matrix.adjoint() - Plain::identity(side_);
    const Batch halves = lower_halves(a);
    const auto [values, vectors] = eigh(halves);
    const Plains w = fetched(values), v = fetched(vectors), alone = fetched(eigvalsh(halves));
    for (Index k = 0; k < size_.count; ++k) {
      expect_small("eigh", a[k] * v[k] - v[k] * w[k].spread(side_, side_), a[k].norm());
      expect_orthonormal("the eigenvectors", v[k]);
      expect_small("eigvalsh", alone[k] - w[k], w[k].norm());
      CHECK(w[k].ascends(1));
    }
  }

  void check_cholesky(Plains a, const Batch& sides) {
    const Plain minus_one = Plain(side_, side_) - Plain::identity(side_);
    for (Plain& matrix : a) matrix = matrix * matrix.adjoint() - minus_one;
    const Batch factors = cholesky(lower_halves(a));
    const Plains l = fetched(factors), b = fetched(sides);
    const Batch halves = lower_halves(l);
    const Plains x = fetched(solve_triangular(halves, sides, fm::triangular::lower));
    const Plains y = fetched(solve_triangular(matrix_transpose(halves), sides));
    for (Index k = 0; k < size_.count; ++k) {
      expect_small("cholesky", l[k] * l[k].adjoint() - a[k], a[k].norm());
      expect_small("l is a triangle", l[k].band(1, side_), 0);
      expect_solution("the lower triangle", l[k], x[k], b[k]);
      const Plain transposed = Plain::of(side_, side_, [&](Index i, Index j) { return l[k](j, i); });
      expect_solution("the upper triangle", transposed, y[k], b[k]);
    }
  }

  Size size_;
  Index side_;
  std::mt19937 dice_{7};
};

template <class T>
void try_sizes(std::initializer_list<Size> sizes) {
  for (const Size size : sizes) Trial<T>(size).run();
}

TEST_CASE("square matrices have small residuals") {
  try_sizes<float>({{3, 20, 20}});
  try_sizes<double>({{3, 20, 20}, {1, 70, 70}, {3, 37, 37}, {2, 70, 70}});
  try_sizes<std::complex<float>>({{1, 70, 70}});
  try_sizes<std::complex<double>>({{3, 20, 20}});
}

TEST_CASE("matrices in registers have small residuals") {
  try_sizes<float>({{37, 8, 8}});
  try_sizes<double>({{3, 4, 3}});
  try_sizes<std::complex<double>>({{3, 3, 3}});
}

TEST_CASE("tall, wide and rank-deficient matrices have small residuals") {
  try_sizes<double>({{3, 45, 20}, {3, 20, 45, 9}, {1, 70, 70, 9}});
  try_sizes<std::complex<double>>({{3, 20, 30, 9}});
}

TEST_CASE_TEMPLATE("each type has small residuals in each of a GPU's calls" * doctest::test_suite("large"), T, float,
                   double, std::complex<float>, std::complex<double>) {
  if (!fm::current_device().is_cuda()) return;  // where one call serves all shapes
  try_sizes<T>({{1, 1, 1},
                {70, 5, 5},
                {3, 8, 8},
                {3, 9, 9},
                {3, 20, 20},
                {3, 20, 20, 9},
                {3, 37, 37},
                {1, 150, 150},
                {2, 70, 70, 9},
                {3, 45, 20, 9},
                {3, 20, 30},
                {1, 70, 150}});
}

}  // namespace
