#pragma once

// For each formula, a plain computation of samples of its results. Each throws if `results` differ from it.

#include "harness/input.hpp"

namespace bench::checks {

using Check = void(const Inputs& in, const Results& results);

Check scale, triad, chain, bias_gelu, bias_gelu_bf16, black_scholes, adam, complex_mag, mandelbrot;
Check transpose_add, jacobi, gather_rows, dropout;
Check sq_distance, column_dot, monte_carlo, softmax, layer_norm, standardize, row_cumsum, nearest, nbody;
Check cg, heat;
Check wave_survey, relax_residual, relax_small, gray_scott, heat_periodic_3d, maxwell_3d, lattice_gas;
Check substitution, many_arrays;
Check row_sum, column_sum, copy, uniform, normal, matmul;

}  // namespace bench::checks
