// `cov` and `corrcoef`, as one matrix product.

#include <algorithm>

#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The variables of all the parts, side by side, in the layout that they were given in.
class Observations {
 public:
  Observations(std::vector<Ref> parts, DType type, std::int64_t axis, std::string_view what) {
    for (const Ref& part : parts) {
      if (part->shape.size() == 2) axis_ = checked_axis(axis, part->shape, what);
    }
    for (Ref& part : parts) {
      if (part->shape.size() == 1) {
        checked_axis(axis, Dims{1, part->shape[0]}, what);
        part = reshape(part, replace_axis({1, 1}, axis_, part->shape));
      }
      if (part->shape[axis_] != parts.front()->shape[axis_]) {
        fail<ShapeError>(what, "one array has {} observations and the other {}", parts.front()->shape[axis_],
                         part->shape[axis_]);
      }
    }
    table_ = concatenate(std::move(parts), type, 1 - axis_);
  }

  [[nodiscard]] const Ref& table() const { return table_; }
  [[nodiscard]] double count() const { return static_cast<double>(table_->shape[axis_]); }
  [[nodiscard]] Over each_variable() const { return {Dims{axis_}, true}; }

  /// In double, where the rounding of the mean cannot swamp them.
  [[nodiscard]] Ref deviations() const {
    const Ref wide = cast_to(table_, promote(table_->type, DType::Float64));
    return wide - mean(wide, each_variable());
  }

  /// For each pair of variables, the sum of the products of their `terms`.
  [[nodiscard]] Ref products(Ref terms) const {
    terms = cast_to(std::move(terms), table_->type);
    const Ref conjugates = is_complex(terms->type) ? step(Op::Conj, terms) : terms;
    return multiplied(axis_ == 1 ? terms : transpose(terms), axis_ == 1 ? transpose(conjugates) : conjugates,
                      inner_mode());
  }

 private:
  int axis_ = 1;
  Ref table_;
};

Ref within_one(Ref x, Mode mode) { return step_with(mode, Op::Minimum, step(Op::Maximum, std::move(x), -1), 1); }

}  // namespace

Ref cov(std::vector<Ref> parts, DType type, const Over& over) {
  const Observations observations(std::move(parts), type, (*over.axes)[0], "cov");
  const FiniteCheck checked("cov", observations.table());
  const double freedom = std::max(observations.count() - over.ddof, 0.0);
  return checked(last_step(Op::Divide, observations.products(observations.deviations()), freedom));
}

Ref corrcoef(std::vector<Ref> parts, DType type, const Over& over) {
  const Observations observations(std::move(parts), type, (*over.axes)[0], "corrcoef");
  const FiniteCheck checked("corrcoef", observations.table());
  // Scaling before the product keeps that from overflowing or underflowing.
  Ref scores = observations.deviations() / stddev(observations.table(), observations.each_variable());
  const Ref r = observations.products(std::move(scores)) / observations.count();
  if (!is_complex(type)) return checked(within_one(r, current_mode()));
  return checked(last_step(Op::MakeComplex, within_one(step(Op::Real, r), inner_mode()),
                           within_one(step(Op::Imag, r), inner_mode())));
}

}  // namespace fusemat::detail::ops
