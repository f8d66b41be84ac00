// What the solvers give for matrices with known answers, and how they take shapes, types, views and spans.

#include <cmath>
#include <complex>
#include <fstream>
#include <string>

#include "support/counts.hpp"
#include "support/data.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

using Complex = std::complex<double>;
constexpr double infinity = HUGE_VAL;

/// The largest error of any element, as a share of that element.
double worst_error(const Vector<double>& found, const std::vector<double>& expected) {
  const std::vector<double> elements = found.to_vector();
  REQUIRE(elements.size() == expected.size());
  double worst = 0;
  for (std::size_t k = 0; k < elements.size() && !std::isnan(worst); ++k)
    worst = std::max(std::abs(elements[k] / expected[k] - 1), worst);
  return worst;
}

}  // namespace

TEST_CASE("solve takes a vector only at rank 1, and broadcasts batches") {
  const Matrix<double> a{{0, 2}, {4, 0}};
  const Array<double, 3> both{{{0, 2}, {4, 0}}, {{1, 0}, {0, -1}}};
  const Array<double, 3> sides{{{2, 4, 6}, {4, 8, 12}}, {{0, 2, 0}, {4, 0, 4}}};
  check(solve(a, Vector<double>{2, 8}), {2, 1});
  check(solve(both, Vector<double>{2, 8}), {{2, 1}, {2, -8}});
  check(solve(both, Matrix<double>{{2, 4}, {4, 8}}), {{{1, 2}, {1, 2}}, {{2, 4}, {-4, -8}}});
  Expect expect;
  expect.near(solve(a, sides), {{{1, 2, 3}, {1, 2, 3}}, {{1, 0, 1}, {0, 1, 0}}});
  expect.near(solve(both(all, new_axis), sides)(1), {{{2, 4, 6}, {-4, -8, -12}}, {{0, 2, 0}, {-4, 0, -4}}});
  expect.near(lstsq(both(all, new_axis), sides)(0), {{{1, 2, 3}, {1, 2, 3}}, {{1, 0, 1}, {0, 1, 0}}});
}

TEST_CASE("solvers take formulas, views, spans, constants and integers, and run only when they must") {
  const Matrix<int> whole{{9, 9, 9}, {1, 9, 3}, {2, 9, 4}};
  const auto a = whole(range(1, 3), range(0, 3, 2));
  static_assert(yields<double, decltype(inv(a))> && yields<float, decltype(inv(Matrix<float16>{}))>);
  static_assert(yields<Complex, decltype(solve(a, Vector<std::complex<float>>{}))>);
  static_assert(yields<float, decltype(svdvals(Matrix<std::complex<float>>{}))>);
  Matrix<double> inverse;
  CHECK(launches_of([&] { inverse = inv(a); }) == 0);
  Expect{}.near(inverse, {{-2, 1.5}, {1, -0.5}});
  Expect{}.near(inv(2 * eye<double>(2)), {{0.5, 0}, {0, 0.5}});

  Matrix<double> stored{{4, 1}, {2, 1}};
  const auto of_span = solve(flip(stored.span(), axis(0)), stored.span()(all, 0));
  Expect{}.near(of_span, {-1, 6});
  check(stored, {{4, 1}, {2, 1}});

  const Matrix<double> larger = eval(tril(ones<double>({9, 18})));
  const auto view = flip(larger.span()(all, range(0, 9)), axis(0));
  Expect{}.near(solve(view, flip(arange<double>(1, 10))), ones<double>(9));
}

TEST_CASE("a factorisation runs once for all its results") {
  const auto [u, s, vh] = svd(Matrix<double>{{3, 0}, {0, -4}});
  Expect{}.near(s, {4, 3});
  CHECK(explain(u, vh).find("svd(") == std::string::npos);
  Expect{}.near(matmul(u * s, vh), {{3, 0}, {0, -4}});
}

TEST_CASE("either half of a matrix can be read, and a diagonal taken for ones") {
  const Matrix<Complex> upper{{4, Complex{0, 2}}, {NAN, 2}};
  const auto [w, v] = eigh(upper, triangular::upper);
  const Matrix<double> a{{2, 3}, {1, 0}};
  Expect expect;
  expect.near(cholesky(upper, triangular::upper), {{2, Complex{0, 1}}, {0, 1}});
  expect.near(matmul(v * w, conj(transpose(v))), {{4, Complex{0, 2}}, {Complex{0, -2}, 2}});
  expect.near(solve_triangular(a, Vector<double>{7, 2}, triangular::upper, unit_diagonal), {1, 2});
  expect.near(solve_triangular(a, Vector<double>{7, 2}, triangular::lower, unit_diagonal), {7, -5});
  expect.near(solve_triangular(flip(a), Vector<double>{7, 2}, triangular::lower, unit_diagonal), {7, -19});
  expect.near(solve_triangular(a(range(0, 1), range(0, 1)), Vector<double>{7}), {3.5});
}

