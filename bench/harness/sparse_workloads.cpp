#include <numeric>
#include <vector>

#include "harness/compare.hpp"
#include "harness/sparse_matrices.hpp"
#include "harness/workloads.hpp"

namespace bench {
namespace {

double row_times(SparseRule rule, Index rows, Index row, const auto& element_in_row) {
  static std::vector<Entry> entries;
  entries.clear();
  rule(rows, row, entries);
  double total = 0;
  for (const Entry& entry : entries) total += double{entry.value} * element_in_row(entry.col);
  return total;
}

template <SparseRule rule>
void check_sparse_product(const Inputs& in, const Results& results) {
  const Input& dense = in[1];
  const Index width = dense.size() / dense.rows();
  const auto element = [&](Index i) {
    return row_times(rule, dense.rows(), i / width, [&](Index row) { return dense(row * width + i % width); });
  };
  checks::compare(results.at(0), dense.size(), element, {.relative = 3e-6});
}

void check_sparse_cg(const Inputs& in, const Results& results) {
  using Doubles = std::vector<double>;
  const auto dot = [](const Doubles& a, const Doubles& b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
  };
  const Index size = in[1].size();
  const std::vector<float> start = in[1].elements();
  Doubles r(start.begin(), start.end());
  Doubles p = r;
  Doubles q(size);
  Doubles x(size);
  for (int turn = 0; turn < sparse_cg_turns; ++turn) {
    for (Index i = 0; i < size; ++i) q[i] = row_times(laplacian_row, size, i, [&](Index row) { return p[row]; });
    const double before = dot(r, r);
    const double length = before / dot(p, q);
    for (Index i = 0; i < size; ++i) {
      x[i] += length * p[i];
      r[i] -= length * q[i];
    }
    const double kept = dot(r, r) / before;
    for (Index i = 0; i < size; ++i) p[i] = r[i] + kept * p[i];
  }
  checks::compare(results.at(0), size, [&](Index i) { return x[i]; }, {.relative = 1e-3});
}

}  // namespace

std::vector<Workload> sparse_workloads(int shrink) {
  const auto of = [&](const char* name, Shape dense, void (*check)(const Inputs&, const Results&), int most_kernels) {
    dense[0] >>= 2 * shrink;
    return Workload{name, name, inputs({{dense[0]}, dense}), check, most_kernels};
  };
  return {
      of("sparse_product", {1 << 22}, check_sparse_product<scattered_row>, 1),
      of("sparse_cg", {1 << 20}, check_sparse_cg, 0),
      of("sparse_long_rows", {1 << 22}, check_sparse_product<short_or_full_row>, 1),
      of("sparse_32_columns", {1 << 20, 32}, check_sparse_product<scattered_row>, 1),
  };
}

}  // namespace bench
