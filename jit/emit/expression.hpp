#pragma once

#include <span>
#include <string>

#include "jit/kernel.hpp"

namespace fusemat::jit {

/// Source text, and how tightly it binds.
struct Expression {
  enum Precedence : std::uint8_t { Choice, Logic, Comparison, Sum, Product, Unary, Primary };

  std::string text;
  Precedence precedence = Primary;

  /// The text, in parentheses unless it binds at least as tightly as `wanted`.
  [[nodiscard]] std::string at(int wanted) const { return precedence >= wanted ? text : '(' + text + ')'; }
};

/// `a symbol b`, grouping to the left as C++ does, so that rounding keeps its order.
Expression infix(const Expression& a, std::string_view symbol, const Expression& b);
Expression choice(const Expression& condition, const Expression& yes, const Expression& no);
Expression function_call(std::string_view name, std::span<const Expression> arguments);

/// An `Apply` instruction whose first operand has `operand_type`, as compilable code.
Expression code_for(const Instruction& apply, DType operand_type, std::span<const Expression> operands,
                    Dialect dialect);

/// The same, as a person would write it.
Expression maths_for(const Instruction& apply, std::span<const Expression> operands);

}  // namespace fusemat::jit
