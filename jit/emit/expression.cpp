#include "jit/emit/expression.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "jit/emit/names.hpp"
#include "jit/emit/text.hpp"
#include "jit/prelude.hpp"

namespace fusemat::jit {
namespace {

constexpr int size_of_call = 4;  // a function's name is as much to read as a few operands

Expression::Precedence precedence_of(std::string_view symbol) {
  if (symbol == "*" || symbol == "/" || symbol == "%") return Expression::Product;
  if (symbol == "+" || symbol == "-") return Expression::Sum;
  return symbol == "&" || symbol == "|" || symbol == "||" ? Expression::Logic : Expression::Comparison;
}

/// The operator form of an operation, if it has one.
std::optional<Expression> with_operator(Op op, std::span<const Expression> operands) {
  switch (op) {
    case Op::Where: return choice(operands[0], operands[1], operands[2]);
    case Op::LogicalAnd: return infix(operands[0], "&", operands[1]);
    case Op::LogicalOr: return infix(operands[0], "|", operands[1]);
    case Op::LogicalNot: return prefix('!', operands[0]);
    case Op::Negate: return prefix('-', operands[0]);
    default: break;
  }
  if (row(op).infix.empty()) return {};
  return infix(operands[0], row(op).infix, operands[1]);
}

/// C++'s own arithmetic is exact only for float and double: integers would overflow, and complex types have none.
bool operator_is_exact(Op op, DType type) {
  using detail::Kind;
  if (row(op).rule == detail::TypeRule::Same) return kind_of(type) == Kind::Float;
  return row(op).rule != detail::TypeRule::Equality || kind_of(type) != Kind::Complex;
}

}  // namespace

Expression Expression::at(int wanted) const {
  if (precedence >= wanted) return *this;
  return {'(' + text + ')', Primary, kind, size + 1, variables};
}

Expression Expression::with(Precedence binding) const { return {text, binding, kind, size, variables}; }

void Expression::include(const Expression& part) {
  size += part.size;
  variables.insert(part.variables.begin(), part.variables.end());
}

Expression literal(std::int64_t value) { return {fmt::to_string(value)}; }

Expression always_true() { return {.text = "true", .kind = Expression::Kind::True}; }

Expression variable_named(const std::string& name) {
  return {.text = name, .kind = Expression::Kind::Variable, .variables = {name}};
}

Expression element_of(const Expression& array, const Expression& subscript) {
  Expression element = spliced("{}[{}]", array.at(Expression::Primary), subscript);
  element.kind = Expression::Kind::Element;
  return element;
}

Expression prefix(char symbol, const Expression& operand) {
  return spliced("{}{}", symbol, operand.at(Expression::Primary)).with(Expression::Unary);
}

Expression infix(const Expression& a, std::string_view symbol, const Expression& b) {
  const Expression::Precedence precedence = precedence_of(symbol);
  if (precedence > Expression::Comparison) {
    return spliced("{} {} {}", a.at(precedence), symbol, b.at(precedence + 1)).with(precedence);
  }
  const int tightness = symbol == "||" ? Expression::Comparison : Expression::Sum;
  return spliced("{} {} {}", a.at(tightness), symbol, b.at(tightness)).with(precedence);
}

Expression choice(const Expression& condition, const Expression& yes, const Expression& no) {
  return spliced("{} ? {} : {}", condition.at(Expression::Logic), yes.at(Expression::Logic), no.at(Expression::Logic))
      .with(Expression::Choice);
}

Expression function_call(std::string_view name, std::span<const Expression> arguments) {
  Expression call{.text = fmt::format("{}(", name), .size = size_of_call};
  std::string_view separator;
  for (const Expression& argument : arguments) {
    call.text.append(std::exchange(separator, ", ")).append(argument.text);
    call.include(argument);
  }
  call.text += ')';
  return call;
}

std::string prelude_function(Op op, DType operand_type, Dialect dialect) {
  const std::string_view name = row(op).name;
  const bool is_apart = is_complex(operand_type) && prelude_defines(fmt::format("complex_{}", name), dialect);
  return fmt::format("fm::{}{}", is_apart ? "complex_" : "", name);
}

Expression code_for(const Instruction& apply, DType operand_type, std::span<const Expression> operands,
                    Dialect dialect) {
  const std::string_view name = row(apply.op).name;
  if (apply.op == Op::Call) return function_call(name_of(*apply.function), operands);
  if (apply.op == Op::Cast || is_draw(apply.op)) {
    return function_call(fmt::format("fm::{}<{}>", name, row(apply.type).source), operands);
  }
  if (apply.fast && apply.op == Op::Fma) return function_call("fm::multiply_add", operands);
  if (apply.fast && operand_type == DType::Float32 && prelude_defines(fmt::format("fast_{}", name), dialect)) {
    return function_call(fmt::format("fm::fast_{}", name), operands);
  }
  if (operator_is_exact(apply.op, operand_type)) {
    if (std::optional<Expression> result = with_operator(apply.op, operands)) {
      // `&` and `|` yield int, which would pick the wrong overload of a prelude function.
      const bool widens = apply.op == Op::LogicalAnd || apply.op == Op::LogicalOr;
      return widens ? function_call("bool", {&*result, 1}) : *result;
    }
  }
  return function_call(prelude_function(apply.op, operand_type, dialect), operands);
}

Expression maths_for(const Instruction& apply, std::span<const Expression> operands) {
  if (apply.op == Op::Call) return function_call(identifier_from(apply.function->name), operands);
  if (apply.op == Op::Cast) return function_call(row(apply.type).source, operands);
  if (is_draw(apply.op)) return function_call(row(apply.op).name, {});
  return with_operator(apply.op, operands).value_or(function_call(row(apply.op).name, operands));
}

}  // namespace fusemat::jit
