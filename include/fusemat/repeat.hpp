#pragma once

// Functions that repeat elements. Like a broadcast, each is an index map inside whichever kernel uses it.

#include <array>
#include <tuple>

#include "fusemat/arrange.hpp"

namespace fusemat {

/// Each element `count` times in a row, along an axis or in the flattened array.
template <Expression E, class Axis = detail::Flat>
[[nodiscard]] auto repeat(const E& a, Extent count, const Axis& along = {}) {
  using namespace detail;
  return Like<E, rank_along<E, Axis>>(ops::repeat(a.node(), count.value, axis_or_flat(along)));
}

/// Likewise, with a count for each position. It waits for their sum.
template <Expression E, Expression C, class Axis = detail::Flat>
[[nodiscard]] auto repeat(const E& a, const C& counts, const Axis& along = {}) {
  using namespace detail;
  static_assert(C::rank <= 1 && !is_inexact(type_in<C>),
                "fusemat: the counts are a vector of integers; write cast<int>(counts) or reshape(counts, -1)");
  return Like<E, rank_along<E, Axis>>(ops::repeat(a.node(), counts.node(), axis_or_flat(along)));
}

/// The whole of `a`, so many times along each of the last axes. With more counts than axes it gains first axes.
template <Expression E, detail::ShapeLike S>
[[nodiscard]] auto tile(const E& a, const S& counts) {
  using namespace detail;
  return Like<E, std::max(E::rank, shape_rank<S>)>(ops::tile(a.node(), to_dims(counts)));
}
template <Expression E, std::size_t Count>
[[nodiscard]] auto tile(const E& a, const detail::Braced<Count>& counts) {
  return fusemat::tile(a, detail::to_shape(counts));
}

namespace detail {

template <class Arguments, std::size_t... K>
auto grids_of(const Arguments& arguments, std::index_sequence<K...> /*unused*/, mesh_indexing indexing) {
  static_assert(((rank_of<std::tuple_element_t<K, Arguments>> == 1) && ...),
                "fusemat: meshgrid takes vectors, and then perhaps mesh_indexing::ij; write reshape(a, -1)");
  std::array nodes{std::get<K>(arguments).node()...};
  ops::meshgrid(nodes, indexing);
  return std::tuple<Like<std::tuple_element_t<K, Arguments>, sizeof...(K)>...>(std::move(nodes[K])...);
}

}  // namespace detail

/// A tuple with each vector's value at every point of the grid that they span. A `mesh_indexing` may come last.
template <Expression First, class... Rest>
[[nodiscard]] auto meshgrid(const First& first, const Rest&... rest) {
  const auto arguments = std::tie(first, rest...);
  constexpr std::size_t last = sizeof...(Rest);
  if constexpr (std::is_same_v<decltype(std::get<last>(arguments)), const mesh_indexing&>) {
    return detail::grids_of(arguments, std::make_index_sequence<last>{}, std::get<last>(arguments));
  } else {
    return detail::grids_of(arguments, std::make_index_sequence<last + 1>{}, mesh_indexing::xy);
  }
}

}  // namespace fusemat
