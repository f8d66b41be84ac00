// What singular values are good for: least squares, the pseudo-inverse, the rank and norms.

#include <limits>

#include "fusemat/detail/ops/linalg.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/orthogonal.hpp"

namespace fusemat::detail::ops {
namespace {

double cutoff_for(const MatrixBatch& a, std::optional<double> given, std::string_view what) {
  if (given && !(*given >= 0)) fail<ValueError>(what, "the cutoff {} is not a number from 0 up", *given);
  const double epsilon = real_type(a.type) == DType::Float32 ? std::numeric_limits<float>::epsilon()
                                                             : std::numeric_limits<double>::epsilon();
  return std::min(given.value_or(epsilon * static_cast<double>(std::max(a.rows, a.columns))), 1.0);
}

Ref is_significant(const Ref& values, double cutoff) {
  return step(Op::Greater, values, slice_of(values, 1, 0, 1) * cutoff);
}

/// The pseudo-inverse as `v (uh / values)`, with the batch axes of `a`.
class PseudoInverse {
 public:
  PseudoInverse(const MatrixBatch& a, double cutoff, const Indexing& operation) {
    const SingularFactors factors = singular_factors(a, SingularVectors::Thin, operation);
    const Dims column{a.count, a.shorter_side(), 1};
    uh = a.unflattened(matrices_adjoint(factors.u));
    v_ = a.result(matrices_adjoint(factors.vh), factors.failed);
    values_ = a.unflattened(reshape(factors.values, column));
    counts_ = a.unflattened(reshape(is_significant(factors.values, cutoff), column));
  }

  /// Given `uh` times something, the pseudo-inverse times that.
  [[nodiscard]] Ref completing(Ref projection) const {
    const int rank = projection->shape.size();
    return multiplied(with_rank(v_, rank), step(Op::Where, counts_, std::move(projection) / values_, 0),
                      current_mode());
  }

  Ref uh;

 private:
  Ref v_, values_, counts_;
};

Ref norm_by_singular_values(const MatrixBatch& a, Fold fold) {
  static constexpr Indexing operation = checks_convergence("matrix_norm");
  const SingularFactors factors = singular_factors(a, SingularVectors::None, operation);
  return a.result(fold_each(fold, factors.values), factors.failed);
}

/// The `extreme` of the sums of magnitudes along `axis`.
Ref norm_by_sums(const MatrixBatch& a, int axis, Fold extreme) {
  Ref sums = reduce(Fold::Sum, step(Op::Abs, a.matrices), 1U << axis, inner_mode(), Folded::Dropped);
  return a.unflattened(reduce(extreme, std::move(sums), 1U << 1, current_mode(), Folded::Dropped));
}

Ref norm_of_order(const MatrixBatch& a, matrix_ord order) {
  switch (order) {
    case matrix_ord::frobenius: return a.unflattened(norm(a.matrices, {.axes = Dims{1, 2}}));
    case matrix_ord::nuclear: return norm_by_singular_values(a, Fold::Sum);
    case matrix_ord::two: return norm_by_singular_values(a, Fold::Max);
    case matrix_ord::minus_two: return norm_by_singular_values(a, Fold::Min);
    case matrix_ord::one: return norm_by_sums(a, 1, Fold::Max);
    case matrix_ord::minus_one: return norm_by_sums(a, 1, Fold::Min);
    case matrix_ord::inf: return norm_by_sums(a, 2, Fold::Max);
    case matrix_ord::minus_inf: return norm_by_sums(a, 2, Fold::Min);
  }
  fail<ValueError>("matrix_norm", "{} is no matrix_ord", static_cast<int>(order));
}

}  // namespace

Ref lstsq(Ref a, Ref b, std::optional<double> cutoff) {
  static constexpr Indexing operation = checks_convergence("lstsq");
  const FiniteCheck checked(operation.name, a, b);
  const DType type = solver_type(a->type, b->type);
  const RightSides sides(a, std::move(b), operation.name);
  const MatrixBatch all(std::move(a), type, operation.name);
  const double share = cutoff_for(all, cutoff, operation.name);
  const Dims shape = sides.solution_shape(all.columns);
  if (all.is_empty() || element_count(shape) == 0) return uniform_like(all.matrices, type, shape, 0);

  // Multiplying by the pseudo-inverse itself would leave a residual that grows with the condition number.
  const PseudoInverse inverse(all, share, operation);
  const int rank = sides.batch.size() + 2;
  Ref projection =
      multiplied(with_rank(inverse.uh, rank), with_rank(cast_to(sides.matrices, type), rank), inner_mode());
  return checked(reshape(inverse.completing(std::move(projection)), shape));
}

Ref pinv(Ref a, std::optional<double> cutoff) {
  static constexpr Indexing operation = checks_convergence("pinv");
  const FiniteCheck checked(operation.name, a);
  const DType type = solver_type(a->type);
  const MatrixBatch all(std::move(a), type, operation.name);
  const double share = cutoff_for(all, cutoff, operation.name);
  if (all.is_empty()) return all.filled(type, {all.columns, all.rows});
  const PseudoInverse inverse(all, share, operation);
  return checked(inverse.completing(inverse.uh));
}

Ref matrix_rank(Ref a, std::optional<double> cutoff) {
  static constexpr Indexing operation = checks_convergence("matrix_rank");
  const DType type = solver_type(a->type);
  const MatrixBatch all(std::move(a), type, operation.name);
  const double share = cutoff_for(all, cutoff, operation.name);
  if (all.is_empty()) return all.filled(DType::Int64, {});
  const SingularFactors factors = singular_factors(all, SingularVectors::None, operation);
  Ref rank = fold_each(Fold::Sum, cast_to(is_significant(factors.values, share), DType::Int64));
  return all.unflattened(last_step(Op::Where, factors.failed, -1, std::move(rank)));
}

Ref matrix_norm(Ref a, matrix_ord order) {
  const FiniteCheck checked("matrix_norm", a);
  const DType type = solver_type(a->type);
  const MatrixBatch all(std::move(a), type, "matrix_norm");
  return all.is_empty() ? all.filled(real_type(type), {}) : checked(norm_of_order(all, order));
}

}  // namespace fusemat::detail::ops
