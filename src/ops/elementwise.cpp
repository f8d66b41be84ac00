#include "fusemat/detail/ops/elementwise.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <vector>

#include "ops/finite.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

std::string_view name_of(const Operation& operation) {
  if (operation.written_as != nullptr) return operation.written_as;
  return operation.function != nullptr ? operation.function->name : row(operation.op).name;
}

DType parameter_type(const Operation& operation, std::size_t position) {
  if (operation.function != nullptr) return operation.function->parameter_types[position];
  return operation.op == Op::Where && position == 0 ? DType::Bool : operation.compute;
}

/// Whether `op` is a minimum or a maximum that `bound` can never win, because it lies beyond the integer `type`.
bool is_idle_bound(Op op, const Number& bound, DType type) {
  if (op == Op::Minimum || op == Op::Fmin) return exact_integer(bound) > highest(type);
  return (op == Op::Maximum || op == Op::Fmax) && exact_integer(bound) < lowest(type);
}

bool would_fit_matmul(Extents a, Extents b) {
  return !a.empty() && !b.empty() && a.back() == b[b.size() > 1 ? b.size() - 2 : 0];
}

[[noreturn]] void refuse_shapes(const Operation& operation, std::span<const Extents> operands) {
  std::vector<std::string> shapes;
  for (const Extents shape : operands) {
    if (!shape.empty()) shapes.push_back(shape_text(shape));
  }
  const bool suggest = operation.op == Op::Multiply && would_fit_matmul(operands[0], operands[1]);
  fail<ShapeError>(name_of(operation), "the shapes {} do not broadcast{}", fmt::join(shapes, " and "),
                   suggest ? "; * is element-wise, so for a matrix product write matmul(a, b)" : "");
}

/// No type holds both a signed integer and a uint64, so the sign is tested apart.
Ref compare_across_signs(const Operation& operation, Extents shape, std::span<Ref> operands) {
  const bool signed_first = kind_of(operands[0]->type) == Kind::Signed;
  Ref& with_sign = operands[signed_first ? 0 : 1];
  const bool holds_if_first_is_less = operation.op == Op::Less || operation.op == Op::LessEqual;
  const bool holds_if_negative =
      operation.op == Op::NotEqual || (operation.op != Op::Equal && holds_if_first_is_less == signed_first);

  const Mode inner = operation.mode.as_inner();
  std::array<Term, 2> sign_test{with_sign, 0};
  with_sign = cast_to(std::move(with_sign), DType::UInt64, inner);
  std::array<Term, 3> choice{step_in(inner, Op::Less, sign_test), holds_if_negative,
                             apply({operation.op, DType::UInt64, DType::Bool, inner}, shape, operands)};
  return step_in(operation.mode, Op::Where, choice);
}

Ref special_power(Power power, Ref base, Mode mode) {
  const auto record = [](Mode in, Op op, auto... terms) {
    std::array<Term, sizeof...(terms)> list{std::move(terms)...};
    return step_in(in, op, list);
  };
  switch (power) {
    case Power::Reciprocal: return record(mode, Op::Divide, 1, std::move(base));
    case Power::One: return uniform_like(base, base->type, base->shape, 1);
    case Power::Root: return record(mode, Op::Sqrt, std::move(base));
    case Power::Square: return record(mode, Op::Multiply, base, base);
    case Power::Cube: return record(mode, Op::Multiply, record(mode.as_inner(), Op::Multiply, base, base), base);
    default: return base;
  }
}

/// Whatever may need more than one node, or is no row of `op_table` with a type rule.
[[gnu::noinline]] Ref apply_with_steps(const Operation& operation, Extents shape, std::span<Ref> operands) {
  for (const Ref& operand : operands) {
    if (!operand) fail<ValueError>(name_of(operation), "this formula has been moved from");
  }
  if (operation.op == Op::Cast) return cast_to(std::move(operands[0]), operation.result, operation.mode);

  if (is_comparison(operation.op) && is_integer(operands[0]->type) && is_integer(operands[1]->type)) {
    const DType exact = promote(operands[0]->type, operands[1]->type);
    if (is_inexact(exact)) return compare_across_signs(operation, shape, operands);
    if (exact != operation.compute) return apply({operation.op, exact, DType::Bool, operation.mode}, shape, operands);
  }

  for (std::size_t k = 0; k < operands.size(); ++k) {
    const DType type = parameter_type(operation, k);
    if (operands[k]->type != type) operands[k] = cast_to(std::move(operands[k]), type, operation.mode.as_inner());
  }
  if (operation.function != nullptr) return call(operation.function, shape, operands, operation.mode);
  if (operation.power != Power::General) return special_power(operation.power, std::move(operands[0]), operation.mode);
  return elementwise(operation.op, operation.result, shape, operands, operation.mode);
}

}  // namespace

Power power_for(const Number& exponent) {
  if (exponent.value == -1.0) return Power::Reciprocal;
  if (exponent.value == 0.0) return Power::One;
  if (exponent.value == 0.5) return Power::Root;
  if (exponent.value == 1.0) return Power::Same;
  if (exponent.value == 2.0) return Power::Square;
  if (exponent.value == 3.0) return Power::Cube;
  return Power::General;
}

void broadcast_operands(const Operation& operation, std::span<const Extents> operands, std::span<std::int64_t> result) {
  std::fill(result.begin(), result.end(), 1);
  for (const Extents shape : operands) {
    if (!broadcast_into(result, shape)) refuse_shapes(operation, operands);
  }
  if (result.size() > 1) require_valid(result, name_of(operation));
}

Ref scalar_operand(const Operation& operation, std::size_t position, const Number& value) {
  DType type = parameter_type(operation, position);
  if (!is_integer(type)) return constant(type, to_bits(value, type, {}));  // which any number fits
  // `bytes < 300` and `min(bytes, 300)` have answers, though 300 is no byte.
  if (is_comparison(operation.op) && !fits(exact_integer(value), type)) type = value.type;
  if (is_integer(type) && is_idle_bound(operation.op, value, type)) {
    // A floating-point number saturates on its way to an integer.
    return scalar(std::copysign(HUGE_VAL, value.value.real()), type, name_of(operation));
  }
  return scalar(value, type, name_of(operation));
}

Ref apply(const Operation& operation, Extents shape, std::span<Ref> operands) {
  const auto is_ready = [&](const Ref& operand) { return operand && operand->type == operation.compute; };
  const bool is_plain = row(operation.op).rule != TypeRule::None && operation.power == Power::General;
  if (!is_plain || !std::ranges::all_of(operands, is_ready)) return apply_with_steps(operation, shape, operands);
  return elementwise(operation.op, operation.result, shape, operands, operation.mode);
}

Ref apply_checked(const Operation& operation, Extents shape, std::span<Ref> operands) {
  const std::vector<Ref> given(operands.begin(), operands.end());
  Ref result = apply(operation, shape, operands);
  require_no_new_flaw(result, given, Reach::SameIndex, name_of(operation));
  return result;
}

Ref convert(Ref value, DType type) {
  if (value->type == type) return value;
  const Operation operation = operation_here(Op::Cast, value->type, type);
  const Dims shape = value->shape;
  return (operation.check_finite ? apply_checked : apply)(operation, shape, {&value, 1});
}

}  // namespace fusemat::detail::ops
