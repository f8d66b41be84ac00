#pragma once

// When and where work runs.

#include <tuple>
#include <vector>

#include "fusemat/array.hpp"
#include "fusemat/detail/evaluate.hpp"

namespace fusemat {
namespace detail {

/// Whether it is a container of arrays, or of such containers.
template <class C>
constexpr bool holds_arrays() {
  if constexpr (requires(const C& container) { *std::begin(container); }) {
    using Item = std::remove_cvref_t<decltype(*std::begin(std::declval<const C&>()))>;
    if constexpr (Expression<Item>) return std::is_base_of_v<ArrayFor<Item>, Item>;
    if constexpr (!std::is_same_v<Item, C>) return holds_arrays<Item>();
  }
  return false;
}

template <class... As>
concept SomeAreContainers = !(Expression<As> && ...) && ((Expression<As> || holds_arrays<As>()) && ...);

template <class A>
void add_roots(std::vector<Ref>& roots, const A& argument) {
  if constexpr (Expression<A>) {
    roots.push_back(detach(argument.node()));
  } else {
    for (const auto& item : argument) add_roots(roots, item);
  }
}

template <class... As>
std::vector<Ref> roots_in(const As&... arguments) {
  std::vector<Ref> roots;
  (add_roots(roots, arguments), ...);
  return roots;
}

}  // namespace detail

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

/// Likewise for arguments of which some are containers of arrays. It returns nothing.
template <class... As>
  requires detail::SomeAreContainers<As...>
void eval(const As&... arguments) {
  detail::evaluate(detail::roots_in(arguments...));
}

/// Launches the work behind its arguments, if any, and waits for everything launched so far.
template <Expression... Es>
void synchronize(Es&&... expressions) {
  const std::array<detail::Ref, sizeof...(Es)> roots{detail::detach(detail::node_of(std::forward<Es>(expressions)))...};
  detail::synchronize(roots);
}
template <class... As>
  requires detail::SomeAreContainers<As...>
void synchronize(const As&... arguments) {
  detail::synchronize(detail::roots_in(arguments...));
}

/// The value of `expression`, on `device`.
template <Expression E>
[[nodiscard]] auto to_device(E&& expression, Device device) {
  return detail::ArrayFor<E>(detail::detach(detail::to_device(detail::node_of(std::forward<E>(expression)), device)));
}

}  // namespace fusemat
