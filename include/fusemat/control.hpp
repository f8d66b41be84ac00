#pragma once

// When and where work runs.

#include <tuple>
#include <vector>

#include "fusemat/array.hpp"
#include "fusemat/detail/evaluate.hpp"

namespace fusemat {

/// Launches the work behind all its arguments together, without waiting for it.
/// Returns the array, or for several a tuple of them.
template <Expression... Es>
  requires(sizeof...(Es) > 0)
auto eval(Es&&... expressions) {
  std::array<detail::Ref, sizeof...(Es)> roots{detail::detach(detail::node_of(std::forward<Es>(expressions)))...};
  detail::evaluate(roots);
  using Arrays = std::conditional_t<sizeof...(Es) == 1, std::tuple_element_t<0, std::tuple<detail::ArrayFor<Es>...>>,
                                    std::tuple<detail::ArrayFor<Es>...>>;
  return std::apply([](auto&... root) { return Arrays(detail::ArrayFor<Es>(std::move(root))...); }, roots);
}

template <class T, int Rank>
void eval(const std::vector<Array<T, Rank>>& arrays) {
  std::vector<detail::Ref> roots;
  roots.reserve(arrays.size());
  for (const Array<T, Rank>& array : arrays) roots.push_back(array.node());
  detail::evaluate(roots);
}

/// Launches the work behind its arguments, if any, and waits for everything launched so far.
template <Expression... Es>
void synchronize(Es&&... expressions) {
  const std::array<detail::Ref, sizeof...(Es)> roots{detail::detach(detail::node_of(std::forward<Es>(expressions)))...};
  detail::synchronize(roots);
}

/// The value of `expression`, on `device`.
template <Expression E>
[[nodiscard]] auto to_device(E&& expression, Device device) {
  return detail::ArrayFor<E>(detail::detach(detail::to_device(detail::node_of(std::forward<E>(expression)), device)));
}

}  // namespace fusemat