TEST_CASE("determinants have their sign, are 0 for a singular matrix, and overflow only if they must") {
  const Array<double, 3> a{{{1, 2}, {3, 4}}, {{3, 4}, {1, 2}}, {{1, 2}, {2, 4}}, {{1, 2}, {NAN, 4}}};
  const auto [sign, logarithm] = slogdet(a);
  const Matrix<double> wide_range = diag(Vector<double>{1e200, 1e200, -1e-200, 1e-200});
  const Matrix<Complex> z{{0, Complex{0, 2}}, {3, 1}};
  Expect expect;
  expect.near(det(a), {-2, 2, 0, NAN});
  expect(sign, {-1, 1, 0, NAN});
  expect.near(logarithm, {std::log(2), std::log(2), -infinity, NAN});
  expect.near(det(wide_range), -1);
  expect.near(det(z), Complex{0, -6});
  expect.near(slogdet(z).sign, Complex{0, -1});
}

TEST_CASE("factorisations take the largest and the smallest numbers") {
  const Matrix<float> scales{{1e37F}, {1e-37F}};
  const Array<float, 3> a = Matrix<float>{{2, 1}, {1, 2}} * scales(all, new_axis);
  Expect expect;
  expect.near(eigvalsh(a) / scales, {{1, 3}, {1, 3}});
  expect.near(svdvals(a) / scales, {{3, 1}, {3, 1}});
  expect.near(abs(qr(a).r(all, 0)) / scales, {{2.236068, 1.788854}, {2.236068, 1.788854}});
}

TEST_CASE("powers, ranks and norms") {
  const Matrix<int> fibonacci{{1, 1}, {1, 0}};
  const Matrix<double> a{{1, -2, 0}, {2, 1, 0}, {0, 0, 0.001}};
  const Matrix<double> b{{1, -2, 3}, {-4, 5, 9}};
  Expect expect;
  expect(matrix_power(fibonacci, 0), {{1, 0}, {0, 1}});
  expect(matrix_power(fibonacci, 1), fibonacci);
  expect(matrix_power(fibonacci, 10), {{89, 55}, {55, 34}});
  expect.near(matrix_power(cast<double>(fibonacci), -3), {{-1, 2}, {2, -3}});
  expect(matrix_rank(a), 3);
  expect(matrix_rank(a, relative_cutoff(0.01)), 2);
  expect(matrix_rank(0 * a), 0);
  expect.near(pinv(a, relative_cutoff(0.01)), {{0.2, 0.4, 0}, {-0.4, 0.2, 0}, {0, 0, 0}});
  expect.near(matrix_norm(b), std::sqrt(136));
  expect.near(matrix_norm(a, matrix_ord::nuclear), 2 * std::sqrt(5) + 0.001);
  expect.near(matrix_norm(a, matrix_ord::two), std::sqrt(5));
  expect.near(matrix_norm(a, matrix_ord::minus_two), 0.001);
  expect(matrix_norm(b, matrix_ord::one), 12);
  expect(matrix_norm(b, matrix_ord::minus_one), 5);
  expect(matrix_norm(b, matrix_ord::inf), 18);
  expect(matrix_norm(b, matrix_ord::minus_inf), 6);
}

TEST_CASE("empty matrices and batches") {
  const Matrix<double> none = zeros<double>({0, 0});
  const Matrix<double> tall = zeros<double>({2, 0});
  const Array<double, 3> no_batch = zeros<double>({0, 2, 2});
  const Matrix<double> identity{{1, 0}, {0, 1}};
  Expect expect;
  expect(solve(none, Vector<double>{}), {});
  expect(solve(identity, tall), tall);
  expect(solve_triangular(no_batch, identity), no_batch);
  expect(inv(no_batch), no_batch);
  expect(cholesky(none), none);
  expect(matrix_power(no_batch, -2), no_batch);
  expect(det(none), 1);
  expect(det(no_batch), {});
  expect(slogdet(none).logabsdet, 0);
  expect(lu(tall).p, identity);
  expect(lu(tall).l, tall);
  expect(qr(tall).r, none);
  expect(qr(tall, full_matrices).q, identity);
  expect(eigh(no_batch).eigenvalues, transpose(tall));
  expect(svd(tall).u, tall);
  expect(svd(transpose(tall), full_matrices).vh, identity);
  expect(svdvals(tall), {});
  expect(lstsq(transpose(tall), Vector<double>{}), {0, 0});
  expect(pinv(tall), transpose(tall));
  expect(matrix_rank(tall), 0);
  expect(matrix_norm(tall, matrix_ord::two), 0);
}

