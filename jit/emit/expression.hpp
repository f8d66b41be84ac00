#pragma once

#include <fmt/format.h>

#include <set>
#include <span>
#include <string>

#include "jit/kernel.hpp"

namespace fusemat::jit {

/// Source text, with all that the emitter needs to know about it, so that it never has to read the text.
struct Expression {
  /// A higher number binds more tightly.
  enum Precedence : std::uint8_t {
    Choice = 0,
    Logic = 1,
    Comparison = 2,
    Sum = 3,
    Product = 4,
    Unary = 5,
    Primary = 6
  };
  enum class Kind : std::uint8_t {
    Temporary,
    True,
    Variable,
    Element,  ///< of an array
  };

  std::string text;
  Precedence precedence = Primary;
  Kind kind = Kind::Temporary;
  int size = 1;                       ///< counts operands, operators and parentheses, and a call as several
  std::set<std::string> variables{};  ///< that it reads

  /// In parentheses, unless it binds at least as tightly as `wanted`.
  [[nodiscard]] Expression at(int wanted) const;
  [[nodiscard]] Expression with(Precedence binding) const;
  /// Notes that `part` is written within it.
  void include(const Expression& part);

  friend bool operator==(const Expression&, const Expression&) = default;
};

Expression literal(std::int64_t value);
Expression always_true();
Expression variable_named(const std::string& name);
/// `array[subscript]`.
Expression element_of(const Expression& array, const Expression& subscript);

template <class Plain>
const Plain& text_of(const Plain& plain) {
  return plain;  // NOLINT(bugprone-return-const-ref-from-parameter): it is formatted at once
}
inline const std::string& text_of(const Expression& expression) { return expression.text; }

template <class... Parts>
using Pattern = fmt::format_string<decltype(text_of(std::declval<const Parts&>()))...>;

/// As `fmt::format`, but it includes the parts that are expressions. Formatting their `text` would lose their
/// variables.
template <class... Parts>
Expression spliced(Pattern<Parts...> pattern, const Parts&... parts) {
  Expression whole{fmt::format(pattern, text_of(parts)...)};
  [[maybe_unused]] const auto include = [&]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, Expression>) whole.include(part);
  };
  (include(parts), ...);
  return whole;
}

Expression prefix(char symbol, const Expression& operand);
/// `a symbol b`, grouping to the left as C++ does, so that rounding keeps its order.
Expression infix(const Expression& a, std::string_view symbol, const Expression& b);
Expression choice(const Expression& condition, const Expression& yes, const Expression& no);
Expression function_call(std::string_view name, std::span<const Expression> arguments);

/// The function that computes a row of `op_table` exactly as written, for operands of this type.
std::string prelude_function(Op op, DType operand_type, Dialect dialect);

/// An `Apply` instruction whose first operand has `operand_type`, as compilable code.
Expression code_for(const Instruction& apply, DType operand_type, std::span<const Expression> operands,
                    Dialect dialect);

/// The same, as a person would write it.
Expression maths_for(const Instruction& apply, std::span<const Expression> operands);

}  // namespace fusemat::jit
