#include "ops/finite.hpp"

#include "fusemat/scopes.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// Grades of element. An operation may pass a flaw on, but not make a worse one than its operands had.
constexpr int finite = 0;
constexpr int infinite = 1;
constexpr int not_a_number = 2;

Ref grade(const Ref& value) {
  return step(Op::Where, step(Op::IsNan, value), not_a_number,
              step(Op::Where, step(Op::IsInf, value), infinite, finite));
}

Ref over_everything(Fold fold, Ref value) {
  const AxisSet axes = every_axis(value->shape);
  return reduce(fold, std::move(value), axes, inner_mode(), Folded::Dropped);
}

bool may_be_flawed(const Ref& value) { return is_inexact(value->type) && element_count(value->shape) > 0; }

Dims index_at(std::int64_t position, const Dims& shape) {
  Dims index = row_major_strides(shape);
  for (int axis = 0; axis < shape.size(); ++axis) index[axis] = position / index[axis] % shape[axis];
  return index;
}

}  // namespace

void require_no_new_flaw(const Ref& result, std::span<const Ref> operands, Reach reach, std::string_view what) {
  if (!may_be_flawed(result) || result->loop_depth > 0) return;  // which is checked when its loop ends
  const Fusion fused{true};
  const FastMath exact{false};

  Ref made = grade(result);
  for (const Ref& operand : operands) {
    if (!may_be_flawed(operand)) continue;
    const Ref given = reach == Reach::SameIndex ? grade(operand) : over_everything(Fold::Max, grade(operand));
    made = step(Op::Where, step(Op::Greater, made, given), made, finite);
  }
  const int worst = read_scalar<int>(over_everything(Fold::Max, made));
  if (worst == finite) return;

  const Dims index = index_at(read_scalar<std::int64_t>(over_everything(Fold::ArgMax, made)), result->shape);
  fail<FloatingPointError>(what, "made {} at index {} of a result of shape {}",
                           worst == infinite ? "an infinity" : "a NaN", shape_text(index), shape_text(result->shape));
}

FiniteCheck::FiniteCheck(std::string_view what, const Ref& operand) : what_(what) {
  if (checking_finite()) operands_ = {operand};
}

FiniteCheck::FiniteCheck(std::string_view what, const Ref& first, const Ref& second) : what_(what) {
  if (checking_finite()) operands_ = {first, second};
}

FiniteCheck::FiniteCheck(std::string_view what, std::span<const Ref> operands) : what_(what) {
  if (checking_finite()) operands_.assign(operands.begin(), operands.end());
}

Ref FiniteCheck::operator()(Ref result) const {
  if (!operands_.empty()) require_no_new_flaw(result, operands_, Reach::Anywhere, what_);
  return result;
}

}  // namespace fusemat::detail::ops
