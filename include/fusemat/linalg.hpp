#pragma once

// Dense linear algebra. The matrices are the last two axes, and the others are a batch. A matrix that cannot be solved
// or factorised throws LinAlgError when the result is read, and from then on has NaN for its results.

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/linalg.hpp"

namespace fusemat {

struct UnitDiagonal {};
inline constexpr UnitDiagonal unit_diagonal{};

struct FullMatrices {};
inline constexpr FullMatrices full_matrices{};

struct RelativeCutoff {
  std::optional<double> share;
};

/// Singular values of up to `share` times the largest count as 0. By default it is epsilon times the longer side.
constexpr RelativeCutoff relative_cutoff(double share) { return {share}; }

template <class Sign, class Logarithm>
struct Slogdet {
  Sign sign;
  Logarithm logabsdet;
};

template <class Permutation, class Factor>
struct Lu {
  Permutation p;
  Factor l, u;
};

template <class Factor>
struct Qr {
  Factor q, r;
};

template <class Values, class Vectors>
struct Eigh {
  Values eigenvalues;
  Vectors eigenvectors;
};

template <class Values, class Vectors>
struct Svd {
  Vectors u;
  Values s;
  Vectors vh;
};

namespace detail {

/// The types of what comes of the matrices `E`.
template <class E>
struct OfMatrices {
  static_assert(E::rank >= 2, "fusemat: this takes a matrix or a batch of them; write reshape(a, {rows, cols})");
  static constexpr DType type = solver_type(type_in<E>);
  static constexpr int batch_rank = std::max(E::rank - 2, 0);

