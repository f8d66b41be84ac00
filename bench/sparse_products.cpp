// Products with a sparse matrix, which is made before the timing.

#include <cstdint>
#include <vector>

#include "harness/sparse_matrices.hpp"
#include "library.hpp"

namespace bench {
namespace {

using Vector = fm::Vector<float>;

/// Makes the sparse argument by `rule`, with as many rows as its input has.
template <SparseRule rule>
struct WithSparse : Library {
  using Library::argument;

  static fm::Sparse<float> argument(std::type_identity<fm::Sparse<float>> /*type*/, const Input& input) {
    std::vector<std::int32_t> starts{0};
    std::vector<std::int32_t> cols;
    std::vector<float> values;
    std::vector<Entry> entries;
    for (Index row = 0; row < input.rows(); ++row) {
      entries.clear();
      rule(input.rows(), row, entries);
      for (const Entry& entry : entries) {
        cols.push_back(static_cast<std::int32_t>(entry.col));
        values.push_back(entry.value);
      }
      starts.push_back(static_cast<std::int32_t>(cols.size()));
    }
    return sparse_from_csr(fm::from_host(starts), fm::from_host(cols), fm::from_host(values),
                           {input.rows(), input.rows()});
  }
};

template <SparseRule rule, auto formula>
Program with_sparse(const Inputs& inputs) {
  return bench::bind<WithSparse<rule>>(formula, inputs);
}

template <int Rank>
fm::Array<float, Rank> sparse_product(const fm::Sparse<float>& a, const fm::Array<float, Rank>& b) {
  return matmul(a, b);
}

Vector sparse_cg(const fm::Sparse<float>& a, const Vector& b) {
  Vector x = zeros_like(b);
  Vector r = b;
  Vector p = b;
  fm::Scalar<float> before = dot(r, r);
  for (int turn = 0; turn < sparse_cg_turns; ++turn) {
    const Vector q = matmul(a, p);
    const fm::Scalar<float> length = before / dot(p, q);
    x += length * p;
    r -= length * q;
    const fm::Scalar<float> after = dot(r, r);
    p = r + after / before * p;
    before = after;
  }
  return x;
}

}  // namespace

Formulas sparse_formulas() {
  return {
      {"sparse_product", with_sparse<scattered_row, sparse_product<1>>},
      {"sparse_cg", with_sparse<laplacian_row, sparse_cg>},
      {"sparse_long_rows", with_sparse<short_or_full_row, sparse_product<1>>},
      {"sparse_32_columns", with_sparse<scattered_row, sparse_product<2>>},
  };
}

}  // namespace bench
