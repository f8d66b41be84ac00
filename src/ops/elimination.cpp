// What comes of Gaussian elimination: solutions, inverses, determinants, and the factors of LU and Cholesky.

#include <climits>

#include "fusemat/detail/ops/linalg.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/matrix_batch.hpp"
#include "routines/dense/dense.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr Indexing checks_pivots(const char* name) { return {.name = name, .flaw = "is singular"}; }

/// cuSOLVER's elimination can lose a NaN, and give a finite result.
Ref holds_nan(const MatrixBatch& a) { return fold_each(Fold::Max, step(Op::IsNan, a.matrices)); }

/// Matrices and their right-hand sides, one for one. A single matrix is factorised only once, for all of them.
class LinearSystems {
 public:
  LinearSystems(const Ref& a, Ref b, std::string_view what)
      : sides_(a, std::move(b), what),
        a_(MatrixBatch::of_squares(a, solver_type(a->type, sides_.matrices->type), what)) {
    if (is_empty()) return;
    const std::int64_t side = a_.rows;
    const auto spread = [&](Ref own, std::int64_t columns) {
      return MatrixBatch(broadcast_to(std::move(own), with_batch(sides_.batch, {side, columns}), what), a_.type, what);
    };
    b_ = spread(cast_to(sides_.matrices, a_.type), sides_.columns()).matrices;
    if (const std::int64_t elements = element_count(b_->shape); a_.count == 1 && elements <= INT_MAX) {
      a_.batch = {};
      b_ = reshape(transpose(std::move(b_), {1, 0, 2}), {1, side, elements / side});
    } else {
      a_ = spread(a_.unflattened(a_.matrices), side);
    }
  }

  [[nodiscard]] bool is_empty() const { return element_count(shape()) == 0; }
  [[nodiscard]] Ref empty_solution() const { return uniform_like(a_.matrices, a_.type, shape(), 0); }

  [[nodiscard]] const MatrixBatch& a() const { return a_; }
  [[nodiscard]] std::array<Ref, 2> operands() const { return {a_.matrices, b_}; }
  [[nodiscard]] ResultForm solution_form() const { return {a_.type, {a_.count, b_->shape[2], a_.rows}}; }

  /// From the result of a routine.
  [[nodiscard]] Ref solution(Ref transposed, Ref lost) const {
    MatrixBatch all = a_;
    all.batch = sides_.batch;
    all.count = element_count(all.batch);
    Ref x = matrices_transposed(reshape(std::move(transposed), {all.count, sides_.columns(), a_.rows}));
    if (sides_.is_vector) x = reshape(std::move(x), {all.count, a_.rows});
    return all.result(std::move(x), broadcast_to(std::move(lost), {all.count}, "solve"));
  }

 private:
  [[nodiscard]] Dims shape() const { return sides_.solution_shape(a_.rows); }

  RightSides sides_;
  MatrixBatch a_;
  Ref b_;
};

Ref solved(const Ref& a, Ref b, const Indexing& operation) {
  const FiniteCheck checked(operation.name, a, b);
  const LinearSystems systems(a, std::move(b), operation.name);
  if (systems.is_empty()) return systems.empty_solution();
  std::array operands = systems.operands();
  const std::array forms{systems.solution_form(), systems.a().status_form()};
  const std::vector results = record_routine(routines::solve, operands, forms, inner_mode());

  const Ref has_nan = holds_nan(systems.a());
  Ref is_singular = step(Op::LogicalAnd, is_failure(results[1]), step(Op::LogicalNot, has_nan));
  Ref lost = step(Op::LogicalOr, systems.a().reported(std::move(is_singular), operation), has_nan);
  return checked(systems.solution(results[0], std::move(lost)));
}

Ref inverted(const Ref& a, const Indexing& operation) {
  const MatrixBatch all = MatrixBatch::of_squares(a, solver_type(a->type), operation.name);
  return solved(a, all.identities(all.type, all.rows), operation);
}

struct LuFactors {
  explicit LuFactors(const MatrixBatch& a) : has_nan(holds_nan(a)) {
    std::array operands{a.matrices};
    const std::array<ResultForm, 4> forms{{{a.type, {a.count, a.columns, a.rows}},
                                           {DType::Int32, {a.count, a.shorter_side()}},
                                           a.status_form(),
                                           {DType::Int32, {a.count, a.rows}}}};
    const std::vector results = record_routine(routines::lu, operands, forms, inner_mode());
    both = matrices_transposed(results[0]);
    swaps = results[1];
    is_singular = is_failure(results[2]);
    order = results[3];
  }

  /// `x`, or its negative where an odd number of rows changed places. It is 0 for a singular matrix.
  [[nodiscard]] Ref with_sign_of_swaps(const Ref& x) const {
    Ref moved = step(Op::NotEqual, swaps, cast_to(iota(swaps->shape[1]), DType::Int32) + 1);
    Ref is_odd = step(Op::BitAnd, fold_each(Fold::Sum, cast_to(std::move(moved), DType::Int32)), 1);
    return step(Op::Where, is_singular, 0, step(Op::Where, is_failure(std::move(is_odd)), step(Op::Negate, x), x));
  }

  Ref both, swaps, is_singular, order, has_nan;
};

}  // namespace

Ref solve(const Ref& a, Ref b) {
  static constexpr Indexing operation = checks_pivots("solve");
  return solved(a, std::move(b), operation);
}

Ref inv(const Ref& a) {
  static constexpr Indexing operation = checks_pivots("inv");
  return inverted(a, operation);
}

