#pragma once

// Loops whose body is recorded once, and runs inside a kernel. The body must be element-wise in its state.

#include <tuple>

#include "fusemat/array.hpp"
#include "fusemat/detail/loop_state.hpp"

namespace fusemat {

struct Backwards {};
inline constexpr Backwards backwards{};

namespace detail {

template <class A>
auto input_in(const A& argument) {
  static_assert(Expression<A> || std::same_as<A, Axes<1>> || std::same_as<A, Backwards>,
                "fusemat: after the start come arrays, axis(k) and backwards; capture a number in the body");
  if constexpr (Expression<A>) {
    static_assert(A::rank > 0, "fusemat: a scalar has no axis to walk along; capture it in the body");
    return std::tuple<const A&>(argument);
  } else {
    return std::tuple<>();
  }
}

template <class Body, class Start, class... Inputs>
auto scanned(Body& body, const Start& start, const ops::Turns& turns, const Inputs&... inputs) {
  static_assert(sizeof...(Inputs) > 0, "fusemat: scan needs an input to walk along; for n turns give it arange(n)");
  using Parts = std::tuple<Array<ElementOf<Inputs>, Inputs::rank - 1>...>;
  using First = StateFor<Start, std::max({1, Inputs::rank...}) - 1>;
  return run_loop<Settled<First, Body, Unconditional, Parts>, Parts, 1>("scan", body, Unconditional{}, start,
                                                                        {inputs.node()...}, turns);
}

}  // namespace detail

/// Every state that `state = body(state, inputs...)` goes through, as each turn takes the next place of the inputs
/// along `axis(k)`, by default the last. With `backwards` it starts at their ends. A state is an array, a number or a
/// tuple.
template <class Body, detail::LoopStart Start, class... Rest>
[[nodiscard]] auto scan(Body body, const Start& start, const Rest&... inputs_and_options) {
  detail::ops::Turns turns{.axis = -1, .backwards = (std::same_as<Rest, Backwards> || ...)};
  [[maybe_unused]] const auto take_axis = [&]<class Option>(const Option& option) {
    if constexpr (std::same_as<Option, Axes<1>>) turns.axis = option.numbers[0];
  };
  (take_axis(inputs_and_options), ...);
  return std::apply([&](const auto&... inputs) { return detail::scanned(body, start, turns, inputs...); },
                    std::tuple_cat(detail::input_in(inputs_and_options)...));
}

/// The state after `state = body(state)` has run `turns` times.
template <class Body, detail::LoopStart Start>
[[nodiscard]] auto iterate(Body body, const Start& start, Extent turns) {
  using namespace detail;
  using State = Settled<StateFor<Start, 0>, Body, Unconditional, std::tuple<>>;
  return run_loop<State, std::tuple<>, 0>("iterate", body, Unconditional{}, start, {}, {turns.value});
}

/// Likewise, but each element stops as soon as `condition(state)` fails for it, or else after `limit` turns.
template <class Condition, class Body, detail::LoopStart Start>
[[nodiscard]] auto iterate_while(Condition condition, Body body, const Start& start, Extent limit) {
  using namespace detail;
  using State = Settled<StateFor<Start, 0>, Body, Condition, std::tuple<>>;
  return run_loop<State, std::tuple<>, 0>("iterate_while", body, std::move(condition), start, {},
                                          {.count = limit.value, .stops = true});
}

}  // namespace fusemat
