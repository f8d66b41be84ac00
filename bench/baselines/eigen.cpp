// The 27 workloads in Eigen, on one thread. Where Eigen would compute a shared part twice, it is stored or the work
// goes row by row, as someone who cared for speed would write it.

#include <malloc.h>

#include <Eigen/Core>
#include <array>
#include <map>
#include <tuple>
#include <unsupported/Eigen/SpecialFunctions>

#include "harness/bind.hpp"

namespace {

using bench::Index, bench::Input, bench::Inputs, bench::Program, bench::Results;
using std::type_identity;

template <class T>
using MatrixOf = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using VectorOf = Eigen::Array<T, 1, Eigen::Dynamic>;
using Matrix = MatrixOf<float>;
using Vector = VectorOf<float>;
using ComplexVector = VectorOf<std::complex<float>>;

Vector scale(const Vector& a) { return 2 * a; }

Vector triad(const Vector& a, const Vector& b) { return a + 3 * b; }

Vector chain(const Vector& a, const Vector& b, const Vector& c, const Vector& d) {
  return (-(a * b + 2) / (c - d + 3)).square();
}

template <class T>
MatrixOf<T> bias_gelu(const MatrixOf<T>& a, const VectorOf<T>& bias) {
  MatrixOf<T> result(a.rows(), a.cols());
  Vector h;
  for (Index row = 0; row < a.rows(); ++row) {
    h = a.row(row).template cast<float>() + bias.template cast<float>();
    h = 0.5F * h * (1 + (0.7978845608F * (h + 0.044715F * h * h * h)).tanh());
    result.row(row) = h.cast<T>();
  }
  return result;
}

std::array<Vector, 2> black_scholes(const Vector& spot, const Vector& strike, const Vector& years) {
  const auto spread = 0.3F * years.sqrt();
  const Vector d1 = ((spot / strike).log() + 0.065F * years) / spread;
  const Vector n1 = 0.5F * (1 + (d1 * 0.7071067812F).erf());
  const Vector n2 = 0.5F * (1 + ((d1 - spread) * 0.7071067812F).erf());
  const Vector discounted = strike * (-0.02F * years).exp();
  return {spot * n1 - discounted * n2, discounted * (1 - n2) - spot * (1 - n1)};
}

std::array<Vector, 3> adam(const Vector& weights, const Vector& gradient, const Vector& old_m, const Vector& old_v) {
  Vector m = 0.9F * old_m + 0.1F * gradient;
  Vector v = 0.999F * old_v + 0.001F * gradient * gradient;
  return {weights - 0.001F * m / (v.sqrt() + 1e-8F), std::move(m), std::move(v)};
}

Vector complex_mag(const ComplexVector& a, const ComplexVector& b) { return (a * b.conjugate()).abs(); }

Matrix mandelbrot(const Matrix& x, const Matrix& y) {
  Matrix count = Matrix::Zero(x.rows(), x.cols());
  for (Index row = 0; row < x.rows(); ++row) {
    const Vector cx = x.row(row) - 1.75F;
    const Vector cy = y.row(row) - 1;
    Vector zx = cx;
    Vector zy = cy;
    Vector next_zx;
    for (int turn = 0; turn < 64; ++turn) {
      count.row(row) += (zx * zx + zy * zy < 4).cast<float>();
      next_zx = zx * zx - zy * zy + cx;
      zy = 2 * zx * zy + cy;
      zx.swap(next_zx);
    }
  }
  return count;
}

Matrix transpose_add(const Matrix& a, const Matrix& b) { return a + 2 * b.transpose(); }

template <class Array>
auto interior(Array& a, Index down = 0, Index right = 0) {
  return a.block(1 + down, 1 + right, a.rows() - 2, a.cols() - 2);
}

auto sum_of_neighbours(const Matrix& a) {
  return interior(a, -1, 0) + interior(a, 1, 0) + interior(a, 0, -1) + interior(a, 0, 1);
}

Matrix jacobi(const Matrix& a) { return 0.25F * sum_of_neighbours(a); }

Matrix gather_rows(const Matrix& a, const std::vector<std::int32_t>& rows) {
  Matrix result(a.rows(), a.cols());
  for (Index row = 0; row < a.rows(); ++row) result.row(row) = 2 * a.row(rows[row]) + 1;
  return result;
}

// Eigen's random numbers lie in [-1, 1].
Vector dropout(const Vector& a) { return (Vector::Random(a.size()) > -0.8F).select(a * (1 / 0.9F), 0); }

Vector monte_carlo(Index pairs) {
  const Index inside = (Vector::Random(pairs).square() + Vector::Random(pairs).square() < 1).count();
  return Vector::Constant(1, static_cast<float>(inside));
}

Vector sq_distance(const Vector& a, const Vector& b) { return Vector::Constant(1, (a - b).square().sum()); }

Vector column_dot(const Matrix& a, const Matrix& b) {
  Vector total = Vector::Zero(a.cols());
  for (Index row = 0; row < a.rows(); ++row) total += a.row(row) * b.row(row);
  return total;
}

Matrix softmax(const Matrix& a) {
  Matrix result(a.rows(), a.cols());
  for (Index row = 0; row < a.rows(); ++row) {
    result.row(row) = (a.row(row) - a.row(row).maxCoeff()).exp();
    result.row(row) /= result.row(row).sum();
  }
  return result;
}

Matrix layer_norm(const Matrix& a, const Vector& gain, const Vector& bias) {
  Matrix result(a.rows(), a.cols());
  for (Index row = 0; row < a.rows(); ++row) {
    const auto centred = a.row(row) - a.row(row).mean();
    result.row(row) = centred / std::sqrt(centred.square().mean() + 1e-5F) * gain + bias;
  }
  return result;
}

Matrix standardize(const Matrix& a) {
  const auto count = static_cast<float>(a.rows());
  Vector mean = Vector::Zero(a.cols());
  for (const auto& row : a.rowwise()) mean += row;
  mean /= count;
  Vector deviation = Vector::Zero(a.cols());
  for (const auto& row : a.rowwise()) deviation += (row - mean).square();
  deviation = (deviation / count).sqrt();
  Matrix result(a.rows(), a.cols());
  for (Index row = 0; row < a.rows(); ++row) result.row(row) = (a.row(row) - mean) / deviation;
  return result;
}

Matrix row_cumsum(const Matrix& a) {
  Matrix result(a.rows(), a.cols());
  for (Index row = 0; row < a.rows(); ++row) {
    const auto squares = a.row(row).square();
    std::partial_sum(squares.begin(), squares.end(), result.row(row).begin());
  }
  return result;
}

VectorOf<Index> nearest(const Matrix& points, const Matrix& centres) {
  const Matrix coordinates = centres.transpose();
  VectorOf<Index> result(points.rows());
  Vector distances(centres.rows());
  for (Index point = 0; point < points.rows(); ++point) {
    distances.setZero();
    for (Index k = 0; k < points.cols(); ++k) distances += (coordinates.row(k) - points(point, k)).square();
    distances.minCoeff(&result(point));
  }
  return result;
}

std::array<Vector, 3> nbody(const Vector& x, const Vector& y, const Vector& z, const Vector& mass) {
  std::array<Vector, 3> force{Vector(x.size()), Vector(x.size()), Vector(x.size())};
  Vector w;
  for (Index i = 0; i < x.size(); ++i) {
    const auto dx = x - x(i);
    const auto dy = y - y(i);
    const auto dz = z - z(i);
    w = mass * (dx.square() + dy.square() + dz.square() + 0.01F).rsqrt().cube();
    force[0](i) = (dx * w).sum();
    force[1](i) = (dy * w).sum();
    force[2](i) = (dz * w).sum();
  }
  return force;
}

std::array<Matrix, 3> cg(Matrix u, Matrix r, const Matrix& direction) {
  Matrix padded = Matrix::Zero(u.rows() + 2, u.cols() + 2);
  auto p = interior(padded);
  p = direction;
  Matrix q;
  for (int turn = 0; turn < 100; ++turn) {
    q = 4 * p - sum_of_neighbours(padded);
    const float rr = r.square().sum();
    const float alpha = rr / (p * q).sum();
    u += alpha * p;
    r -= alpha * q;
    p = r + r.square().sum() / rr * p;
  }
  return {std::move(u), std::move(r), p};
}

Matrix heat(Matrix u) {
  Matrix next = u;
  for (int step = 0; step < 32; ++step) {
    interior(next) = interior(u) + 0.2F * (sum_of_neighbours(u) - 4 * interior(u));
    u.swap(next);
  }
  return u;
}

/// How `bind` makes and reads what the formulas take and return.
struct Library {
  template <class Array>
  static Array argument(type_identity<Array> /*type*/, const Input& input) {
    const std::vector<float> elements = input.elements();
    return Matrix::Map(elements.data(), input.size() / input.cols(), input.cols()).cast<typename Array::Scalar>();
  }

