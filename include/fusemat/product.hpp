#pragma once

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/reduce.hpp"

namespace fusemat {
namespace detail {

template <int Rank, class A, class B>
using Product = Result<TypeOf<widened(promote(type_in<A>, type_in<B>))>, Rank, A, B>;

template <class A, class B>
auto product_of(A&& a, B&& b, std::string_view what) {
  constexpr int vectors = int{rank_of<A> == 1} + int{rank_of<B> == 1};
  constexpr int rank = std::max({rank_of<A>, rank_of<B>, 2}) - vectors;
  return Product<rank, A, B>(ops::matrix_product(node_of(std::forward<A>(a)), node_of(std::forward<B>(b)), what));
}

}  // namespace detail

/// The matrix product of the last two axes; the others broadcast. A vector is a row on the left, a column on the right.
template <Expression A, Expression B>
[[nodiscard]] auto matmul(A&& a, B&& b) {
  static_assert(detail::rank_of<A> > 0 && detail::rank_of<B> > 0, "fusemat: to scale by a scalar write a * b");
  return detail::product_of(std::forward<A>(a), std::forward<B>(b), "matmul");
}

/// The sum of the products of two vectors. It conjugates neither.
template <Expression A, Expression B>
[[nodiscard]] auto dot(A&& a, B&& b) {
  static_assert(detail::rank_of<A> == 1 && detail::rank_of<B> == 1,
                "fusemat: dot takes two vectors; write matmul(a, b) or sum(a * b)");
  return detail::product_of(std::forward<A>(a), std::forward<B>(b), "dot");
}

/// The matrix of each element of `a` times each element of `b`, both in row-major order.
template <Expression A, Expression B>
[[nodiscard]] auto outer(const A& a, const B& b) {
  return detail::Product<2, A, B>(detail::ops::outer(a.node(), b.node()));
}

/// The cross products of the vectors of three components that lie along an axis. The other axes broadcast.
template <Expression A, Expression B>
[[nodiscard]] auto cross(const A& a, const B& b, const Axes<1>& along = axis(-1)) {
  using namespace detail;
  static_assert(promote(type_in<A>, type_in<B>) != DType::Bool,
                "fusemat: bools cannot be subtracted; write cast<int>(a) first");
  return Product<std::max(A::rank, B::rank), A, B>(ops::cross(a.node(), b.node(), along.numbers[0]));
}

}  // namespace fusemat
