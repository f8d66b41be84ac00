// The steps of each routine, which are the same on every device. LAPACK overwrites a matrix and wants its columns
// contiguous, so each begins with a copy, and that is also what lets a call that has failed be made again.

#include "routines/dense/dense.hpp"

#include <climits>

#include "routines/dense/batch.hpp"

namespace fusemat::routines {
namespace {

using dense::Matrices, dense::Part, dense::Piece;

void solve_piece(const Piece& piece) {
  const Matrices a = piece.copy(0);
  const Matrices x = piece.copy(1, 0);
  piece.lapack.solve(a, x, piece.status(1));
}

/// The triangles are read where they lie, as a copy would cost as much as solving for a vector.
bool has_blas_layout(int operand, const Strided& layout) {
  const auto [inner, outer] = std::minmax(layout.strides[1], layout.strides[2]);
  return operand != 0 || layout.shape[1] == 1 || (inner == 1 && outer >= layout.shape[1] && outer <= INT_MAX);
}

void solve_triangular_piece(const Piece& piece) {
  const dense::Source a = piece.operand(0);
  const bool is_transposed = a.row_stride > a.column_stride;
  const dense::Triangles triangles{
      .data = a.data,
      .bytes_apart = a.batch_stride * size_of(piece.type()),
      .leading = piece.rows() == 1 ? 1 : static_cast<int>(std::max(a.row_stride, a.column_stride)),
      .is_transposed = is_transposed,
      .is_lower = (piece.signature.options[0] != 0) != is_transposed,
      .has_unit_diagonal = piece.signature.options[1] != 0};
  piece.lapack.solve_triangular(triangles, piece.copy(1, 0));
}

void lu_piece(const Piece& piece) {
  const Matrices a = piece.copy(0, 0);
  const Matrices swaps = piece.result(1, DType::Int32, a.shorter_side());
  piece.lapack.lu(a, swaps, piece.status(2));
  if (piece.signature.results[3]) piece.lapack.follow_swaps(swaps, piece.result(3, DType::Int32, a.rows));
}

void cholesky_piece(const Piece& piece) {
  const Matrices a = piece.copy(0, 0, Part::LowerTriangle);
  piece.lapack.cholesky(a, piece.status(1));
}

void qr_piece(const Piece& piece) {
  const Matrices a = piece.copy(0, 0);
  piece.lapack.qr(a, piece.result(1, a.type, a.rows, static_cast<int>(piece.signature.options[0])));
}

void eigh_piece(const Piece& piece) {
  const Matrices a = piece.copy(0, 2);
  const Matrices values = piece.result(0, real_type(a.type), a.rows);
  piece.lapack.eigh(a, values, piece.signature.options[0] != 0, piece.status(1));
}

void svd_piece(const Piece& piece) {
  const auto vectors = static_cast<int>(piece.signature.options[0]);
  const Matrices a = piece.copy(0);
  const Matrices values = piece.result(0, real_type(a.type), a.columns);
  const Matrices u = piece.result(2, a.type, a.rows, vectors);
  const Matrices vh = piece.result(3, a.type, a.columns, std::min(vectors, a.columns));
  piece.lapack.svd(a, values, u, vh, piece.status(1));
}

bool has_any_layout(int /*operand*/, const Strided& /*layout*/) { return true; }

template <void (*steps)(const Piece&)>
constexpr Routine routine_of(std::string_view name, int results, decltype(Routine::accepts) accepts = has_any_layout) {
  const auto prepare = [](Device device, const Signature& signature) {
    return dense::prepare_batch(device, signature, steps);
  };
  return {.name = name, .accepts = accepts, .prepare = prepare, .results = results};
}

}  // namespace

constinit const Routine solve = routine_of<solve_piece>("solve", 2);
constinit const Routine solve_triangular = routine_of<solve_triangular_piece>("solve_triangular", 1, has_blas_layout);
constinit const Routine lu = routine_of<lu_piece>("lu", 4);
constinit const Routine cholesky = routine_of<cholesky_piece>("cholesky", 2);
constinit const Routine qr = routine_of<qr_piece>("qr", 2);
constinit const Routine eigh = routine_of<eigh_piece>("eigh", 3);
constinit const Routine svd = routine_of<svd_piece>("svd", 4);

}  // namespace fusemat::routines
