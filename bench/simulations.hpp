#pragma once

// The simulations that have targets, written as a user would write them. simulations.py has the same in Python.

#include <cmath>
#include <utility>
#include <vector>

#include "formulas.hpp"

namespace bench::formulas {

using Volume = fm::Array<float, 3>;
using DoubleMatrix = fm::Matrix<double>;
using DoubleVector = fm::Vector<double>;

inline constexpr auto before = range(none, -2);
inline constexpr auto inside = range(1, -1);
inline constexpr auto after = range(2, none);

template <class T>
void copy_walls(fm::Matrix<T>& u) {
  u(0) = u(1);
  u(-1) = u(-2);
  u(all, 0) = u(all, 1);
  u(all, -1) = u(all, -2);
}

inline std::array<Matrix, 3> wave_survey(Matrix old, Matrix u, const Matrix& speed, const Vector& pulses,
                                         Matrix trace) {
  for (int step = 0; step < 64; ++step) {
    old(inside, inside) = 2 * u(inside, inside) - old(inside, inside) + 0.1 * speed(inside, inside) * laplacian(u);
    old(100, (u.cols() + 1) / 2) += pulses(step);
    copy_walls(old);
    trace(step) = old(8);
    swap(old, u);
  }
  return {old, u, trace};
}

inline DoubleMatrix relaxed(DoubleMatrix u, const DoubleMatrix& source) {
  u(inside, inside) = 0.25 * (sum_of_neighbours(u) - source(inside, inside));
  copy_walls(u);
  return u;
}

inline std::pair<DoubleMatrix, DoubleVector> relax_residual(DoubleMatrix u, const DoubleMatrix& source,
                                                            DoubleVector history) {
  for (int step = 0; step < 48; ++step) {
    const DoubleMatrix next = relaxed(u, source);
    history(step) = max(abs(next - u));
    u = next;
  }
  return {u, history};
}

inline DoubleMatrix relax_small(DoubleMatrix u, const DoubleMatrix& source) {
  for (int step = 0; step < 500; ++step) u = relaxed(u, source);
  return u;
}

inline auto periodic_laplacian(const Matrix& a) {
  return roll(a, 1, axis(0)) + roll(a, -1, axis(0)) + roll(a, 1, axis(1)) + roll(a, -1, axis(1)) - 4 * a;
}

inline std::array<Matrix, 2> gray_scott(Matrix u, Matrix v) {
  for (int step = 0; step < 40; ++step) {
    const Matrix reaction = u * v * v;
    u += 0.1 * (0.16 * periodic_laplacian(u) - reaction + 0.035 * (1 - u));
    v += 0.1 * (0.08 * periodic_laplacian(v) + reaction - 0.1 * v);
  }
  return {u, v};
}

inline Volume heat_periodic_3d(Volume u) {
  for (int step = 0; step < 16; ++step) {
    auto around = roll(u, 1, axis(0)) + roll(u, -1, axis(0)) + roll(u, 1, axis(1)) + roll(u, -1, axis(1)) +
                  roll(u, 1, axis(2)) + roll(u, -1, axis(2));
    u += 0.1 * (around - 6 * u);
  }
  return u;
}

/// `field` less half of the curl of `other`, whose differences reach `shift` places back.
inline void subtract_curl(std::array<Volume, 3>& field, const std::array<Volume, 3>& other, int shift) {
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    field[i] -= 0.5 * ((roll(other[k], shift, axis(j)) - other[k]) - (roll(other[j], shift, axis(k)) - other[j]));
  }
}

inline std::array<Volume, 6> maxwell_3d(const Volume& ex, const Volume& ey, const Volume& ez, const Volume& hx,
                                        const Volume& hy, const Volume& hz) {
  std::array e{ex, ey, ez};
  std::array h{hx, hy, hz};
  for (int step = 0; step < 12; ++step) {
    subtract_curl(h, e, -1);
    subtract_curl(e, h, 1);
  }
  return {e[0], e[1], e[2], h[0], h[1], h[2]};
}

/// The lattice Boltzmann method. `f(q)` moves by `q / 3 - 1` rows and `q % 3 - 1` columns in a step.
inline Volume lattice_gas(Volume f) {
  for (int step = 0; step < 12; ++step) {
    const Matrix density = sum(f, axis(0));
    const Matrix u = (-f(0) - f(1) - f(2) + f(6) + f(7) + f(8)) / density;
    const Matrix v = (-f(0) + f(2) - f(3) + f(5) - f(6) + f(8)) / density;
    std::vector<Matrix> moved;
    for (int q = 0; q < 9; ++q) {
      const int i = q / 3 - 1;
      const int j = q % 3 - 1;
      const double weight = 4.0 / 9 / std::pow(4, i * i + j * j);
      auto along = 3 * (i * u + j * v);
      auto settled = weight * density * (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v));
      moved.push_back(roll(roll(f(q) + 0.8 * (settled - f(q)), i, axis(0)), j, axis(1)));
    }
    f = stack(moved);
  }
  return f;
}

/// Solves with the lower triangle of `a`.
inline DoubleVector substitution(const DoubleMatrix& a, const DoubleVector& b) {
  DoubleVector x = zeros_like(b);
  for (std::int64_t k = 0; k < b.size(); ++k) x(k) = (b(k) - dot(a(k, range(0, k)), x(range(0, k)))) / a(k, k);
  return x;
}

inline std::vector<Vector> many_arrays(std::vector<Vector> weights) {
  for (Vector& w : weights) w = 0.99 * w + 0.5;
  return weights;
}

}  // namespace bench::formulas
