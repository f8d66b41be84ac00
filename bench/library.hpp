#pragma once

// What turns a formula in fusemat into a program of the harness.

#include <fusemat/fusemat.hpp>
#include <map>
#include <tuple>
#include <type_traits>

#include "harness/bind.hpp"

namespace bench {

namespace fm = fusemat;

/// How `bind` makes, launches and reads what the formulas take and return.
class Library {
  template <class T>
  using Type = std::type_identity<T>;
  using ComplexVector = fm::Vector<std::complex<float>>;

 public:
  template <class T, int Rank>
  static fm::Array<T, Rank> argument(Type<fm::Array<T, Rank>> /*type*/, const Input& input) {
    fm::Shape<Rank> shape{};
    std::copy_n(input.shape.begin(), Rank, shape.begin());
    fm::Array<T, Rank> a = fm::cast<T>(reshape(elements(input), shape));
    if constexpr (Rank >= 2 && std::is_floating_point_v<T>) {
      if (input.is_positive_definite) a = a + matrix_transpose(a) + 2 * input.cols() * fm::eye<T>(input.cols());
    }
    return fm::eval(a);
  }

  static ComplexVector argument(Type<ComplexVector> /*type*/, const Input& input) {
    return fm::eval(elements(input) + elements(input.imaginary_part()) * std::complex<float>{0, 1});
  }

  static fm::Vector<std::int32_t> argument(Type<fm::Vector<std::int32_t>> /*type*/, const Input& input) {
    return fm::from_host(input.keys_below > 0 ? input.keys() : input.permutation());
  }

  static std::vector<float> argument(Type<std::vector<float>> /*type*/, const Input& input) { return input.elements(); }

  static fm::Random argument(Type<fm::Random> /*type*/, const Input& input) { return fm::Random{input.seed}; }

  static Index argument(Type<Index> /*type*/, const Input& input) { return input.size(); }

  /// An array, or a container of them.
  static void launch(const auto& output) { fm::eval(output); }

  template <class First, class Second>
  static void launch(const std::pair<First, Second>& arrays) {
    fm::eval(arrays.first, arrays.second);
  }

  static void launch(const std::vector<float>& /*already_on_the_host*/) {}

  template <class T, int Rank>
  static Results readable(const fm::Array<T, Rank>& array) {
    constexpr Index most_copied = 1 << 20;
    if (array.size() <= most_copied) return readable(array.to_vector());
    const auto element = [array](Index i) { return fm::cast<double>(reshape(array, {array.size()})(i)).item(); };
    return {{array.size(), element}};
  }

  template <class First, class Second>
  static Results readable(const std::pair<First, Second>& arrays) {
    return {readable(arrays.first).front(), readable(arrays.second).front()};
  }

  template <std::ranges::range Container>
  static Results readable(const Container& items) {
    if constexpr (fm::Element<typename Container::value_type>) {
      return {{std::ssize(items), [items](Index i) { return static_cast<double>(items[i]); }}};
    } else {
      Results results;
      for (const auto& array : items) results.push_back(readable(array).front());
      return results;
    }
  }

 private:
  static fm::Vector<float> elements(const Input& input) {
    const fm::Vector<std::uint32_t> positions = fm::arange<std::uint32_t>(input.size()) + input.seed;
    return fm::cast<float>(mix(positions)) * 0x1p-24F + 0.5F;
  }
};

template <auto formula>
Program program(const Inputs& inputs) {
  return bench::bind<Library>(formula, inputs);
}

/// By the names that `Workload::formula` uses.
using Formulas = std::map<std::string_view, Program (*)(const Inputs&)>;

Formulas simulation_formulas();
Formulas sparse_formulas();
Formulas order_formulas();
Formulas group_formulas();
Formulas product_formulas();
Formulas recurrence_formulas();
Formulas solver_formulas();

}  // namespace bench
