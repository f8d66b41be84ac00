#pragma once

// Expression templates: element-wise formulas, kept in their types until something needs their graph.

#include <boost/hana/basic_tuple.hpp>

#include "fusemat/expression.hpp"

namespace fusemat {
namespace detail {

/// Whether recording a formula copies the references in its leaves or takes them.
enum class Leaves : bool { Copy, Take };

/// An operand that is already a node: an array, a scalar, or a formula that grew too large.
template <int Rank, bool Borrows>
struct Leaf {
  static constexpr int rank = Rank;
  static constexpr bool borrows = Borrows;
  static constexpr int operations = 0;

  [[nodiscard]] Ref record(Leaves leaves) const { return leaves == Leaves::Take ? std::move(node) : node; }
  void let_go() const { node = {}; }

  mutable Ref node;  ///< mutable so that one `record` for each formula serves both uses
};

/// A larger formula is recorded when it becomes an operand, so that chains of `auto` cannot grow exponentially.
inline constexpr int max_nested_operations = 12;

template <class A>
concept Nestable = std::remove_cvref_t<A>::operations <= max_nested_operations;

template <class A>
using OperandFor = std::conditional_t<Nestable<A>, std::remove_cvref_t<A>, Leaf<rank_of<A>, any_borrows<A>>>;

template <class A>
decltype(auto) as_operand(A&& operand, const ops::Operation& operation, std::size_t position) {
  if constexpr (Nestable<A> && std::is_lvalue_reference_v<A>) {
    return operand.as_named();
  } else if constexpr (Nestable<A>) {
    return std::forward<A>(operand);
  } else if constexpr (Expression<A>) {
    return OperandFor<A>{std::forward<A>(operand).node()};
  } else {
    return OperandFor<A>{ops::scalar_operand(operation, position, operand)};
  }
}

template <class A>
Extents extents_of(const A& operand) {
  if constexpr (Expression<A>) return operand.extents();
  return {};
}

template <class... Operands>
inline constexpr int largest_rank = std::max({0, Operands::rank...});

}  // namespace detail

/// An element-wise formula yielding `T`. It owns its operands, and is computed afresh by each evaluation that uses it.
template <detail::Op op, class T, class... Operands>
class [[nodiscard]] Expr : public detail::Readable<Expr<op, T, Operands...>, T, detail::largest_rank<Operands...>,
                                                   (Operands::borrows || ...)> {
 public:
  static constexpr int operations = (1 + ... + Operands::operations);

  template <std::size_t... Positions, class... Arguments>
  Expr(const detail::ops::Operation& operation, std::index_sequence<Positions...> /*unused*/, Arguments&&... arguments)
      : operation_(operation),
        shape_(detail::ops::result_shape<own_rank>(
            operation, std::array<detail::Extents, sizeof...(Arguments)>{detail::extents_of(arguments)...})),
        operands_(detail::as_operand(std::forward<Arguments>(arguments), operation, Positions)...) {
    if (operation.check_finite) (void)record_with(detail::ops::apply_checked, detail::Leaves::Copy);
  }
  Expr(const Expr&) = default;
  Expr(Expr&&) noexcept = default;
  ~Expr() = default;

  template <class E>
  void operator=(E&& /*unused*/) {
    static_assert(
        detail::never<E>,
        "fusemat: a formula cannot be assigned to; declare an array in place of auto, as fm::Array h = x + b");
  }

  [[nodiscard]] detail::Extents extents() const { return shape_; }
  [[nodiscard]] detail::Ref node() const& { return record_with(detail::ops::apply, detail::Leaves::Copy); }
  [[nodiscard]] detail::Ref node() && { return record_with(detail::ops::apply, detail::Leaves::Take); }

  /// A copy for use as an operand of a formula that has a name, and so may well have other uses.
  Expr as_named() const {
    Expr copy = *this;
    copy.is_named_ = true;
    return copy;
  }

  /// As an operand.
  [[nodiscard]] detail::Ref record(detail::Leaves leaves) const {
    if (!is_named_) return record_with(detail::ops::apply, leaves);
    detail::Ref node = detail::recall_formula(operation_.serial);
    if (!node) {
      node = record_with(detail::ops::apply, leaves);
      detail::note_formula(operation_.serial, node);
    } else if (leaves == detail::Leaves::Take) {
      let_go();
    }
    return node;
  }

  void let_go() const {
    boost::hana::unpack(operands_, [](const Operands&... operands) { (operands.let_go(), ...); });
  }

  /// Marks it as a step inside a larger operation, which gets no kernel of its own when fusion is off.
  Expr&& as_inner() && {
    operation_.mode.inner = true;
    return std::move(*this);
  }

 private:
  static constexpr int own_rank = detail::largest_rank<Operands...>;

  [[nodiscard]] detail::Ref record_with(decltype(detail::ops::apply)& apply, detail::Leaves leaves) const {
    return boost::hana::unpack(operands_, [&](const Operands&... operands) {
      std::array<detail::Ref, sizeof...(Operands)> nodes{operands.record(leaves)...};
      return apply(operation_, shape_, nodes);
    });
  }

  detail::ops::Operation operation_;
  bool is_named_ = false;
  Shape<own_rank> shape_;
  boost::hana::basic_tuple<Operands...> operands_;
};

namespace detail {

/// Operands of which at least one is an array, so that the library's overloads never capture plain C++.
template <class... As>
concept ArrayOperands = (Operand<As> && ...) && (Expression<As> || ...);

template <Op op, class T, class... As>
using ExprFor = Expr<op, T, OperandFor<As>...>;

template <Op op, OperandType... operands>
constexpr Signature checked_signature() {
  constexpr Signature found = signature(op, std::array{operands...});
  static_assert(found.misuse != Misuse::Complex,
                "fusemat: this operation is not defined for complex numbers; apply it to abs(z), real(z) or imag(z)");
  static_assert(found.misuse != Misuse::NotIntegers,
                "fusemat: bitwise operators need bools or integers with a common type; write cast<T>(e), or for a "
                "power pow(a, b)");
  static_assert(found.misuse != Misuse::BoolDifference,
                "fusemat: bools cannot be subtracted or negated; write a != b, !a, or cast<int>(a) first");
  return found;
}

/// The formula for a row of `op_table`.
template <Op op, class... As>
auto formula(As&&... operands) {
  constexpr Signature types = checked_signature<op, operand_type<As>...>();
  return ExprFor<op, TypeOf<types.result>, As...>(ops::operation_here(op, types.compute, types.result),
                                                  std::index_sequence_for<As...>{}, std::forward<As>(operands)...);
}

/// The same, for a function that errors should call `name`.
template <Op op, class... As>
auto formula_called(const char* name, As&&... operands) {
  constexpr Signature types = checked_signature<op, operand_type<As>...>();
  ops::Operation operation = ops::operation_here(op, types.compute, types.result);
  operation.written_as = name;
  return ExprFor<op, TypeOf<types.result>, As...>(operation, std::index_sequence_for<As...>{},
                                                  std::forward<As>(operands)...);
}

}  // namespace detail
}  // namespace fusemat

// Each defines a function or an operator for a row of `op_table`. Only functions, not function objects, are found by
// argument-dependent lookup, which is what lets users write `exp(x)`.
#define FUSEMAT_UNARY(name, op)                                 \
  template <Expression A>                                       \
  auto name(A&& a) {                                            \
    return detail::formula<detail::Op::op>(std::forward<A>(a)); \
  }

#define FUSEMAT_BINARY(name, op)                                                    \
  template <class A, class B>                                                       \
    requires detail::ArrayOperands<A, B>                                            \
  auto name(A&& a, B&& b) {                                                         \
    return detail::formula<detail::Op::op>(std::forward<A>(a), std::forward<B>(b)); \
  }
