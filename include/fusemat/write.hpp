#pragma once

// Writes at the positions that an index array gives. The target is an array, a slice or a span.

#include "fusemat/arrange.hpp"
#include "fusemat/operators.hpp"

namespace fusemat {
namespace detail {

template <int ValueRank, class Target, class I, class V, class Axis>
void write_at(Ref (&scatter_into)(Ref, Ref, Ref, Axis), Target&& target, I&& indices, V&& values, Axis axis,
              std::string_view what) {
  static_assert(ValueRank <= max_rank, "fusemat: the values would have more than 8 axes; write reshape(indices, -1)");
  Ref written = scatter_into(target.node(), index_node(std::forward<I>(indices)),
                             node_to_write<ElementOf<Target>, ValueRank>(std::forward<V>(values), what), axis);
  // The borrowing form holds a plain reference, whether or not `written` reads a span.
  using Written = ReadOnly<ElementOf<Target>, rank_of<Target>, true>;
  write_to(std::forward<Target>(target), Written(std::move(written)), what);
}

}  // namespace detail

/// Writes `values` where `take(target, indices, along)` would read. Of repeated indices the last wins.
template <Expression Target, Expression I, Operand V, class Axis = detail::Flat>
void put(Target&& target, I&& indices, V&& values, const Axis& along = {}) {
  detail::write_at<detail::rank_along<Target, Axis> - 1 + detail::rank_of<I>>(
      detail::ops::put, std::forward<Target>(target), std::forward<I>(indices), std::forward<V>(values),
      detail::axis_or_flat(along), "put");
}

/// As `put`, but adds the values, once for each time that an index occurs.
template <Expression Target, Expression I, Operand V, class Axis = detail::Flat>
void scatter_add(Target&& target, I&& indices, V&& values, const Axis& along = {}) {
  static_assert(detail::type_in<Target> != detail::DType::Bool,
                "fusemat: bools cannot count; write put(a, indices, true)");
  detail::write_at<detail::rank_along<Target, Axis> - 1 + detail::rank_of<I>>(
      detail::ops::scatter_add, std::forward<Target>(target), std::forward<I>(indices), std::forward<V>(values),
      detail::axis_or_flat(along), "scatter_add");
}

/// As `put`, but keeps the least of an element and the values for it. NaN wins.
template <Expression Target, Expression I, Operand V, class Axis = detail::Flat>
void scatter_min(Target&& target, const I& indices, const V& values, const Axis& along = {}) {
  detail::require_order<detail::type_in<Target>>();
  detail::write_at<detail::rank_along<Target, Axis> - 1 + I::rank>(detail::ops::scatter_min,
                                                                   std::forward<Target>(target), indices, values,
                                                                   detail::axis_or_flat(along), "scatter_min");
}

/// As `put`, but keeps the greatest of an element and the values for it. NaN wins.
template <Expression Target, Expression I, Operand V, class Axis = detail::Flat>
void scatter_max(Target&& target, const I& indices, const V& values, const Axis& along = {}) {
  detail::require_order<detail::type_in<Target>>();
  detail::write_at<detail::rank_along<Target, Axis> - 1 + I::rank>(detail::ops::scatter_max,
                                                                   std::forward<Target>(target), indices, values,
                                                                   detail::axis_or_flat(along), "scatter_max");
}

/// Writes `values` where `take_along_axis(target, indices, along)` would read.
template <Expression Target, Expression I, Operand V, class Axis>
void put_along_axis(Target&& target, I&& indices, V&& values, const Axis& along) {
  static_assert(detail::rank_of<Target> == detail::rank_of<I>,
                "fusemat: put_along_axis needs indices of the array's rank; add new_axis or keep_dims, or write put");
  detail::write_at<detail::rank_of<I>>(detail::ops::put_along_axis, std::forward<Target>(target),
                                       std::forward<I>(indices), std::forward<V>(values), detail::axis_number(along),
                                       "put_along_axis");
}

}  // namespace fusemat
