#pragma once

// Factorisations and solvers of the matrices in the last two axes. They convert their operands to `solver_type`.

#include <array>
#include <optional>

#include "fusemat/detail/graph.hpp"
#include "fusemat/detail/promote.hpp"

namespace fusemat {

/// The half of a matrix that a function reads, with its diagonal.
enum class triangular : std::uint8_t { lower, upper };

/// NumPy's `ord`, for `matrix_norm`.
enum class matrix_ord : std::uint8_t {
  frobenius,  ///< the root of the sum of the squares
  nuclear,    ///< the sum of the singular values
  two,        ///< the largest singular value
  minus_two,  ///< the smallest
  one,        ///< the largest sum of the magnitudes in a column
  minus_one,  ///< the smallest
  inf,        ///< the largest sum of the magnitudes in a row
  minus_inf,  ///< the smallest
};

namespace detail {

constexpr DType solver_type(DType a) { return mean_type(a); }
constexpr DType solver_type(DType a, DType b) { return mean_type(promote(a, b)); }

namespace ops {

Ref solve(const Ref& a, Ref b);
Ref solve_triangular(const Ref& a, Ref b, triangular half, bool has_unit_diagonal);
Ref inv(const Ref& a);
Ref det(Ref a);
std::array<Ref, 2> slogdet(Ref a);
std::array<Ref, 3> lu(Ref a);
Ref cholesky(Ref a, triangular half);
Ref matrix_power(Ref a, std::int64_t exponent);

std::array<Ref, 2> qr(Ref a, bool is_full);
std::array<Ref, 2> eigh(Ref a, triangular half);
Ref eigvalsh(Ref a, triangular half);

std::array<Ref, 3> svd(Ref a, bool is_full);
Ref svdvals(Ref a);
Ref lstsq(Ref a, Ref b, std::optional<double> cutoff);
Ref pinv(Ref a, std::optional<double> cutoff);
Ref matrix_rank(Ref a, std::optional<double> cutoff);
Ref matrix_norm(Ref a, matrix_ord order);

}  // namespace ops
}  // namespace detail
}  // namespace fusemat