TEST_CASE("a batch or a right-hand side may be longer than a grid") {
  constexpr std::int64_t count = 66'000;
  const Vector<float> k = eval(arange<float>(1, count + 1));
  const Array<float, 3> a = k(all, new_axis, new_axis) * Matrix<float>{{0, 1}, {2, 1}};
  const Matrix<float> b = k * Matrix<float>{{1}, {3}};
  CHECK(max(abs(solve(a, transpose(b)(all, all, new_axis)) - 1)).item() < 1e-6);
  CHECK(max(abs(solve(a(0), b) / k - 1)).item() < 1e-6);
  const auto larger = k(all, new_axis, new_axis) * eye<float>(9);
  CHECK(max(abs(solve(larger, ones<float>(9)) * k(all, new_axis) - 1)).item() < 1e-6);
  CHECK(max(abs(eigvalsh(a(range(0, 17'000)))(all, 1) / k(range(0, 17'000)) - 2.561553)).item() < 1e-5);
}

TEST_CASE("lstsq gives the shortest solution") {
  Expect{}.near(lstsq(Matrix<float>{{1, 2}, {2, 4}, {3, 6}}, Vector<float>{5, 10, 15}), {1, 2});
}

// Each bound is ten times the error of NumPy's lstsq.
TEST_CASE("lstsq is as accurate as NumPy's on Hilbert and Vandermonde matrices") {
  const auto error_on = [](std::int64_t rows, std::int64_t cols, const auto& element) {
    const auto row_sum = [&](std::int64_t i) {
      double sum = 0;
      for (std::int64_t j = 0; j < cols; ++j) sum += element(i, j);
      return sum;
    };
    const auto a = tabulate<double>({rows, cols}, [&](std::int64_t at) { return element(at / cols, at % cols); });
    return worst_error(lstsq(a, tabulate<double>({rows}, row_sum)), std::vector(cols, 1.0));
  };
  const auto hilbert = [](std::int64_t i, std::int64_t j) { return 1 / static_cast<double>(i + j + 1); };
  const auto vandermonde = [](std::int64_t i, std::int64_t j) { return std::pow(static_cast<double>(i) / 49, j); };
  CHECK(error_on(8, 8, hilbert) < 3.4e-6);
  CHECK(error_on(50, 10, hilbert) < 3.9e-6);
  CHECK(error_on(50, 12, vandermonde) < 8.3e-8);
}

TEST_CASE("lstsq finds the certified coefficients of NIST's Longley data") {
  const auto path = data_path("nist-strd/Longley.dat");
  if (!path) return;
  std::ifstream file(*path);
  std::string line;
  for (int skipped = 0; skipped < 60; ++skipped) std::getline(file, line);
  Matrix<double> table = tabulate<double>({16, 7}, [&](std::int64_t /*at*/) {
    double number = NAN;
    file >> number;
    return number;
  });
  const Vector<double> employment = table(all, 0);
  table(all, 0) = 1;
  CHECK(worst_error(lstsq(table, employment),
                    {-3482258.63459582, 15.0618722713733, -0.0358191792925910, -2.02022980381683, -1.03322686717359,
                     -0.0511041056535807, 1829.15146461355}) < 1.2e-10);
}

TEST_CASE("the phrases for the array API standard's linalg") {
  const Matrix<double> a{{3, -4}, {0, 1}};
  Expect expect;
  expect(sum(abs(a), axis(1)), {7, 1});
  expect(max(abs(a), axis(1)), {4, 1});
  expect.near(pow(sum(pow(abs(a), 3), axis(1)), 1.0 / 3), {std::cbrt(91), 1});
  expect(trace(a(new_axis), 0, axes(-2, -1)), {4});
  expect(diagonal(a(new_axis), 1, axes(-2, -1)), {{-4}});
}
