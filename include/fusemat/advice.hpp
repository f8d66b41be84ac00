#pragma once

// Calls that come naturally from NumPy, Eigen or plain C++, and what to write in their place. To make one work would
// take it from a function of the same name that a program already has; these overloads lose to every other.

#include "fusemat/detail/mistake.hpp"
#include "fusemat/shape.hpp"

namespace fusemat {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator
#define FUSEMAT_ADVISE(call, text)                            \
  template <class... Given>                                   \
  auto call {                                                 \
    static_assert(detail::never<Given...>, "fusemat: " text); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
FUSEMAT_ADVISE(zeros(detail::Anything, ...) requires(sizeof...(Given) == 0),
               "name the element type; write zeros<float>({rows, cols})")
FUSEMAT_ADVISE(ones(detail::Anything, ...) requires(sizeof...(Given) == 0),
               "name the element type; write ones<float>({rows, cols})")
FUSEMAT_ADVISE(eye(Extent, ...) requires(sizeof...(Given) == 0),
               "name the element type; write eye<float>(n)")
FUSEMAT_ADVISE(load_npy(detail::Anything),
               "name the element type and the rank; write load_npy<float, 2>(path)")

FUSEMAT_ADVISE(full(Extent, Extent, detail::Anything, ...),
               "a shape goes in braces; write full({rows, cols}, value)")
FUSEMAT_ADVISE(reshape(detail::AnyExpression, Extent, Extent, ...),
               "a shape goes in braces; write reshape(a, {rows, cols})")
FUSEMAT_ADVISE(broadcast_to(detail::AnyExpression, Extent, Extent, ...),
               "a shape goes in braces; write broadcast_to(a, {rows, cols})")
FUSEMAT_ADVISE(from_host(detail::AnyRange, Extent, Extent, ...),
               "a shape goes in braces; write from_host(range, {rows, cols})")
FUSEMAT_ADVISE(transpose(detail::AnyExpression, detail::Anything, ...),
               "the order is written with axes; write transpose(a, axes(1, 0))")
FUSEMAT_ADVISE(flip(detail::AnyExpression, detail::Anything, ...),
               "an axis is written axis(k) or axes(j, k), as in flip(a, axis(0))")
FUSEMAT_ADVISE(move_axis(detail::AnyExpression, detail::Anything, detail::Anything),
               "name as many places as axes; write move_axis(a, axis(j), axis(k)), or axes(...) twice")
FUSEMAT_ADVISE(squeeze(detail::AnyExpression, ...),
               "the rank is part of the type, so name the axes; write squeeze(a, axis(k))")
FUSEMAT_ADVISE(sliding_window(detail::AnyExpression, detail::Anything, ...),
               "each length has its axis; write sliding_window(a, 5, axis(k)) or sliding_window(a, {3, 3}, axes(0, 1))")
FUSEMAT_ADVISE(pad(detail::AnyExpression, detail::Anything, ...),
               "widths are a pair for each axis; write pad(a, {{before, after}, ...}) or pad(a, width)")
FUSEMAT_ADVISE(range(detail::Anything, ...),
               "a range has two ends, each an integer or none; write range(0, end), or for an array arange(end)")
FUSEMAT_ADVISE(to_device(detail::AnyExpression, detail::Anything),
               "write Device::cpu() or Device::cuda(n)")

FUSEMAT_ADVISE(zeros(detail::AnyRange),
               "the rank is part of the type; write zeros<T>({rows, cols}), or pass a Shape<Rank>")
FUSEMAT_ADVISE(ones(detail::AnyRange),
               "the rank is part of the type; write ones<T>({rows, cols}), or pass a Shape<Rank>")
FUSEMAT_ADVISE(reshape(detail::AnyExpression, detail::AnyRange),
               "the rank is part of the type; write reshape(a, {rows, cols}), or pass a Shape<Rank>")

FUSEMAT_ADVISE(concatenate(detail::Anything, ...),
               "pass the arrays without braces, as concatenate(a, b, axis(k)), or in a std::vector")
FUSEMAT_ADVISE(stack(detail::Anything, ...),
               "pass the arrays without braces, as stack(a, b, axis(k)), or in a std::vector")
FUSEMAT_ADVISE(from_host(detail::Anything),
               "braces make an array by themselves; write Vector<float>{1, 2, 3}")
FUSEMAT_ADVISE(host_span(detail::AnyRange, ...),
               "a span takes a pointer and a shape; write host_span(range.data(), range.size())")

FUSEMAT_ADVISE(take(detail::AnyExpression, detail::Anything, ...),
               "indices are an array; write Vector<int>{0, 2} or from_host(indices), or for one index a(i)")
FUSEMAT_ADVISE(put(detail::AnyExpression, detail::Anything, detail::Anything, ...),
               "indices are an array, and values an array or a scalar; write Vector<int>{0, 2} or from_host(indices)")
FUSEMAT_ADVISE(scatter_add(detail::AnyExpression, detail::Anything, detail::Anything, ...),
               "indices are an array, and values an array or a scalar; write Vector<int>{0, 2} or from_host(indices)")
FUSEMAT_ADVISE(diff(detail::AnyExpression, Extent, Extent),
               "an axis is written axis(k), as in diff(a, 1, axis(0))")
FUSEMAT_ADVISE(where(detail::AnyExpression),
               "where chooses between two values; for the positions write nonzero(mask)")
FUSEMAT_ADVISE(matmul(detail::AnyExpression, detail::Anything),
               "matmul takes two arrays; write a * number, or from_host(range)")
FUSEMAT_ADVISE(dot(detail::AnyExpression, detail::Anything),
               "dot takes two arrays; write a * number, or from_host(range)")
FUSEMAT_ADVISE(einsum(detail::AnyRange, detail::AnyExpression, ...),
               "the text decides the rank, so it goes in angle brackets; write einsum<text>(a, b)")
FUSEMAT_ADVISE(tensordot(detail::AnyExpression, detail::AnyExpression, ...),
               "name as many axes of each; write tensordot(a, b, axes(1, 2), axes(0, 1))")
FUSEMAT_ADVISE(clip(detail::AnyExpression, detail::Anything, ...),
               "clip takes two bounds; for one write max(a, low) or min(a, high)")
FUSEMAT_ADVISE(min(detail::AnyExpression, detail::Anything, detail::Anything, ...),
               "min takes two operands, or an array and axis(k); write min(a, min(b, c))")
FUSEMAT_ADVISE(max(detail::AnyExpression, detail::Anything, detail::Anything, ...),
               "max takes two operands, or an array and axis(k); write max(a, max(b, c))")

#define FUSEMAT_ADVISE_OPERATOR(symbol, Left, Right) \
  FUSEMAT_ADVISE(operator symbol(detail::Left, detail::Right), "a container is not an array; write from_host(range)")
#define FUSEMAT_ADVISE_ARITHMETIC(symbol, compound)        \
  FUSEMAT_ADVISE_OPERATOR(symbol, AnyExpression, AnyRange) \
  FUSEMAT_ADVISE_OPERATOR(symbol, AnyRange, AnyExpression) \
  FUSEMAT_ADVISE_OPERATOR(compound, AnyExpression, AnyRange)

FUSEMAT_ADVISE_ARITHMETIC(+, +=)
FUSEMAT_ADVISE_ARITHMETIC(-, -=)
FUSEMAT_ADVISE_ARITHMETIC(*, *=)
FUSEMAT_ADVISE_ARITHMETIC(/, /=)
FUSEMAT_ADVISE_OPERATOR(==, AnyExpression, AnyRange)
FUSEMAT_ADVISE_OPERATOR(==, AnyRange, AnyExpression)
// clang-format on

#undef FUSEMAT_ADVISE_ARITHMETIC
#undef FUSEMAT_ADVISE_OPERATOR
#undef FUSEMAT_ADVISE

}  // namespace fusemat
