// A ripple in a pool with fixed edges, stepped by a plain loop and drawn to wave.ppm. The scheme conserves an energy.
// usage: wave [SIDE]

#include <string>

#include "picture.hpp"

namespace fm = fusemat;
using fm::all, fm::new_axis, fm::none, fm::range;
using Matrix = fm::Matrix<float>;

namespace {

constexpr float stiffness = 0.25F;  // the square of the cells that a wave crosses in a step

Matrix laplacian(const Matrix& u) {
  const auto inner = range(1, -1);
  return u(range(none, -2), inner) + u(range(2, none), inner) + u(inner, range(none, -2)) + u(inner, range(2, none)) -
         4 * u(inner, inner);
}

float energy(const Matrix& height, const Matrix& velocity) {
  const auto inner = range(1, -1);
  auto v = velocity(inner, inner);
  return sum(square(v) - stiffness * (height(inner, inner) - v) * laplacian(height)).item();
}

}  // namespace

void run(int argc, char** argv) {
  const int side = argc > 1 ? std::stoi(argv[1]) : 512;
  const fm::Vector<float> x = fm::linspace(0.F, 1.F, side);
  Matrix height = fm::eval(exp(-600 * (square(x - 0.3) + square(x(all, new_axis) - 0.4))));
  Matrix velocity = fm::eval(zeros_like(height));
  const float energy_at_start = energy(height, velocity);

  for (int step = 0; step < 2 * side; ++step) {
    velocity(range(1, -1), range(1, -1)) += stiffness * laplacian(height);
    height += velocity;
  }

  fmt::print("{:.2f}% of the energy remains\n", 100 * energy(height, velocity) / energy_at_start);
  save_picture("wave.ppm", 0.5 + 0.5 * height / max(abs(height)));
}
