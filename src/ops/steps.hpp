#pragma once

// The steps that compositions are written in. None checks for NaN, and all but `last_step` are inner steps of the
// operation being composed.

#include <optional>
#include <span>

#include "fusemat/detail/ops/arrange.hpp"
#include "fusemat/detail/ops/elementwise.hpp"
#include "fusemat/detail/promote.hpp"
#include "ops/rules.hpp"

namespace fusemat::detail::ops {

/// What this thread's scopes and the environment ask for.
Mode current_mode();
bool checking_finite();

inline Mode inner_mode() { return current_mode().as_inner(); }

/// A node, or a weak scalar.
struct Term {
  Term(Ref value) : node(std::move(value)) {}
  template <Element T>
  Term(T value) : number(value) {}

  Ref node;
  Number number = false;  ///< if there is no node
};

/// A row of `op_table`, under the same type rules as in a user's formula.
Ref step_in(Mode mode, Op op, std::span<Term> terms);

template <class... Terms>
Ref step_with(Mode mode, Op op, Terms&&... terms) {
  std::array<Term, sizeof...(Terms)> list{std::forward<Terms>(terms)...};
  return step_in(mode, op, list);
}

template <class... Terms>
Ref step(Op op, Terms&&... terms) {
  return step_with(inner_mode(), op, std::forward<Terms>(terms)...);
}

template <class... Terms>
Ref last_step(Op op, Terms&&... terms) {
  return step_with(current_mode(), op, std::forward<Terms>(terms)...);
}

inline Ref operator+(Term a, Term b) { return step(Op::Add, std::move(a), std::move(b)); }
inline Ref operator-(Term a, Term b) { return step(Op::Subtract, std::move(a), std::move(b)); }
inline Ref operator*(Term a, Term b) { return step(Op::Multiply, std::move(a), std::move(b)); }
inline Ref operator/(Term a, Term b) { return step(Op::Divide, std::move(a), std::move(b)); }

inline Ref cast_to(Ref value, DType type, Mode mode) { return converted(std::move(value), type, mode); }
inline Ref cast_to(Ref value, DType type) {
  return value->type == type ? std::move(value) : cast_to(std::move(value), type, inner_mode());
}

/// The last step `where(condition, a, b)`, for values of one type, which it keeps even if that is a 16-bit float.
Ref chosen(Ref condition, Ref a, Ref b);

Ref flattened(Ref value);

/// `value` at every index, where `neighbour` is.
Ref uniform_like(const Ref& neighbour, DType type, const Dims& shape, const Number& value);

/// Of the unsigned types, the narrowest that holds `largest`.
DType unsigned_type_for(std::int64_t largest);

/// Likewise of int32 and int64.
inline DType index_type_for(std::int64_t largest) { return fits(largest, DType::Int32) ? DType::Int32 : DType::Int64; }

/// New memory, for a scatter that writes every element that is later read.
Ref unfilled(DType type, const Dims& shape, Device device);

/// The picks that take every axis whole.
Picks whole_axes(int rank);

/// `count` positions of one axis, from `start` on.
Ref slice_of(Ref source, int axis, std::int64_t start, std::int64_t count);

/// `source` within `margins` of zeros, which are not negative.
Ref padded_with_zeros(Ref source, const Margins& margins);
Ref padded_with_zeros(Ref source, int axis, std::int64_t before, std::int64_t after);

/// Each element moved `shift` places on along `axis`, wrapping around.
Ref rolled(Ref source, std::int64_t shift, int axis, Mode mode = inner_mode());

/// `source` with axes of extent 1 before its own, to make `rank` of them.
Ref with_rank(Ref source, int rank);

/// 0, 1, ..., count - 1 along `axis`, with `rank` axes of which the others have extent 1.
Ref positions_along(int axis, int rank, std::int64_t count, std::optional<Device> device = {});

inline AxisSet every_axis(const Dims& shape) { return (1U << shape.size()) - 1; }

/// The axis to work along. With none given, `source` is flattened and it is 0.
int axis_or_flatten(Ref& source, std::optional<std::int64_t> axis, std::string_view what);

template <class T>
T read_scalar(Ref value) {
  T element{};
  read(std::move(value), &element);
  return element;
}

}  // namespace fusemat::detail::ops
