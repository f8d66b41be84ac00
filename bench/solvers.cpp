// Dense linear algebra: three large matrices, and three batches of small ones.

#include <utility>

#include "library.hpp"

namespace bench {
namespace {

using Doubles = fm::Matrix<double>;
using Floats = fm::Matrix<float>;
using Batch = fm::Array<float, 3>;

template <class Array>
Array solution(const Array& a, const Array& b) {
  return solve(a, b);
}

Doubles factor(const Doubles& a) { return cholesky(a); }

std::pair<fm::Vector<double>, Doubles> eigenpairs(const Doubles& a) {
  auto [values, vectors] = eigh(a);
  return {values, vectors};
}

Batch inverses(const Batch& a) { return inv(a); }

std::pair<Batch, Batch> kalman(const Batch& state, const Batch& spread, const Batch& z, const Floats& f,
                               const Floats& h) {
  const Batch x = matmul(f, state);
  const Batch p = matmul(matmul(f, spread), transpose(f)) + 0.01F * fm::eye<float>(f.rows());
  const Batch hp = matmul(h, p);
  const Batch gain = matrix_transpose(solve(matmul(hp, transpose(h)) + fm::eye<float>(h.rows()), hp));
  return {x + matmul(gain, z - matmul(h, x)), p - matmul(gain, hp)};
}

}  // namespace

Formulas solver_formulas() {
  return {
      {"solve", program<solution<Doubles>>},   {"cholesky", program<factor>},      {"eigh", program<eigenpairs>},
      {"solve_6x6", program<solution<Batch>>}, {"inverse_3x3", program<inverses>}, {"kalman", program<kalman>},
  };
}

}  // namespace bench
