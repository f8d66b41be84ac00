#pragma once

// Ten more simulations, each spelt as its textbook would spell it and none to suit the planner.
// more_simulations.py has their twins.

#include "simulations.hpp"

namespace bench::formulas {

inline constexpr auto but_last = range(none, -1);
inline constexpr auto but_first = range(1, none);

/// Lax and Wendroff's two steps, for the depth and the two momenta, between reflecting walls.
inline std::array<Matrix, 3> shallow_water(Matrix h, Matrix p, Matrix q) {
  const float dt = 0.02F;
  const float half_g = 4.9F;
  const auto x_mean = [](const Matrix& a) { return 0.5F * (a(but_first, inside) + a(but_last, inside)); };
  const auto y_mean = [](const Matrix& a) { return 0.5F * (a(inside, but_first) + a(inside, but_last)); };
  const auto x_diff = [](const Matrix& a) { return a(but_first) - a(but_last); };
  const auto y_diff = [](const Matrix& a) { return a(all, but_first) - a(all, but_last); };
  for (int step = 0; step < 16; ++step) {
    h(all, 0) = h(all, 1), p(all, 0) = p(all, 1), q(all, 0) = -q(all, 1);
    h(all, -1) = h(all, -2), p(all, -1) = p(all, -2), q(all, -1) = -q(all, -2);
    h(0) = h(1), p(0) = -p(1), q(0) = q(1);
    h(-1) = h(-2), p(-1) = -p(-2), q(-1) = q(-2);

    const Matrix pp = p * p / h + half_g * h * h;
    const Matrix pq = p * q / h;
    const Matrix qq = q * q / h + half_g * h * h;
    const Matrix hx = x_mean(h) - dt / 2 * x_diff(p(all, inside));
    const Matrix px = x_mean(p) - dt / 2 * x_diff(pp(all, inside));
    const Matrix qx = x_mean(q) - dt / 2 * x_diff(pq(all, inside));
    const Matrix hy = y_mean(h) - dt / 2 * y_diff(q(inside));
    const Matrix py = y_mean(p) - dt / 2 * y_diff(pq(inside));
    const Matrix qy = y_mean(q) - dt / 2 * y_diff(qq(inside));

    h(inside, inside) -= dt * (x_diff(px) + y_diff(qy));
    p(inside, inside) -= dt * (x_diff(px * px / hx + half_g * hx * hx) + y_diff(qy * py / hy));
    q(inside, inside) -= dt * (x_diff(px * qx / hx) + y_diff(qy * qy / hy + half_g * hy * hy));
  }
  return {h, p, q};
}

/// 1, but for the 20 places at each end, over which it falls to 0.92.
inline Vector absorbing_layers(std::int64_t count) {
  const Vector place = fm::arange<float>(count);
  const Vector depth = max(20 - min(place, static_cast<float>(count - 1) - place), 0);
  return 1 - 0.0002F * depth * depth;
}

/// Velocities and stresses on a staggered grid, in a medium whose stiffness varies, with a point source.
inline std::array<Matrix, 5> elastic_wave(Matrix vx, Matrix vz, Matrix xx, Matrix zz, Matrix xz, const Matrix& mu) {
  const Matrix damping = absorbing_layers(mu.rows())(all, new_axis) * absorbing_layers(mu.cols());
  const float dt = 0.2F;
  for (int step = 0; step < 16; ++step) {
    vx(inside, inside) += dt * (xx(inside, after) - xx(inside, inside) + xz(inside, inside) - xz(before, inside));
    vz(inside, inside) += dt * (xz(inside, inside) - xz(inside, before) + zz(after, inside) - zz(inside, inside));
    vx *= damping;
    vz *= damping;

    const Matrix dvx = vx(inside, inside) - vx(inside, before);
    const Matrix dvz = vz(inside, inside) - vz(before, inside);
    const Matrix stiffness = dt * mu(inside, inside);
    xx(inside, inside) += stiffness * (3 * dvx + dvz);
    zz(inside, inside) += stiffness * (dvx + 3 * dvz);
    xz(inside, inside) += stiffness * (vx(after, inside) - vx(inside, inside) + vz(inside, after) - vz(inside, inside));
    const float pulse = 1.F / static_cast<float>(1 + step);
    xx(mu.rows() / 3, mu.cols() / 2) += pulse;
    zz(mu.rows() / 3, mu.cols() / 2) += pulse;
    for (Matrix* stress : {&xx, &zz, &xz}) *stress *= damping;
  }
  return {vx, vz, xx, zz, xz};
}

/// The Navier-Stokes equations by Chorin's projection: four steps, each with ten of Jacobi's for the pressure.
inline std::array<Matrix, 3> lid_cavity(Matrix u, Matrix v, Matrix p) {
  const float dt = 0.1F;
  const float viscosity = 0.5F;
  const auto ddx = [](const Matrix& a) { return (a(inside, after) - a(inside, before)) / 2; };
  const auto ddy = [](const Matrix& a) { return (a(after, inside) - a(before, inside)) / 2; };
  for (int step = 0; step < 4; ++step) {
    const Matrix b = (ddx(u) + ddy(v)) / dt - square(ddx(u)) - 2 * ddy(u) * ddx(v) - square(ddy(v));
    for (int turn = 0; turn < 10; ++turn) {
      p(inside, inside) = (sum_of_neighbours(p) - b) / 4;
      p(all, -1) = p(all, -2);
      p(0, all) = p(1, all);
      p(all, 0) = p(all, 1);
      p(-1, all) = 0;
    }
    const Matrix un = u;
    const Matrix vn = v;
    const auto carried = [&](const Matrix& a) {
      return un(inside, inside) * (a(inside, inside) - a(inside, before)) +
             vn(inside, inside) * (a(inside, inside) - a(before, inside));
    };
    u(inside, inside) += dt * (viscosity * laplacian(un) - carried(un) - ddx(p));
    v(inside, inside) += dt * (viscosity * laplacian(vn) - carried(vn) - ddy(p));
    u(0) = 0, u(all, 0) = 0, u(all, -1) = 0, u(-1) = 1;
    v(0) = 0, v(-1) = 0, v(all, 0) = 0, v(all, -1) = 0;
  }
  return {u, v, p};
}

/// For sides of a power of two and one.
inline void v_cycle(Matrix& u, const Matrix& f) {
  const auto smooth = [&] {
    for (int turn = 0; turn < 2; ++turn) u(inside, inside) += 0.2F * (laplacian(u) - f(inside, inside));
  };
  smooth();
  if (u.rows() > 17) {
    const auto even = range(none, none, 2);
    const auto odd = range(1, none, 2);
    const Matrix r = pad(f(inside, inside) - laplacian(u), 1);
    const Matrix rows = r(range(1, -2, 2)) + 2 * r(range(2, -1, 2)) + r(range(3, none, 2));
    const Matrix coarse_f =
        pad((rows(all, range(1, -2, 2)) + 2 * rows(all, range(2, -1, 2)) + rows(all, range(3, none, 2))) / 4, 1);
    Matrix e = zeros_like(coarse_f);
    v_cycle(e, coarse_f);
    const Matrix between_rows = (e(but_last) + e(but_first)) / 2;
    u(even, even) += e;
    u(odd, even) += between_rows;
    u(even, odd) += (e(all, but_last) + e(all, but_first)) / 2;
    u(odd, odd) += (between_rows(all, but_last) + between_rows(all, but_first)) / 2;
  }
  smooth();
}

inline Matrix multigrid(Matrix u, const Matrix& f) {
  for (int cycle = 0; cycle < 2; ++cycle) v_cycle(u, f);
  return u;
}

/// Conway's, on a torus.
inline fm::Matrix<std::uint8_t> game_of_life(fm::Matrix<std::uint8_t> cells) {
  for (int generation = 0; generation < 24; ++generation) {
    fm::Matrix<std::uint8_t> neighbours = zeros_like(cells);
    for (const int i : {-1, 0, 1}) {
      for (const int j : {-1, 0, 1}) {
        if (i != 0 || j != 0) neighbours += roll(roll(cells, i, axis(0)), j, axis(1));
      }
    }
    cells = fm::cast<std::uint8_t>((neighbours == 3) | ((cells == 1) & (neighbours == 2)));
  }
  return cells;
}

/// Upwind fluxes on a ring, which a ghost cell at each end closes.
inline Vector burgers(Vector u) {
  for (int step = 0; step < 40; ++step) {
    u(0) = u(-2);
    u(-1) = u(1);
    const Vector flux = u * u / 2;
    u(inside) += 0.05F * (u(after) - 2 * u(inside) + u(before)) - 0.3F * (flux(inside) - flux(before));
  }
  return u;
}

/// A block with one face hot, one cold, two insulated and two as they began.
inline Volume diffusion_3d(Volume t, const Volume& conductivity) {
  for (int step = 0; step < 12; ++step) {
    auto around = t(after, inside, inside) + t(before, inside, inside) + t(inside, after, inside) +
                  t(inside, before, inside) + t(inside, inside, after) + t(inside, inside, before);
    t(inside, inside, inside) += 0.1F * conductivity(inside, inside, inside) * (around - 6 * t(inside, inside, inside));
    t(0) = 2;
    t(-1) = 0;
    t(all, all, 0) = t(all, all, 1);
    t(all, all, -1) = t(all, all, -2);
  }
  return t;
}

/// Perona and Malik's, on rows, columns and channels.
inline Volume image_diffusion(Volume image) {
  for (int step = 0; step < 20; ++step) {
    const Volume padded = pad(image, {{1, 1}, {1, 1}, {0, 0}}, fm::pad_mode::edge);
    const auto flow = [&](fm::Range rows, fm::Range cols) -> Volume {
      auto slope = padded(rows, cols) - image;
      return slope / (1 + square(slope / 0.3F));
    };
    image = image + 0.2F * (flow(before, inside) + flow(after, inside) + flow(inside, before) + flow(inside, after));
  }
  return image;
}

/// A batch of mixtures that separate, each with a surface tension of its own, between mirrors.
inline fm::Array<double, 3> cahn_hilliard(fm::Array<double, 3> c, const DoubleVector& tension) {
  using Batch = fm::Array<double, 3>;
  const auto spread = [](const Batch& a) -> Batch {
    const Batch g = pad(a, {{0, 0}, {1, 1}, {1, 1}}, fm::pad_mode::reflect);
    return g(all, before, inside) + g(all, after, inside) + g(all, inside, before) + g(all, inside, after) - 4 * a;
  };
  for (int step = 0; step < 16; ++step) {
    const Batch potential = c * c * c - c - tension(all, new_axis, new_axis) * spread(c);
    c += 0.005 * spread(potential);
  }
  return c;
}

/// Yee's scheme as PolyBench has it, driven along the first row.
inline std::array<Matrix, 3> fdtd_2d(Matrix ex, Matrix ey, Matrix hz, const Vector& pulses) {
  for (int step = 0; step < pulses.size(); ++step) {
    ey(0, all) = pulses(step);
    ey(but_first, all) -= 0.5 * (hz(but_first, all) - hz(but_last, all));
    ex(all, but_first) -= 0.5 * (hz(all, but_first) - hz(all, but_last));
    hz(but_last, but_last) -=
        0.7 * (ex(but_last, but_first) - ex(but_last, but_last) + ey(but_first, but_last) - ey(but_last, but_last));
  }
  return {ex, ey, hz};
}

}  // namespace bench::formulas
