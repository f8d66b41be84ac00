#pragma once

// For each formula, a plain computation of samples of its results. Each throws if `results` differ from it.

#include "harness/input.hpp"

namespace bench::checks {

using Check = void(const Inputs& in, const Results& results);

Check scale, triad, chain, bias_gelu, bias_gelu_bf16, black_scholes, adam, complex_mag, mandelbrot;
Check transpose_add, jacobi, gather_rows, dropout;
Check sq_distance, column_dot, monte_carlo, softmax, layer_norm, standardize, row_cumsum, nearest, nbody;
Check cg, heat;
Check row_sum, column_sum, copy, uniform, normal, matmul;

}  // namespace bench::checks
