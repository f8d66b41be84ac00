// The factorisations with orthonormal columns: QR, eigenvectors and singular vectors.

#include "ops/orthogonal.hpp"

#include <climits>

#include "fusemat/detail/ops/linalg.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "routines/dense/dense.hpp"

namespace fusemat::detail::ops {
namespace {

/// A GPU decomposes a whole batch in one call if no side is longer.
constexpr std::int64_t longest_batched_svd = 32;

void require_room_for_square(std::int64_t side, std::string_view what) {
  if (side > INT_MAX / side) fail<ShapeError>(what, "a full factor of {0} by {0} has 2^31 or more elements", side);
}

/// `q` has `width` columns.
std::array<Ref, 2> reflected(Ref flat, std::int64_t width) {
  const Dims shape = flat->shape;
  const std::array<ResultForm, 2> forms{
      {{flat->type, {shape[0], shape[2], shape[1]}}, {flat->type, {shape[0], width, shape[1]}}}};
  const std::vector results = record_routine(routines::qr, {&flat, 1}, forms, inner_mode(), {width});
  return {matrices_transposed(results[1]), triu(slice_of(matrices_transposed(results[0]), 1, 0, width), 0)};
}

/// In place of `failed` it gives the routine's status.
SingularFactors decomposed(Ref flat, SingularVectors vectors) {
  const DType type = flat->type;
  const std::int64_t count = flat->shape[0];
  const std::int64_t rows = flat->shape[1];
  const std::int64_t columns = flat->shape[2];
  const bool finds_vectors = vectors != SingularVectors::None;
  if (rows < columns) {
    SingularFactors tall = decomposed(matrices_transposed(std::move(flat)), vectors);
    if (finds_vectors) tall.u = matrices_transposed(std::exchange(tall.vh, matrices_transposed(tall.u)));
    return tall;
  }
  if (count > 1 && columns <= longest_batched_svd && rows > longest_batched_svd && vectors != SingularVectors::Full) {
    auto [q, r] = reflected(std::move(flat), columns);
    SingularFactors square = decomposed(std::move(r), vectors);
    if (finds_vectors) square.u = multiplied(std::move(q), std::move(square.u), inner_mode());
    return square;
  }

  const std::int64_t width = vectors == SingularVectors::Full ? rows : (finds_vectors ? columns : 0);
  const std::array<ResultForm, 4> forms{{{real_type(type), {count, columns}},
                                         {DType::Int32, {count}},
                                         {type, {count, width, rows}},
                                         {type, {count, columns, columns}}}};
  const std::vector results =
      record_routine(routines::svd, {&flat, 1}, std::span(forms).first(finds_vectors ? 4 : 2), inner_mode(), {width});
  if (!finds_vectors) return {{}, results[0], {}, results[1]};
  return {matrices_transposed(results[2]), results[0], matrices_transposed(results[3]), results[1]};
}

/// The whole of the matrices that one `half` stands for.
Ref hermitian_from(const Ref& flat, triangular half) {
  const Ref row = positions_along(0, 2, flat->shape[1]);
  const Ref column = iota(flat->shape[1]);
  Ref is_given = step(half == triangular::lower ? Op::LessEqual : Op::GreaterEqual, column, row);
  Ref whole = step(Op::Where, std::move(is_given), flat, matrices_adjoint(flat));
  return is_complex(flat->type) ? step(Op::Where, step(Op::Equal, column, row), step(Op::Real, flat), whole) : whole;
}

/// The second is null unless it `finds_vectors`.
std::array<Ref, 2> eigenpairs(Ref a, triangular half, bool finds_vectors, const Indexing& operation) {
  const FiniteCheck checked(operation.name, a);
  const DType type = solver_type(a->type);
  const MatrixBatch all = MatrixBatch::of_squares(std::move(a), type, operation.name);
  if (all.is_empty()) return {all.filled(real_type(type), {all.rows}), all.filled(type, {all.rows, all.rows})};

  TamedMatrices tamed(hermitian_from(all.matrices, half));
  const std::array forms{ResultForm{real_type(type), {all.count, all.rows}}, all.status_form(),
                         ResultForm{type, all.matrices->shape}};
  const std::vector results =
      record_routine(routines::eigh, {&tamed.matrices, 1}, std::span(forms).first(finds_vectors ? 3 : 2), inner_mode(),
                     {finds_vectors});
  const Ref failed = all.reported(step(Op::LogicalOr, is_failure(results[1]), tamed.is_infinite), operation);
  return {checked(all.result(results[0] * tamed.unit, failed)),
          finds_vectors ? all.result(matrices_transposed(results[2]), failed) : Ref()};
}

}  // namespace

SingularFactors singular_factors(const MatrixBatch& a, SingularVectors vectors, const Indexing& operation) {
  const TamedMatrices tamed(a.matrices);
  SingularFactors factors = decomposed(tamed.matrices, vectors);
  factors.values = std::move(factors.values) * tamed.unit;
  factors.failed = a.reported(step(Op::LogicalOr, is_failure(factors.failed), tamed.is_infinite), operation);
  return factors;
}

std::array<Ref, 2> qr(Ref a, bool is_full) {
  const FiniteCheck checked("qr", a);
  const DType type = solver_type(a->type);
  const MatrixBatch all(std::move(a), type, "qr");
  const std::int64_t width = is_full ? all.rows : all.shorter_side();
  if (all.is_empty()) {
    return {is_full ? all.identities(type, width) : all.filled(type, {all.rows, width}),
            all.filled(type, {width, all.columns})};
  }
  if (is_full) require_room_for_square(width, "qr");
  const TamedMatrices tamed(all.matrices);
  auto [q, r] = reflected(tamed.matrices, width);
  return {checked(all.result(std::move(q), tamed.is_infinite)),
          checked(all.result(std::move(r) * reshape(tamed.unit, {all.count, 1, 1}), tamed.is_infinite))};
}

std::array<Ref, 2> eigh(Ref a, triangular half) {
  static constexpr Indexing operation = checks_convergence("eigh");
  return eigenpairs(std::move(a), half, true, operation);
}

Ref eigvalsh(Ref a, triangular half) {
  static constexpr Indexing operation = checks_convergence("eigvalsh");
  return eigenpairs(std::move(a), half, false, operation)[0];
}

std::array<Ref, 3> svd(Ref a, bool is_full) {
  static constexpr Indexing operation = checks_convergence("svd");
  const FiniteCheck checked(operation.name, a);
  const DType type = solver_type(a->type);
  const MatrixBatch all(std::move(a), type, operation.name);
  if (all.is_empty()) {
    const std::int64_t side = all.shorter_side();
    return {is_full ? all.identities(type, all.rows) : all.filled(type, {all.rows, side}),
            all.filled(real_type(type), {side}),
            is_full ? all.identities(type, all.columns) : all.filled(type, {side, all.columns})};
  }
  if (is_full) require_room_for_square(std::max(all.rows, all.columns), operation.name);
  const auto [u, values, vh, failed] =
      singular_factors(all, is_full ? SingularVectors::Full : SingularVectors::Thin, operation);
  return {all.result(u, failed), checked(all.result(values, failed)), all.result(vh, failed)};
}

Ref svdvals(Ref a) {
  static constexpr Indexing operation = checks_convergence("svdvals");
  const FiniteCheck checked(operation.name, a);
  const DType type = solver_type(a->type);
  const MatrixBatch all(std::move(a), type, operation.name);
  if (all.is_empty()) return all.filled(real_type(type), {all.shorter_side()});
  const SingularFactors factors = singular_factors(all, SingularVectors::None, operation);
  return checked(all.result(factors.values, factors.failed));
}

}  // namespace fusemat::detail::ops
