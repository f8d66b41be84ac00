// `cov` and `corrcoef`, as matrix products.

#include <algorithm>
#include <cstddef>
#include <vector>

#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// Up to so many variables, each pair is a plain sum, and all share a pass that stores nothing.
constexpr std::int64_t most_single_variables = 3;

/// The variables, in blocks that each have a row for a variable and a column for an observation.
class Variables {
 public:
  Variables(std::vector<Ref> parts, DType type, std::int64_t axis, std::string_view what) : type_(type) {
    std::int64_t count = 0;
    for (Ref& part : parts) {
      const bool is_vector = part->shape.size() == 1;
      part = with_rank(std::move(part), 2);
      if (checked_axis(axis, part->shape, what) == 0 && !is_vector) part = transpose(std::move(part));
      if (part->shape[1] != parts.front()->shape[1]) {
        fail<ShapeError>(what, "one array has {} observations and the other {}", parts.front()->shape[1],
                         part->shape[1]);
      }
      count += part->shape[0];
    }
    if (count == 0 || count > most_single_variables) {
      blocks_ = std::move(parts);
      return;
    }
    for (const Ref& part : parts) {
      for (std::int64_t k = 0; k < part->shape[0]; ++k) blocks_.push_back(slice_of(part, 0, k, 1));
    }
  }

  [[nodiscard]] double observations() const { return static_cast<double>(blocks_.front()->shape[1]); }

  /// For each pair of variables, the sum of the products of `terms_of` their blocks.
  [[nodiscard]] Ref products(Ref (&terms_of)(const Ref&)) const {
    std::vector<Ref> terms;
    terms.reserve(blocks_.size());
    for (const Ref& block : blocks_) terms.push_back(cast_to(terms_of(block), type_));

    std::vector<std::vector<Ref>> pairs(terms.size());
    std::vector<Ref> rows;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      for (std::size_t j = 0; j < terms.size(); ++j) {
        pairs[i].push_back(j < i ? adjoint(pairs[j][i]) : multiplied(terms[i], adjoint(terms[j]), inner_mode()));
      }
      rows.push_back(concatenate(pairs[i], type_, 1));
    }
    return concatenate(std::move(rows), type_, 0);
  }

 private:
  static Ref adjoint(const Ref& matrix) {
    return transpose(is_complex(matrix->type) ? step(Op::Conj, matrix) : matrix);
  }

  DType type_;
  std::vector<Ref> blocks_;
};

Ref of_each_row(Fold fold, Ref block) { return reduce(fold, std::move(block), 1U << 1, inner_mode()); }

/// In double, where the rounding of the mean cannot swamp them.
Ref deviations(const Ref& block) {
  const Ref wide = cast_to(block, promote(block->type, DType::Float64));
  return wide - of_each_row(Fold::Sum, wide) / block->shape[1];
}

/// At a scale where their products can neither overflow nor underflow.
Ref relative_deviations(const Ref& block) {
  if (block->shape[1] == 0 || !is_inexact(block->type)) return deviations(block);
  return deviations(block) / of_each_row(Fold::Max, step(Op::Abs, block));
}

Ref within_one(Ref x, Mode mode) { return step_with(mode, Op::Minimum, step(Op::Maximum, std::move(x), -1), 1); }

}  // namespace

Ref cov(std::vector<Ref> parts, DType type, const Over& over) {
  const FiniteCheck checked("cov", parts.front(), parts.back());
  const Variables variables(std::move(parts), type, (*over.axes)[0], "cov");
  const double freedom = std::max(variables.observations() - over.ddof, 0.0);
  return checked(last_step(Op::Divide, variables.products(deviations), freedom));
}

Ref corrcoef(std::vector<Ref> parts, DType type, const Over& over) {
  const FiniteCheck checked("corrcoef", parts.front(), parts.back());
  const Variables variables(std::move(parts), type, (*over.axes)[0], "corrcoef");
  const Ref products = variables.products(relative_deviations);
  const Ref sizes = step(Op::Sqrt, step(Op::Real, diagonal(products, 0, {0, 1})));
  const Ref r = products / (reshape(sizes, {sizes->shape[0], 1}) * sizes);
  if (!is_complex(type)) return checked(within_one(r, current_mode()));
  return checked(last_step(Op::MakeComplex, within_one(step(Op::Real, r), inner_mode()),
                           within_one(step(Op::Imag, r), inner_mode())));
}

}  // namespace fusemat::detail::ops