Ref solve_triangular(const Ref& a, Ref b, triangular half, bool has_unit_diagonal) {
  static constexpr Indexing operation = checks_pivots("solve_triangular");
  const FiniteCheck checked(operation.name, a, b);
  const LinearSystems systems(a, std::move(b), operation.name);
  if (systems.is_empty()) return systems.empty_solution();
  std::array operands = systems.operands();
  const ResultForm form = systems.solution_form();
  Ref x = record_routine(routines::solve_triangular, operands, {&form, 1}, inner_mode(),
                         {half == triangular::lower, has_unit_diagonal})[0];
  if (has_unit_diagonal) return checked(systems.solution(std::move(x), constant(DType::Bool, {})));
  Ref is_singular = fold_each(Fold::Max, step(Op::Equal, diagonals_of(systems.a().matrices), 0));
  return checked(systems.solution(std::move(x), systems.a().reported(std::move(is_singular), operation)));
}

Ref det(Ref a) {
  const FiniteCheck checked("det", a);
  const DType type = solver_type(a->type);
  const MatrixBatch all = MatrixBatch::of_squares(std::move(a), type, "det");
  if (all.is_empty()) return all.filled(type, {}, 1);
  const LuFactors factors(all);
  const Ref product = reduced(Fold::Product, diagonals_of(factors.both), 1U << 1, inner_mode(), Folded::Dropped);
  return checked(all.result(factors.with_sign_of_swaps(product), factors.has_nan));
}

std::array<Ref, 2> slogdet(Ref a) {
  const FiniteCheck checked("slogdet", a);
  const DType type = solver_type(a->type);
  const MatrixBatch all = MatrixBatch::of_squares(std::move(a), type, "slogdet");
  if (all.is_empty()) return {all.filled(type, {}, 1), all.filled(real_type(type), {})};
  const LuFactors factors(all);
  const Ref pivots = diagonals_of(factors.both);
  // The second `Sign` undoes the rounding in a long product of complex numbers.
  Ref sign = factors.with_sign_of_swaps(step(Op::Sign, fold_each(Fold::Product, step(Op::Sign, pivots))));
  Ref logarithm = step(Op::Where, factors.is_singular, -std::numeric_limits<double>::infinity(),
                       fold_each(Fold::Sum, step(Op::Log, step(Op::Abs, pivots))));
  return {checked(all.result(std::move(sign), factors.has_nan)),
          checked(all.result(std::move(logarithm), factors.has_nan))};
}

std::array<Ref, 3> lu(Ref a) {
  const FiniteCheck checked("lu", a);
  const DType type = solver_type(a->type);
  const MatrixBatch all(std::move(a), type, "lu");
  const std::int64_t steps = all.shorter_side();
  if (all.is_empty()) {
    return {all.identities(real_type(type), all.rows), all.filled(type, {all.rows, steps}),
            all.filled(type, {steps, all.columns})};
  }
  require_valid(Dims{all.count, all.rows, all.rows}, "lu");
  const LuFactors factors(all);
  const Ref row = positions_along(0, 2, all.rows);
  Ref p = step(Op::Equal, row, reshape(factors.order, {all.count, 1, all.rows}));
  Ref l = step(Op::Where, step(Op::Equal, row, iota(steps)), 1, tril(slice_of(factors.both, 2, 0, steps), -1));
  Ref u = triu(slice_of(factors.both, 1, 0, steps), 0);
  return {all.result(cast_to(std::move(p), real_type(type)), factors.has_nan),
          checked(all.result(std::move(l), factors.has_nan)), checked(all.result(std::move(u), factors.has_nan))};
}

Ref cholesky(Ref a, triangular half) {
  static constexpr Indexing operation{.name = "cholesky", .flaw = "is not positive definite"};
  const FiniteCheck checked(operation.name, a);
  const DType type = solver_type(a->type);
  const MatrixBatch all = MatrixBatch::of_squares(std::move(a), type, operation.name);
  if (all.is_empty()) return all.filled(type, {all.rows, all.rows});

  // The upper factor of a matrix is the transpose of the lower one of its transpose.
  const bool is_upper = half == triangular::upper;
  std::array operands{is_upper ? matrices_transposed(all.matrices) : all.matrices};
  const std::array forms{ResultForm{type, all.matrices->shape}, all.status_form()};
  const std::vector results = record_routine(routines::cholesky, operands, forms, inner_mode());

  // The libraries let a pivot pass that is NaN.
  Ref has_nan = fold_each(Fold::Max, step(Op::IsNan, diagonals_of(results[0])));
  Ref failed = all.reported(step(Op::LogicalOr, is_failure(results[1]), std::move(has_nan)), operation);
  return checked(
      all.result(is_upper ? triu(results[0], 0) : tril(matrices_transposed(results[0]), 0), std::move(failed)));
}

Ref matrix_power(Ref a, std::int64_t exponent) {
  static constexpr Indexing operation = checks_pivots("matrix_power");
  const DType type = widened(a->type);
  const MatrixBatch all = MatrixBatch::of_squares(a, type, operation.name);
  if (exponent == 0) return all.identities(type, all.rows);
  if (exponent < 0 && !is_inexact(type)) {
    fail<ValueError>(operation.name, "a matrix of integers has no power {}; write cast<double>(a)", exponent);
  }
  Ref square = exponent < 0 ? inverted(a, operation) : cast_to(std::move(a), type, current_mode());
  Ref power;
  const auto bits = static_cast<std::uint64_t>(exponent);
  for (std::uint64_t left = exponent < 0 ? -bits : bits; left != 0; left /= 2) {
    if (left % 2 != 0) power = power ? matrix_product(std::move(power), square, operation.name) : square;
    if (left > 1) square = matrix_product(square, square, operation.name);
  }
  return power;
}

}  // namespace fusemat::detail::ops
