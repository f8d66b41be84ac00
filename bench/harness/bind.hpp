#pragma once

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "harness/runner.hpp"

namespace bench {

/// Makes a program of a plain function. `Library` says how its arrays are made and read:
/// `argument(std::type_identity<T>, input)` gives a parameter of type T, `launch(output)` starts whatever work is
/// still pending, and `readable(output)` gives the `Results`.
template <class Library, class Output, class... Parameters>
Program bind(Output (*formula)(Parameters...), const Inputs& inputs) {
  const auto arguments = [&]<std::size_t... K>(std::index_sequence<K...>) {
    return std::make_shared<std::tuple<std::decay_t<Parameters>...>>(
        Library::argument(std::type_identity<std::decay_t<Parameters>>{}, inputs.at(K))...);
  }(std::index_sequence_for<Parameters...>{});
  const auto evaluate = [formula, arguments] {
    Output output = std::apply(formula, *arguments);
    Library::launch(output);
    return output;
  };
  return {evaluate, [evaluate] { return Library::readable(evaluate()); }};
}

}  // namespace bench
