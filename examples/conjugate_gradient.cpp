// Solves Poisson's equation on a square by conjugate gradients, without ever forming the matrix.
// usage: conjugate_gradient [SIDE]

#include <fusemat/fusemat.hpp>
#include <string>

namespace fm = fusemat;
using fm::none, fm::range;
using Matrix = fm::Matrix<double>;

namespace {

/// Minus the five-point Laplacian, with zeros beyond the edges.
Matrix poisson(const Matrix& u) {
  const Matrix padded = pad(u, 1);
  const auto inner = range(1, -1);
  return 4 * u - padded(range(none, -2), inner) - padded(range(2, none), inner) - padded(inner, range(none, -2)) -
         padded(inner, range(2, none));
}

Matrix solve(const Matrix& b, double tolerance) {
  Matrix u = zeros_like(b);
  Matrix r = b;
  Matrix p = b;
  fm::Scalar<double> rr = sum(r * r);
  const double goal = tolerance * tolerance * rr.item();
  int turns = 0;
  for (; rr > goal; ++turns) {
    const Matrix q = poisson(p);
    const fm::Scalar<double> alpha = rr / sum(p * q);
    u += alpha * p;
    r -= alpha * q;
    const fm::Scalar<double> next_rr = sum(r * r);
    p = r + next_rr / rr * p;
    rr = next_rr;
  }
  fmt::print("the residual fell to {} of its start in {} turns\n", tolerance, turns);
  return u;
}

}  // namespace

void run(int argc, char** argv) {
  const int side = argc > 1 ? std::stoi(argv[1]) : 256;
  fm::Random rng{1};
  const Matrix truth = fm::eval(rng.uniform<double>({side, side}));
  const Matrix found = solve(fm::eval(poisson(truth)), 1e-12);
  fmt::print("the largest error is {:.9f}\n", max(abs(found - truth)));
}