  static ComplexVector argument(type_identity<ComplexVector> /*type*/, const Input& input) {
    ComplexVector result(input.size());
    result.real() = argument(type_identity<Vector>{}, input);
    result.imag() = argument(type_identity<Vector>{}, input.imaginary_part());
    return result;
  }

  static std::vector<std::int32_t> argument(type_identity<std::vector<std::int32_t>> /*type*/, const Input& input) {
    return input.permutation();
  }

  static Index argument(type_identity<Index> /*type*/, const Input& input) { return input.size(); }

  template <class Array>
  static Results readable(const Array& array) {
    return {{array.size(), [array](Index i) { return static_cast<double>(array.data()[i]); }}};
  }

  template <class Array, std::size_t Count>
  static Results readable(const std::array<Array, Count>& arrays) {
    return std::apply([](const auto&... each) { return Results{readable(each).front()...}; }, arrays);
  }

  /// Keeps the compiler from dropping work whose result is never read.
  static void launch(const auto& output) { asm volatile("" : : "r"(&output) : "memory"); }
};

template <auto formula>
Program program(const Inputs& inputs) {
  return bench::bind<Library>(formula, inputs);
}

std::optional<Program> prepare(const bench::Workload& workload) {
  static const std::map<std::string_view, Program (*)(const Inputs&)> programs{
      {"scale", program<scale>},
      {"triad", program<triad>},
      {"chain", program<chain>},
      {"bias_gelu", program<bias_gelu<float>>},
      {"bias_gelu_bf16", program<bias_gelu<Eigen::bfloat16>>},
      {"black_scholes", program<black_scholes>},
      {"adam", program<adam>},
      {"complex_mag", program<complex_mag>},
      {"mandelbrot", program<mandelbrot>},
      {"transpose_add", program<transpose_add>},
      {"jacobi", program<jacobi>},
      {"gather_rows", program<gather_rows>},
      {"dropout", program<dropout>},
      {"sq_distance", program<sq_distance>},
      {"column_dot", program<column_dot>},
      {"monte_carlo", program<monte_carlo>},
      {"softmax", program<softmax>},
      {"layer_norm", program<layer_norm>},
      {"standardize", program<standardize>},
      {"row_cumsum", program<row_cumsum>},
      {"nearest", program<nearest>},
      {"nbody", program<nbody>},
      {"cg", program<cg>},
      {"heat", program<heat>},
  };
  if (!programs.contains(workload.formula)) return std::nullopt;
  return programs.at(workload.formula)(workload.inputs);
}

}  // namespace

int main(int argc, char** argv) {
  // Freed results stay with the process, as they do in fusemat's pool, so that Eigen pays for no page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  return bench::run(argc, argv, {{"eigen", prepare}}, 2);
}
