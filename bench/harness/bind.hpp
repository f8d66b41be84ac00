#pragma once

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "harness/runner.hpp"

namespace bench {

namespace detail {

/// `arguments` points to a tuple.
template <class Library>
Program program_of(auto formula, const auto& arguments) {
  const auto evaluate = [formula, arguments] {
    auto output = std::apply(formula, *arguments);
    Library::launch(output);
    return output;
  };
  return {evaluate, [evaluate] { return Library::readable(evaluate()); }};
}

}  // namespace detail

/// Makes a program of a plain function. `Library` says how its arrays are made and read:
/// `argument(std::type_identity<T>, input)` gives a parameter of type T, `launch(output)` starts whatever work is
/// still pending, and `readable(output)` gives the `Results`.
template <class Library, class Output, class... Parameters>
Program bind(Output (*formula)(Parameters...), const Inputs& inputs) {
  const auto arguments = [&]<std::size_t... K>(std::index_sequence<K...>) {
    return std::make_shared<std::tuple<std::decay_t<Parameters>...>>(
        Library::argument(std::type_identity<std::decay_t<Parameters>>{}, inputs.at(K))...);
  }(std::index_sequence_for<Parameters...>{});
  return detail::program_of<Library>(formula, arguments);
}

/// The same for a function of a list of arrays, one for each input.
template <class Library, class Output, class Array>
Program bind(Output (*formula)(std::vector<Array>), const Inputs& inputs) {
  std::vector<Array> arrays;
  arrays.reserve(inputs.size());
  for (const Input& input : inputs) arrays.push_back(Library::argument(std::type_identity<Array>{}, input));
  return detail::program_of<Library>(formula, std::make_shared<std::tuple<std::vector<Array>>>(std::move(arrays)));
}

}  // namespace bench
