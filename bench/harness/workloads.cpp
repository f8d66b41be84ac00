#include "harness/workloads.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/checks.hpp"

namespace bench {
namespace {

Index elements(int shrink) { return (Index{1} << 26) >> (2 * shrink); }

/// An argument that is not an array, such as a random generator.
const Shape no_array;

}  // namespace

std::vector<Workload> main_workloads(int shrink) {
  const Index n = elements(shrink);
  const Index side = 8192 >> shrink;
  const Shape vector{n};
  const Shape square{side, side};
  const Shape rows{n / 4096, 4096};
  const Shape picture{side / 2, side / 2};
  const Shape bodies{2 * side};
  const Shape grid{std::min<Index>(side, 256), std::min<Index>(side, 256)};
  return {
      {"scale", "scale", inputs({vector}), checks::scale},
      {"triad", "triad", inputs({vector, vector}), checks::triad},
      {"chain", "chain", inputs({vector, vector, vector, vector}), checks::chain},
      {"bias_gelu", "bias_gelu", inputs({square, {side}}), checks::bias_gelu},
      {"black_scholes", "black_scholes", inputs({vector, vector, vector}), checks::black_scholes},
      {"adam", "adam", inputs({vector, vector, vector, vector}), checks::adam},
      {"bias_gelu_bf16", "bias_gelu_bf16", inputs({square, {side}}), checks::bias_gelu_bf16},
      {"complex_mag", "complex_mag", inputs({vector, vector}), checks::complex_mag},
      {"mandelbrot", "mandelbrot", inputs({picture, picture}), checks::mandelbrot, 1, true},
      {"transpose_add", "transpose_add", inputs({square, square}), checks::transpose_add},
      {"jacobi", "jacobi", inputs({square}), checks::jacobi},
      {"gather_rows", "gather_rows", inputs({{n / 256, 256}, {n / 256}}), checks::gather_rows},
      {"dropout", "dropout", inputs({vector, no_array}), checks::dropout},
      {"sq_distance", "sq_distance", inputs({vector, vector}), checks::sq_distance, 2},
      {"column_dot", "column_dot", inputs({square, square}), checks::column_dot, 2},
      {"monte_carlo", "monte_carlo", inputs({{4 * n}, no_array}), checks::monte_carlo, 2},
      {"softmax", "softmax", inputs({rows}), checks::softmax},
      {"softmax_narrow", "softmax", inputs({{n / 10, 10}}), checks::softmax},
      {"softmax_wide", "softmax", inputs({{side / 16, side * 16}}), checks::softmax},
      {"layer_norm", "layer_norm", inputs({rows, {4096}, {4096}}), checks::layer_norm},
      {"standardize", "standardize", inputs({{n / 64, 64}}), checks::standardize, 3},
      {"row_cumsum", "row_cumsum", inputs({rows}), checks::row_cumsum},
      {"nearest", "nearest", inputs({{n / 64, 16}, {64, 16}}), checks::nearest},
      {"nbody", "nbody", inputs({bodies, bodies, bodies, bodies}), checks::nbody, 1, true},
      {"small_triad", "triad", inputs({{1024}, {1024}}), checks::triad},
      {"cg", "cg", inputs({grid, grid, grid}), checks::cg, 300},
      {"heat", "heat", inputs({square}), checks::heat, 8},
  };
}

std::vector<Workload> odd_variants(std::vector<Workload> workloads, Index longest_kept) {
  for (Workload& workload : workloads) {
    workload.name += "_odd";
    for (Input& input : workload.inputs) {
      for (Index& extent : input.shape) extent -= extent > longest_kept ? 1 : 0;
    }
  }
  return workloads;
}

std::vector<Workload> sweep_workloads(int shrink) {
  // A longer row fits no chip, so softmax reads it once for the maximum, once for the sum and once for the result.
  constexpr Index longest_row_on_chip = 1 << 17;
  constexpr Index element_bytes = sizeof(float);
  std::vector<Workload> workloads;
  for (const Index cols :
       {3, 8, 17, 37, 64, 127, 257, 1021, 4096, 8191, 16411, 65537, 1 << 17, 262147, 1048573, 1 << 22}) {
    const Index rows = elements(shrink) / cols;
    if (rows == 0) break;
    const auto add = [&](std::string_view formula, auto check, int most_kernels, Index moved) {
      workloads.push_back({fmt::format("{}_{}", formula, cols), formula, inputs({{rows, cols}}), check, most_kernels,
                           false, moved * element_bytes});
    };
    add("row_sum", checks::row_sum, 2, rows * cols + rows);
    add("column_sum", checks::column_sum, 2, rows * cols + cols);
    add("softmax", checks::softmax, 3, rows * cols * (cols <= longest_row_on_chip ? 2 : 4));
  }
  return workloads;
}

std::vector<Workload> library_workloads(int shrink) {
  const Shape vector{elements(shrink)};
  const Index bytes = elements(shrink) * Index{sizeof(float)};
  const Shape square{4096 >> shrink, 4096 >> shrink};
  return {
      {"copy", "copy", inputs({vector}), checks::copy, 1, false, 2 * bytes},
      {"upload", "upload", inputs({vector}), checks::copy, 0, false, bytes},
      {"download", "download", inputs({vector}), checks::copy, 0, false, bytes},
      {"uniform", "uniform", inputs({vector, no_array}), checks::uniform, 1, false, bytes},
      {"normal", "normal", inputs({vector, no_array}), checks::normal, 1, false, bytes},
      {"matmul", "matmul", inputs({square, square}), checks::matmul},
  };
}

}  // namespace bench
