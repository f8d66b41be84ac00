#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/input.hpp"

namespace bench {

/// A program at one size, apart from the library that runs it.
struct Workload {
  std::string name;
  std::string_view formula;  ///< which program it is; several workloads may share one
  Inputs inputs;
  /// Compares samples of the results with a plain computation on the host, and throws at a difference.
  /// If there is none, they are compared with those of the peer's `reference`.
  void (*check)(const Inputs&, const Results&) = nullptr;
  int most_kernels = 1;        ///< that fusemat should need on a GPU at full size; 0 for any number
  bool has_fast_form = false;  ///< is also timed under FastMath
  std::int64_t bytes = 0;      ///< that any implementation must move, where the workload is judged by bandwidth
  double ideal = 0;  ///< of a simulation: the bytes of one pass for each step, for each element of the first input

  [[nodiscard]] std::int64_t ideal_bytes() const { return std::llround(ideal * static_cast<double>(inputs[0].size())); }
};

// `shrink` makes the arrays 4^shrink times smaller: 0 suits a GPU, 2 a CPU, and 5 a test.

/// The 27 workloads.
std::vector<Workload> main_workloads(int shrink);

/// Time-stepping loops and other long programs, which have targets of their own.
std::vector<Workload> simulation_workloads(int shrink);

/// Ten more, at odd sizes, which show how far the same mechanisms carry.
std::vector<Workload> more_simulation_workloads(int shrink);

/// Sorting and selection.
std::vector<Workload> order_workloads(int shrink);

/// Counting, adding up and placing by keys, and joins.
std::vector<Workload> group_workloads(int shrink);

/// Products with a sparse matrix.
std::vector<Workload> sparse_workloads(int shrink);

/// Distances, filters, layers and attention.
std::vector<Workload> product_workloads(int shrink);

/// Loops with a body, filters and tridiagonal systems.
std::vector<Workload> recurrence_workloads(int shrink);

/// Dense factorisations and solvers.
std::vector<Workload> solver_workloads(int shrink);

/// The same with 1 taken from every extent above `longest_kept`, named with the suffix `_odd`.
std::vector<Workload> odd_variants(std::vector<Workload> workloads, Index longest_kept = 64);

/// Row sums, column sums and softmax of one number of elements, in rows of many lengths.
std::vector<Workload> sweep_workloads(int shrink);

/// What CUDA's own libraries also do: copies, random numbers and a matrix product.
std::vector<Workload> library_workloads(int shrink);

}  // namespace bench
