#pragma once

// `swap` without `std::`. Two named spans have their own, in span.hpp.

#include "fusemat/array.hpp"
#include "fusemat/operators.hpp"

namespace fusemat {
namespace detail {

/// A slice in the statement that made it, or an unnamed span of non-const elements.
template <class A>
concept WritablePart = Writable<A> && !std::is_lvalue_reference_v<A>;

}  // namespace detail

/// Two named arrays change places. Two parts, as in `swap(m(0), m(1))`, exchange their elements: they have one shape,
/// and are either the same part or have no element in common.
template <Expression A, Expression B>
void swap(A&& a, B&& b) {
  using namespace detail;
  if constexpr (std::is_same_v<A, B> && std::is_same_v<A, ArrayFor<A>&>) {
    std::swap(a, b);
  } else if constexpr (WritablePart<A> && WritablePart<B>) {
    static_assert(type_in<A> == type_in<B> && rank_of<A> == rank_of<B>,
                  "fusemat: swap needs parts of one element type and one rank; assign them through a copy");
    ops::require_exchangeable(a.footprint("swap"), b.footprint("swap"));
    // NOLINTBEGIN(bugprone-use-after-move): a part that has given up its value can still be written
    Ref first = detach(node_of(std::forward<A>(a)));
    Ref second = node_of(std::forward<B>(b));
    std::forward<A>(a).overwrite(std::move(second), "swap");
    std::forward<B>(b).overwrite(std::move(first), "swap");
    // NOLINTEND(bugprone-use-after-move)
  } else {
    static_assert(never<A, B>,
                  "fusemat: swap takes two non-const variables of one type, or two parts that are made in the same "
                  "statement; to exchange elements write swap(a(all), m(0))");
  }
}

}  // namespace fusemat
