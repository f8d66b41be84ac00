#include "programs.hpp"

#include "formulas.hpp"
#include "library.hpp"

namespace bench {
namespace {

using formulas::Matrix, formulas::Vector;

Vector row_sum(const Matrix& a) { return sum(a, fm::axis(1)); }
Vector column_sum(const Matrix& a) { return sum(a, fm::axis(0)); }
Vector copy(const Vector& a) { return max(a, 0); }  // a plain copy would share the buffer
Vector upload(const std::vector<float>& host) { return fm::from_host(host); }
std::vector<float> download(const Vector& a) { return a.to_vector(); }
Vector uniform(Index count, fm::Random& rng) { return rng.uniform<float>({count}); }
Vector normal(Index count, fm::Random& rng) { return rng.normal<float>({count}); }
Matrix matmul(const Matrix& a, const Matrix& b) { return fm::matmul(a, b); }

Formulas main_formulas() {
  return {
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
}

}  // namespace

Program fusemat_program(const Workload& workload) {
  Formulas all = main_formulas();
  all.merge(simulation_formulas());
  all.merge(sparse_formulas());
  all.merge(order_formulas());
  all.merge(group_formulas());
  all.merge(product_formulas());
  all.merge(recurrence_formulas());
  all.merge(solver_formulas());
  return all.at(workload.formula)(workload.inputs);
}

std::string describe(std::string_view listing, const Program& program) {
  if (listing == "explain") return fm::explain(program.call);
  return listing == "source" ? fm::source(program.call) : fm::ptx(program.call);
}

}  // namespace bench