  template <int Axes>
  using Elements = Result<TypeOf<type>, batch_rank + Axes, E>;
  template <int Axes>
  using Reals = Result<TypeOf<real_type(type)>, batch_rank + Axes, E>;
};

template <class E, int Axes = 2>
using ElementsOfEach = typename OfMatrices<E>::template Elements<Axes>;
template <class E, int Axes>
using RealsOfEach = typename OfMatrices<E>::template Reals<Axes>;

template <class A, class B>
auto solution_of(Ref x) {
  static_assert(B::rank > 0, "fusemat: a right-hand side is a vector or a matrix; write full(a.rows(), value)");
  constexpr int rank = B::rank == 1 ? OfMatrices<A>::batch_rank + 1 : std::max(A::rank, B::rank);
  return Result<TypeOf<solver_type(type_in<A>, type_in<B>)>, rank, A, B>(std::move(x));
}

template <class E>
auto qr_of(const E& a, bool is_full) {
  using Factor = ElementsOfEach<E>;
  auto [q, r] = ops::qr(a.node(), is_full);
  return Qr<Factor>{Factor(std::move(q)), Factor(std::move(r))};
}

template <class E>
auto svd_of(const E& a, bool is_full) {
  using Values = RealsOfEach<E, 1>;
  using Vectors = ElementsOfEach<E>;
  auto [u, s, vh] = ops::svd(a.node(), is_full);
  return Svd<Values, Vectors>{Vectors(std::move(u)), Values(std::move(s)), Vectors(std::move(vh))};
}

}  // namespace detail

/// The `x` with `matmul(a, x)` equal to `b`, which is a vector only at rank 1. The batch axes broadcast.
template <Expression A, Expression B>
[[nodiscard]] auto solve(const A& a, const B& b) {
  return detail::solution_of<A, B>(detail::ops::solve(a.node(), b.node()));
}

/// Likewise, for one half of `a`.
template <Expression A, Expression B>
[[nodiscard]] auto solve_triangular(const A& a, const B& b, triangular half = triangular::upper) {
  return detail::solution_of<A, B>(detail::ops::solve_triangular(a.node(), b.node(), half, false));
}
template <Expression A, Expression B>
[[nodiscard]] auto solve_triangular(const A& a, const B& b, triangular half, UnitDiagonal /*unused*/) {
  return detail::solution_of<A, B>(detail::ops::solve_triangular(a.node(), b.node(), half, true));
}

/// Of the `x` that bring `matmul(a, x)` nearest to `b`, the shortest.
template <Expression A, Expression B>
[[nodiscard]] auto lstsq(const A& a, const B& b, RelativeCutoff cutoff = {}) {
  return detail::solution_of<A, B>(detail::ops::lstsq(a.node(), b.node(), cutoff.share));
}

template <Expression E>
[[nodiscard]] auto inv(const E& a) {
  return detail::ElementsOfEach<E>(detail::ops::inv(a.node()));
}

/// The Moore-Penrose inverse.
template <Expression E>
[[nodiscard]] auto pinv(const E& a, RelativeCutoff cutoff = {}) {
  return detail::ElementsOfEach<E>(detail::ops::pinv(a.node(), cutoff.share));
}

/// It has the type of a `matmul`, so only floating-point matrices have negative powers.
template <Expression E>
[[nodiscard]] auto matrix_power(const E& a, Extent exponent) {
  using namespace detail;
  using Power = Result<TypeOf<widened(type_in<E>)>, OfMatrices<E>::batch_rank + 2, E>;
  return Power(ops::matrix_power(a.node(), exponent.value));
}

template <Expression E>
[[nodiscard]] auto det(const E& a) {
  return detail::ElementsOfEach<E, 0>(detail::ops::det(a.node()));
}

/// The determinant as `sign * exp(logabsdet)`, which does not overflow.
template <Expression E>
[[nodiscard]] auto slogdet(const E& a) {
  using Sign = detail::ElementsOfEach<E, 0>;
  using Logarithm = detail::RealsOfEach<E, 0>;
  auto [sign, logarithm] = detail::ops::slogdet(a.node());
  return Slogdet<Sign, Logarithm>{Sign(std::move(sign)), Logarithm(std::move(logarithm))};
}

template <Expression E>
[[nodiscard]] auto matrix_rank(const E& a, RelativeCutoff cutoff = {}) {
  using namespace detail;
  return Result<std::int64_t, OfMatrices<E>::batch_rank, E>(ops::matrix_rank(a.node(), cutoff.share));
}

template <Expression E>
[[nodiscard]] auto matrix_norm(const E& a, matrix_ord order = matrix_ord::frobenius) {
  return detail::RealsOfEach<E, 0>(detail::ops::matrix_norm(a.node(), order));
}

/// `a` is `p l u`: a permutation, a lower triangle with ones on its diagonal, and an upper triangle.
template <Expression E>
[[nodiscard]] auto lu(const E& a) {
  using Permutation = detail::RealsOfEach<E, 2>;
  using Factor = detail::ElementsOfEach<E>;
  auto [p, l, u] = detail::ops::lu(a.node());
  return Lu<Permutation, Factor>{Permutation(std::move(p)), Factor(std::move(l)), Factor(std::move(u))};
}

/// The `l` with `a` equal to `l` times its adjoint, or with `triangular::upper` that adjoint.
template <Expression E>
[[nodiscard]] auto cholesky(const E& a, triangular half = triangular::lower) {
  return detail::ElementsOfEach<E>(detail::ops::cholesky(a.node(), half));
}

/// `a` is `q r`, with orthonormal columns and an upper triangle. `q` is square only with `full_matrices`.
template <Expression E>
[[nodiscard]] auto qr(const E& a) {
  return detail::qr_of(a, false);
}
template <Expression E>
[[nodiscard]] auto qr(const E& a, FullMatrices /*unused*/) {
  return detail::qr_of(a, true);
}

/// Of the Hermitian matrix that one half of `a` stands for. The values ascend, and each has a column of the vectors.
template <Expression E>
[[nodiscard]] auto eigh(const E& a, triangular half = triangular::lower) {
  using Values = detail::RealsOfEach<E, 1>;
  using Vectors = detail::ElementsOfEach<E>;
  auto [values, vectors] = detail::ops::eigh(a.node(), half);
  return Eigh<Values, Vectors>{Values(std::move(values)), Vectors(std::move(vectors))};
}

template <Expression E>
[[nodiscard]] auto eigvalsh(const E& a, triangular half = triangular::lower) {
  return detail::RealsOfEach<E, 1>(detail::ops::eigvalsh(a.node(), half));
}

/// `a` is `u diag(s) vh`, and `s` descends. `u` and `vh` are both square only with `full_matrices`.
template <Expression E>
[[nodiscard]] auto svd(const E& a) {
  return detail::svd_of(a, false);
}
template <Expression E>
[[nodiscard]] auto svd(const E& a, FullMatrices /*unused*/) {
  return detail::svd_of(a, true);
}

template <Expression E>
[[nodiscard]] auto svdvals(const E& a) {
  return detail::RealsOfEach<E, 1>(detail::ops::svdvals(a.node()));
}

}  // namespace fusemat
