#include "programs.hpp"

#include <map>
#include <tuple>
#include <type_traits>

#include "formulas.hpp"
#include "harness/bind.hpp"

namespace bench {
namespace {

namespace fm = fusemat;
using formulas::Matrix, formulas::Vector;
using std::type_identity;

Vector elements(const Input& input) {
  const fm::Vector<std::uint32_t> positions = fm::arange<std::uint32_t>(input.size()) + input.seed;
  return fm::cast<float>(mix(positions)) * 0x1p-24F + 0.5F;
}

/// How `bind` makes, launches and reads what the formulas take and return.
struct Library {
  template <class T>
  static fm::Vector<T> argument(type_identity<fm::Vector<T>> /*type*/, const Input& input) {
    return fm::eval(fm::cast<T>(elements(input)));
  }

  template <class T>
  static fm::Matrix<T> argument(type_identity<fm::Matrix<T>> /*type*/, const Input& input) {
    return fm::eval(fm::cast<T>(reshape(elements(input), {input.rows(), input.cols()})));
  }

  static formulas::ComplexVector argument(type_identity<formulas::ComplexVector> /*type*/, const Input& input) {
    return fm::eval(elements(input) + elements(input.imaginary_part()) * std::complex<float>{0, 1});
  }

  static fm::Vector<std::int32_t> argument(type_identity<fm::Vector<std::int32_t>> /*type*/, const Input& input) {
    return fm::from_host(input.permutation());
  }

  static std::vector<float> argument(type_identity<std::vector<float>> /*type*/, const Input& input) {
    return input.elements();
  }

  static fm::Random argument(type_identity<fm::Random> /*type*/, const Input& input) { return fm::Random{input.seed}; }

  static Index argument(type_identity<Index> /*type*/, const Input& input) { return input.size(); }

  static void launch(const fm::Expression auto& array) { fm::eval(array); }

  template <class Array, std::size_t Count>
  static void launch(const std::array<Array, Count>& arrays) {
    std::apply([](const auto&... each) { fm::eval(each...); }, arrays);
  }

  static void launch(const std::vector<float>& /*already_on_the_host*/) {}

  template <class T, int Rank>
  static Results readable(const fm::Array<T, Rank>& array) {
    const auto element = [array](Index i) { return fm::cast<double>(reshape(array, {array.size()})(i)).item(); };
    return {{array.size(), element}};
  }

  template <class Array, std::size_t Count>
  static Results readable(const std::array<Array, Count>& arrays) {
    Results results;
    for (const Array& array : arrays) results.push_back(readable(array).front());
    return results;
  }

  static Results readable(const std::vector<float>& host) {
    return {{std::ssize(host), [host](Index i) { return host[i]; }}};
  }
};

template <auto formula>
Program program(const Inputs& inputs) {
  return bench::bind<Library>(formula, inputs);
}

Vector row_sum(const Matrix& a) { return sum(a, fm::axis(1)); }
Vector column_sum(const Matrix& a) { return sum(a, fm::axis(0)); }
Vector copy(const Vector& a) { return max(a, 0); }  // a plain copy would share the buffer
Vector upload(const std::vector<float>& host) { return fm::from_host(host); }
std::vector<float> download(const Vector& a) { return a.to_vector(); }
Vector uniform(Index count, fm::Random& rng) { return rng.uniform<float>({count}); }
Vector normal(Index count, fm::Random& rng) { return rng.normal<float>({count}); }
Matrix matmul(const Matrix& a, const Matrix& b) { return fm::matmul(a, b); }

}  // namespace

Program fusemat_program(const Workload& workload) {
  static const std::map<std::string_view, Program (*)(const Inputs&)> programs{
      {"scale", program<formulas::scale>},
      {"triad", program<formulas::triad>},
      {"chain", program<formulas::chain>},
      {"bias_gelu", program<formulas::bias_gelu<float>>},
      {"bias_gelu_bf16", program<formulas::bias_gelu<fm::bfloat16>>},
      {"black_scholes", program<formulas::black_scholes>},
      {"adam", program<formulas::adam>},
      {"complex_mag", program<formulas::complex_mag>},
      {"mandelbrot", program<formulas::mandelbrot>},
      {"transpose_add", program<formulas::transpose_add>},
      {"jacobi", program<formulas::jacobi>},
      {"gather_rows", program<formulas::gather_rows>},
      {"dropout", program<formulas::dropout>},
      {"sq_distance", program<formulas::sq_distance>},
      {"column_dot", program<formulas::column_dot>},
      {"monte_carlo", program<formulas::monte_carlo>},
      {"softmax", program<formulas::softmax>},
      {"layer_norm", program<formulas::layer_norm>},
      {"standardize", program<formulas::standardize>},
      {"row_cumsum", program<formulas::row_cumsum>},
      {"nearest", program<formulas::nearest>},
      {"nbody", program<formulas::nbody>},
      {"cg", program<formulas::cg>},
      {"heat", program<formulas::heat>},
      {"row_sum", program<row_sum>},
      {"column_sum", program<column_sum>},
      {"copy", program<copy>},
      {"upload", program<upload>},
      {"download", program<download>},
      {"uniform", program<uniform>},
      {"normal", program<normal>},
      {"matmul", program<matmul>},
  };
  return programs.at(workload.formula)(workload.inputs);
}

}  // namespace bench
