#pragma once

// The C++ operators. All are element-wise, `*` too, and broadcast their operands.

#include "fusemat/expr.hpp"

namespace fusemat {
namespace detail {

/// A named array, a slice in the statement that made it, or a span of non-const elements.
template <class Target>
concept Writable =
    requires(Target&& target, Ref value) { std::forward<Target>(target).overwrite(std::move(value), ""); };

/// Replaces the elements of `target` by `value`, which broadcasts.
template <class Target, class A>
void write_to(Target&& target, A&& value, std::string_view what) {
  static_assert(Writable<Target>,
                "fusemat: this write would be lost; write to a named, non-const array (declare fm::Array in place of "
                "auto), to a slice of one in the same statement (not one that a function returned), or to a span of "
                "non-const elements");
  if constexpr (Writable<Target>) {
    Ref node = node_to_write<ElementOf<Target>, rank_of<Target>>(std::forward<A>(value), what);
    std::forward<Target>(target).overwrite(std::move(node), what);
  }
}

/// `target`, as the left operand of `+=` and the like.
template <class Target, class B>
const Target& before_update(const Target& target, [[maybe_unused]] const B& operand) {
  if constexpr (requires { target.expect_update({}); }) target.expect_update(extents_of(operand));
  return target;
}

}  // namespace detail

// `a + b`, and `a += b`, which keeps the shape and the type of `a`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define FUSEMAT_ARITHMETIC(symbol, compound, op)                                                               \
  FUSEMAT_BINARY(operator symbol, op)                                                                          \
  template <Expression Target, Operand B>                                                                      \
  void operator compound(Target&& target, B&& b) {                                                             \
    detail::write_to(std::forward<Target>(target), detail::before_update(target, b) symbol std::forward<B>(b), \
                     #compound);                                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

FUSEMAT_ARITHMETIC(+, +=, Add)
FUSEMAT_ARITHMETIC(-, -=, Subtract)
FUSEMAT_ARITHMETIC(*, *=, Multiply)
FUSEMAT_ARITHMETIC(/, /=, Divide)
FUSEMAT_ARITHMETIC(%, %=, Remainder)
FUSEMAT_ARITHMETIC(&, &=, BitAnd)
FUSEMAT_ARITHMETIC(|, |=, BitOr)
FUSEMAT_ARITHMETIC(^, ^=, BitXor)
FUSEMAT_ARITHMETIC(<<, <<=, ShiftLeft)
FUSEMAT_ARITHMETIC(>>, >>=, ShiftRight)
#undef FUSEMAT_ARITHMETIC

template <Expression Target>
void operator++(Target&& target) {
  std::forward<Target>(target) += 1;
}
template <Expression Target>
void operator++(Target&& target, int /*unused*/) {
  std::forward<Target>(target) += 1;
}
template <Expression Target>
void operator--(Target&& target) {
  std::forward<Target>(target) -= 1;
}
template <Expression Target>
void operator--(Target&& target, int /*unused*/) {
  std::forward<Target>(target) -= 1;
}

FUSEMAT_BINARY(operator==, Equal)
FUSEMAT_BINARY(operator!=, NotEqual)
FUSEMAT_BINARY(operator<, Less)
FUSEMAT_BINARY(operator<=, LessEqual)
FUSEMAT_BINARY(operator>, Greater)
FUSEMAT_BINARY(operator>=, GreaterEqual)
FUSEMAT_BINARY(operator&&, LogicalAnd)
FUSEMAT_BINARY(operator||, LogicalOr)

FUSEMAT_UNARY(operator-, Negate)
FUSEMAT_UNARY(operator!, LogicalNot)
FUSEMAT_UNARY(operator~, BitNot)

/// Converts each element. Floats saturate to integers, with NaN as 0; integers wrap; complex numbers give their real
/// part.
template <Element T, Expression A>
auto cast(A&& a) {
  constexpr detail::Op op = detail::Op::Cast;
  return detail::ExprFor<op, T, A>(detail::ops::operation_here(op, detail::type_in<A>, detail::dtype_of<T>),
                                   std::index_sequence<0>{}, std::forward<A>(a));
}

template <Expression A>
auto operator+(A&& a) {
  return cast<detail::TypeOf<detail::widened(detail::type_in<A>)>>(std::forward<A>(a));
}

}  // namespace fusemat
