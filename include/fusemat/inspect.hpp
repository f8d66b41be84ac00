#pragma once

// Looking at the kernels behind a program. `explain`, `graphviz`, `source` and `ptx` take either
// - arrays and expressions, and then launch and change nothing; or
// - a callable, which they run: they describe every launch that it makes, and those for what it returns.

#include <iosfwd>
#include <string>
#include <tuple>
#include <vector>

#include "fusemat/array.hpp"
#include "fusemat/detail/fmt.hpp"
#include "fusemat/detail/inspect.hpp"

namespace fusemat {
namespace detail {

/// Adds the expressions in `value`: itself, or those in a tuple, a pair or a range.
template <class Value>
void collect_roots(std::vector<Ref>& roots, Value&& value) {
  if constexpr (Expression<Value>) {
    roots.push_back(node_of(std::forward<Value>(value)));
  } else if constexpr (requires { std::tuple_size<std::remove_cvref_t<Value>>::value; }) {
    const auto collect_each = [&]<class... Items>(Items&&... items) {
      (collect_roots(roots, std::forward<Items>(items)), ...);
    };
    std::apply(collect_each, std::forward<Value>(value));
  } else if constexpr (requires { value.begin()->node(); }) {
    for (const auto& item : value) collect_roots(roots, item);
  }
}

template <class Work>
concept Callable = !Expression<Work> && std::invocable<Work&>;

template <Callable Work>
std::vector<Ref> roots_from(Work& work) {
  std::vector<Ref> roots;
  if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
    work();
  } else {
    collect_roots(roots, work());
  }
  return roots;
}

template <Expression... Es>
std::string listing_of(Listing listing, Es&&... expressions) {
  const std::array<Ref, sizeof...(Es)> roots{node_of(std::forward<Es>(expressions))...};
  return describe(listing, roots);
}

template <Callable Work>
std::string listing_of(Listing listing, Work&& work) {
  return describe(listing, [&] { return roots_from(work); });
}

template <class... Subjects>
concept Inspectable = sizeof...(Subjects) > 0 &&
                      ((Expression<Subjects> && ...) || (sizeof...(Subjects) == 1 && (Callable<Subjects> && ...)));

}  // namespace detail

/// The kernels, the bytes that each moves, and why each cut between them was made.
template <class... Subjects>
  requires detail::Inspectable<Subjects...>
[[nodiscard]] std::string explain(Subjects&&... subjects) {
  return detail::listing_of(detail::Listing::Explanation, std::forward<Subjects>(subjects)...);
}

/// The graph with its kernels marked, in Graphviz's `dot` language.
template <class... Subjects>
  requires detail::Inspectable<Subjects...>
[[nodiscard]] std::string graphviz(Subjects&&... subjects) {
  return detail::listing_of(detail::Listing::Graphviz, std::forward<Subjects>(subjects)...);
}

/// The CUDA source of the kernels, with or without a GPU.
template <class... Subjects>
  requires detail::Inspectable<Subjects...>
[[nodiscard]] std::string source(Subjects&&... subjects) {
  return detail::listing_of(detail::Listing::Source, std::forward<Subjects>(subjects)...);
}

/// What NVRTC makes of that source.
template <class... Subjects>
  requires detail::Inspectable<Subjects...>
[[nodiscard]] std::string ptx(Subjects&&... subjects) {
  return detail::listing_of(detail::Listing::Ptx, std::forward<Subjects>(subjects)...);
}

/// Gives a value a name in `explain` and `source`, and returns it.
template <Expression E>
auto named(E&& expression, std::string_view name) {
  detail::Ref node = detail::node_of(std::forward<E>(expression));
  detail::set_name(node, name);
  return detail::Like<E>(std::move(node));
}

/// Times what `work` returns (an expression, or a tuple or a range of them), fused and with a kernel for each
/// operation.
template <detail::Callable Work>
[[nodiscard]] FusionReport compare_fusion(Work&& work) {
  static_assert(!std::is_void_v<std::invoke_result_t<Work&>>,
                "fusemat: return the arrays to compare from the callable");
  return detail::compare_fusion([&] { return detail::roots_from(work); });
}

template <class CharTraits>
std::basic_ostream<char, CharTraits>& operator<<(std::basic_ostream<char, CharTraits>& stream,
                                                 const FusionReport& report) {
  return stream << to_string(report);
}

}  // namespace fusemat

template <>
struct fmt::formatter<fusemat::FusionReport> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(const fusemat::FusionReport& report, format_context& context) {
    // Not format_to, which would instantiate all of fmt in every file that includes this one.
    return fmt::formatter<string_view>().format(fusemat::to_string(report), context);
  }
};
