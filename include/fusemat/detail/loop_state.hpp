#pragma once

// The types of a loop's state, and the calls of its body.

#include <array>
#include <tuple>

#include "fusemat/array.hpp"
#include "fusemat/detail/ops/loop.hpp"

namespace fusemat::detail {

/// A `std::tuple`, `std::pair` or `std::array`.
template <class A>
concept Several = requires { std::tuple_size<std::remove_cvref_t<A>>::value; } && !Operand<A>;

template <class A>
concept LoopStart = Operand<A> || Several<A>;

/// Each member of a state that is `Several`, or else the one.
template <class A>
auto members_of(const A& state) {
  if constexpr (Several<A>) {
    return std::apply([](const auto&... members) { return std::tie(members...); }, state);
  } else {
    return std::tie(state);
  }
}

/// `Arrays`, held together as in `Like`.
template <class Like, class... Arrays>
struct HeldAs : std::type_identity<std::tuple_element_t<0, std::tuple<Arrays...>>> {};
template <Several Like, class... Arrays>
struct HeldAs<Like, Arrays...> : std::type_identity<std::tuple<Arrays...>> {};
template <class First, class Second, class... Arrays>
struct HeldAs<std::pair<First, Second>, Arrays...> : std::type_identity<std::pair<Arrays...>> {};
template <class Member, std::size_t Count, class First, std::same_as<First>... Others>
struct HeldAs<std::array<Member, Count>, First, Others...> : std::type_identity<std::array<First, Count>> {};

/// The arrays that a body is given, if the loop starts from a `Start`.
template <class Start, class... Arrays>
struct State {
  static constexpr std::array<ops::StateForm, sizeof...(Arrays)> forms{{{type_in<Arrays>, Arrays::rank}...}};
  using Members = std::tuple<Arrays...>;
  using Whole = typename HeldAs<Start, Arrays...>::type;
  template <int AddedAxes>
  using Result = typename HeldAs<Start, Array<ElementOf<Arrays>, Arrays::rank + AddedAxes>...>::type;
};

template <class Start, int RankOfNumbers, class... Members>
auto first_state(std::tuple<const Members&...> /*unused*/) {
  static_assert(sizeof...(Members) > 0 && (Operand<Members> && ...),
                "fusemat: a state is an array, a number, or a tuple of those");
  return State<Start, Array<TypeOf<type_in<Members>>, Expression<Members> ? rank_of<Members> : RankOfNumbers>...>{};
}

template <class Start, int RankOfNumbers>
using StateFor = decltype(first_state<Start, RankOfNumbers>(members_of(std::declval<Start>())));

/// A function takes a state as one argument, or else member by member.
template <class Own, class Function, class... Parts>
auto call_with_state(Function& function, typename Own::Members members, Parts... parts) {
  return std::apply(
      [&]<class... Arrays>(Arrays&... arrays) {
        if constexpr (std::invocable<Function&, typename Own::Whole&, Parts&...>) {
          typename Own::Whole whole{std::move(arrays)...};
          return function(whole, parts...);
        } else if constexpr (std::invocable<Function&, Arrays&..., Parts&...>) {
          return function(arrays..., parts...);
        } else {
          static_assert(std::is_void_v<Function>,
                        "fusemat: the body takes the state, whole or member by member, and then each input");
          return typename Own::Whole{};
        }
      },
      members);
}

template <class Own, class Function, class Parts>
struct Called;
template <class Own, class Function, class... Parts>
struct Called<Own, Function, std::tuple<Parts...>> {
  using type = decltype(call_with_state<Own>(std::declval<Function&>(), {}, Parts{}...));
};

struct Unconditional {};

/// The type of a state that has to hold `Next` too. A 16-bit float stays one only if the body casts to it.
template <class Own, class Next>
constexpr DType type_holding() {
  if (!Expression<Next> && adapts(type_in<Next>, type_in<Own>)) return type_in<Own>;
  return promote(type_in<Own>, type_in<Next>);
}

template <int LeastRank, class Start, class... Arrays, class... Next>
auto grown(State<Start, Arrays...> /*unused*/, std::tuple<const Next&...> /*unused*/) {
  constexpr bool fits = sizeof...(Arrays) == sizeof...(Next) && (Operand<Next> && ...);
  static_assert(fits, "fusemat: the body returns the next state, with as many members as the start has");
  if constexpr (fits) {
    constexpr int least = LeastRank < 0 ? 0 : std::max({LeastRank, Arrays::rank...});
    return State<Start,
                 Array<TypeOf<type_holding<Arrays, Next>()>, std::max({least, Arrays::rank, rank_of<Next>})>...>{};
  } else {
    return State<Start, Arrays...>{};
  }
}

template <class Own, class Condition>
constexpr int rank_of_condition() {
  if constexpr (std::same_as<Condition, Unconditional>) {
    return -1;
  } else {
    using Holds = typename Called<Own, Condition, std::tuple<>>::type;
    static_assert(Operand<Holds> && type_in<Holds> == DType::Bool, "fusemat: the condition returns bools; compare");
    return rank_of<Holds>;
  }
}

template <class Own, class Body, class Condition, class Parts>
auto settled() {
  using Next = typename Called<Own, Body, Parts>::type;
  using Grown = decltype(grown<rank_of_condition<Own, Condition>()>(Own{}, members_of(std::declval<Next>())));
  if constexpr (std::same_as<Own, Grown>) {
    return Own{};
  } else {
    return settled<Grown, Body, Condition, Parts>();
  }
}

/// `Own`, with the element types and ranks that hold whatever `Body` makes of it.
template <class Own, class Body, class Condition, class Parts>
using Settled = decltype(settled<Own, Body, Condition, Parts>());

/// A node for each member of `state`. Numbers take their types from `forms`.
template <class A>
std::vector<Ref> nodes_in(const A& state, std::span<const ops::StateForm> forms, std::string_view what) {
  std::vector<Ref> nodes;
  std::apply([&](const auto&... members) { (nodes.push_back(node_of(members, forms[nodes.size()].type, what)), ...); },
             members_of(state));
  return nodes;
}

/// An array for each of `Arrays`, from the nodes that `node_at` gives.
template <class Arrays, class NodeAt>
Arrays arrays_from(const NodeAt& node_at) {
  if constexpr (Several<Arrays>) {
    return [&]<std::size_t... K>(std::index_sequence<K...> /*unused*/) {
      return Arrays{std::tuple_element_t<K, Arrays>(node_at(K))...};
    }(std::make_index_sequence<std::tuple_size_v<Arrays>>{});
  } else {
    return Arrays(node_at(0));
  }
}

template <class Own, class Parts, int AddedAxes, class Body, class Condition, class Start>
auto run_loop(std::string_view what, Body& body, Condition condition, const Start& start, std::vector<Ref> inputs,
              const ops::Turns& turns) {
  std::vector<Ref> results;
  for (ops::LoopRecording loop(what, nodes_in(start, Own::forms, what), Own::forms, std::move(inputs), turns);
       results.empty();) {
    const auto members = arrays_from<typename Own::Members>([&](std::size_t k) { return loop.states()[k]; });
    Ref holds;
    if constexpr (!std::same_as<Condition, Unconditional>)
      holds = node_of(call_with_state<Own>(condition, members), DType::Bool, what);
    const auto record = [&](const auto&... parts) {
      return nodes_in(call_with_state<Own>(body, members, parts...), Own::forms, what);
    };
    results = loop.finish(std::apply(record, arrays_from<Parts>([&](std::size_t k) { return loop.inputs()[k]; })),
                          std::move(holds));
  }
  return arrays_from<typename Own::template Result<AddedAxes>>([&](std::size_t k) { return std::move(results[k]); });
}

}  // namespace fusemat::detail
