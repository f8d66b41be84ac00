#pragma once

// The 27 workloads, written as a user would write them. formulas.py has the same programs in Python.

#include <array>
#include <complex>
#include <cstdint>
#include <fusemat/fusemat.hpp>

namespace bench::formulas {

namespace fm = fusemat;
using fm::all, fm::axis, fm::keep_dims, fm::new_axis, fm::none, fm::range;
using Scalar = fm::Scalar<float>;
using Vector = fm::Vector<float>;
using Matrix = fm::Matrix<float>;
using ComplexVector = fm::Vector<std::complex<float>>;

// Maps

inline Vector scale(const Vector& a) { return 2 * a; }

inline Vector triad(const Vector& a, const Vector& b) { return a + 3 * b; }

inline Vector chain(const Vector& a, const Vector& b, const Vector& c, const Vector& d) {
  return pow(-(a * b + 2) / (c - d + 3), 2);
}

template <class T>
fm::Matrix<T> bias_gelu(const fm::Matrix<T>& a, const fm::Vector<T>& bias) {
  auto h = a + bias;
  return 0.5 * h * (1 + tanh(0.7978845608 * (h + 0.044715 * h * h * h)));
}

inline std::array<Vector, 2> black_scholes(const Vector& spot, const Vector& strike, const Vector& years) {
  const double rate = 0.02;
  const double volatility = 0.3;
  auto spread = volatility * sqrt(years);
  auto d1 = (log(spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread;
  auto n1 = 0.5 * (1 + erf(d1 * 0.7071067812));
  auto n2 = 0.5 * (1 + erf((d1 - spread) * 0.7071067812));
  auto discounted = strike * exp(-rate * years);
  return {spot * n1 - discounted * n2, discounted * (1 - n2) - spot * (1 - n1)};
}

inline std::array<Vector, 3> adam(const Vector& weights, const Vector& gradient, Vector m, Vector v) {
  m = 0.9 * m + 0.1 * gradient;
  v = 0.999 * v + 0.001 * gradient * gradient;
  return {weights - 0.001 * m / (sqrt(v) + 1e-8), m, v};
}

inline Vector complex_mag(const ComplexVector& a, const ComplexVector& b) { return abs(a * conj(b)); }

inline Matrix mandelbrot(const Matrix& x, const Matrix& y) {
  auto cx = x - 1.75;
  auto cy = y - 1;
  Matrix zx = cx;
  Matrix zy = cy;
  Matrix count = zeros_like(x);
  for (int turn = 0; turn < 64; ++turn) {
    count += fm::cast<float>(zx * zx + zy * zy < 4);
    const Matrix next_zx = zx * zx - zy * zy + cx;
    zy = 2 * zx * zy + cy;
    zx = next_zx;
  }
  return count;
}

// Indexing and random numbers

inline Matrix transpose_add(const Matrix& a, const Matrix& b) { return a + 2 * transpose(b); }

template <class T>
auto sum_of_neighbours(const fm::Matrix<T>& a) {
  const auto before = range(none, -2);
  const auto inner = range(1, -1);
  const auto after = range(2, none);
  return a(before, inner) + a(after, inner) + a(inner, before) + a(inner, after);
}

inline Matrix jacobi(const Matrix& a) { return 0.25 * sum_of_neighbours(a); }

inline Matrix gather_rows(const Matrix& a, const fm::Vector<std::int32_t>& rows) {
  return 2 * take(a, rows, axis(0)) + 1;
}

inline Vector dropout(const Vector& a, fm::Random& rng) {
  return where(rng.uniform<float>(a.shape()) > 0.1, a * (1 / 0.9), 0);
}

// Reductions

inline Scalar sq_distance(const Vector& a, const Vector& b) { return sum(pow(a - b, 2)); }

inline Vector column_dot(const Matrix& a, const Matrix& b) { return sum(a * b, axis(0)); }

inline Scalar monte_carlo(std::int64_t pairs, fm::Random& rng) {
  auto u = rng.uniform<float>({pairs});
  auto v = rng.uniform<float>({pairs});
  return sum(fm::cast<float>(u * u + v * v < 1));
}

inline Matrix softmax(const Matrix& a) {
  auto e = exp(a - max(a, axis(1), keep_dims));
  return e / sum(e, axis(1), keep_dims);
}

inline Matrix layer_norm(const Matrix& a, const Vector& gain, const Vector& bias) {
  auto centred = a - mean(a, axis(1), keep_dims);
  return centred / sqrt(mean(centred * centred, axis(1), keep_dims) + 1e-5) * gain + bias;
}

inline Matrix standardize(const Matrix& a) { return (a - mean(a, axis(0))) / stddev(a, axis(0)); }

inline Matrix row_cumsum(const Matrix& a) { return cumsum(a * a, axis(1)); }

inline fm::Vector<std::int64_t> nearest(const Matrix& points, const Matrix& centres) {
  auto d = points(all, new_axis, all) - centres(new_axis, all, all);
  return argmin(sum(d * d, axis(2)), axis(1));
}

inline std::array<Vector, 3> nbody(const Vector& x, const Vector& y, const Vector& z, const Vector& mass) {
  auto dx = x(new_axis, all) - x(all, new_axis);
  auto dy = y(new_axis, all) - y(all, new_axis);
  auto dz = z(new_axis, all) - z(all, new_axis);
  auto r = rsqrt(dx * dx + dy * dy + dz * dz + 0.01);
  auto w = mass * r * r * r;
  return {sum(dx * w, axis(1)), sum(dy * w, axis(1)), sum(dz * w, axis(1))};
}

// Whole programs

inline auto laplacian(const Matrix& a) { return sum_of_neighbours(a) - 4 * a(range(1, -1), range(1, -1)); }

inline std::array<Matrix, 3> cg(Matrix u, Matrix r, Matrix p) {
  for (int turn = 0; turn < 100; ++turn) {
    auto q = -laplacian(pad(p, 1));
    auto rr = sum(r * r);
    auto alpha = rr / sum(p * q);
    u += alpha * p;
    r -= alpha * q;
    p = r + sum(r * r) / rr * p;
  }
  return {u, r, p};
}

inline Matrix heat(Matrix u) {
  for (int step = 0; step < 32; ++step) u(range(1, -1), range(1, -1)) += 0.2 * laplacian(u);
  return u;
}

}  // namespace bench::formulas
