// Loops that run inside a thread.

#include <array>
#include <tuple>

#include "library.hpp"

namespace bench {
namespace {

using fm::all, fm::axis, fm::new_axis;
using Vector = fm::Vector<float>;
using Matrix = fm::Matrix<float>;
using Point = std::array<Vector, 3>;

Matrix tridiagonal(const Matrix& lower, const Matrix& middle, const Matrix& upper, const Matrix& right) {
  return solve_tridiagonal(lower, middle + 4, upper, right, axis(0));
}

Vector ema(const Vector& x) { return fm::lfilter({0.1}, {1, -0.9}, x); }

Point lorenz(const Vector& x0, const Vector& y0, const Vector& z0) {
  constexpr double h = 0.002;
  const auto slope = [](const Point& at) -> Point {
    const auto& [x, y, z] = at;
    return {10 * (y - x), x * (28 - z) - y, x * y - 8. / 3 * z};
  };
  const auto step = [&](const Point& at) {
    const auto moved = [&](const Point& k, double t) -> Point {
      return {at[0] + t * k[0], at[1] + t * k[1], at[2] + t * k[2]};
    };
    const Point a = slope(at);
    const Point b = slope(moved(a, h / 2));
    const Point c = slope(moved(b, h / 2));
    const Point d = slope(moved(c, h));
    const auto blend = [&](int k) { return a[k] + 2 * b[k] + 2 * c[k] + d[k]; };
    return moved({blend(0), blend(1), blend(2)}, h / 6);
  };
  return iterate(step, Point{x0, y0, z0}, 1000);
}

fm::Matrix<int> escape_time(Index side) {
  const auto x = fm::linspace<float>(-2, 1, side);
  const auto y = fm::linspace<float>(-1.5, 1.5, side)(all, new_axis);
  const Matrix origin = fm::zeros<float>({side, side});
  return std::get<2>(fm::iterate_while(
      [](const auto& a, const auto& b, const auto& /*n*/) { return a * a + b * b <= 4; },
      [&](const auto& a, const auto& b, const auto& n) { return std::tuple{a * a - b * b + x, 2 * a * b + y, n + 1}; },
      std::tuple{origin, origin, 0}, 1000));
}

Matrix envelope(const Matrix& x) {
  return scan([](const auto& level, const auto& next) { return max(0.95 * level, next); }, 0.F, x, axis(1));
}

Matrix biquad(const Matrix& x) { return fm::lfilter({0.2, 0.4, 0.2}, {1, -0.4, 0.2}, x, axis(1)); }

}  // namespace

Formulas recurrence_formulas() {
  return {
      {"tridiagonal", program<tridiagonal>}, {"ema", program<ema>},           {"lorenz", program<lorenz>},
      {"escape_time", program<escape_time>}, {"envelope", program<envelope>}, {"biquad", program<biquad>},
  };
}

}  // namespace bench
