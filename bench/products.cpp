// Products with a formula around them: distances, filters, layers and attention.

#include <cstdint>
#include <utility>

#include "library.hpp"

namespace bench {
namespace {

using fm::all, fm::axis, fm::bfloat16, fm::cast, fm::new_axis;
using Vector = fm::Vector<float>;
using Matrix = fm::Matrix<float>;
using Halves = fm::Matrix<bfloat16>;
template <class T>
using Batch = fm::Array<T, 4>;

auto squared_distances(const Matrix& a, const Matrix& b) {
  return sum(a * a, axis(1))(all, new_axis) + sum(b * b, axis(1)) - 2 * matmul(a, transpose(b));
}

Matrix l1_distance(const Matrix& a, const Matrix& b) { return sum(abs(a(all, new_axis) - b), axis(2)); }

Matrix rbf_kernel(const Matrix& a, const Matrix& b) { return exp(-0.5 * squared_distances(a, b)); }

Vector kernel_matvec(const Matrix& a, const Matrix& b, const Vector& w) {
  return sum(exp(-squared_distances(a, b)) * w, axis(1));
}

std::pair<Matrix, fm::Matrix<std::int64_t>> knn(const Matrix& queries, const Matrix& points) {
  auto [distances, places] = top_k(squared_distances(queries, points), 10, fm::smallest);
  return {distances, places};
}

Matrix kmeans_step(const Matrix& points, const Matrix& centres) {
  const auto labels = argmin(squared_distances(points, centres), axis(1));
  Matrix totals = zeros_like(centres);
  scatter_add(totals, labels, points, axis(0));
  return totals / cast<float>(bincount(labels, centres.rows()))(all, new_axis);
}

Vector normal_equations(const Matrix& a, const Vector& x) { return matmul(matmul(a, x), a); }

Matrix rotate_points(const Matrix& points, const Matrix& rotation, const Vector& shift) {
  return matmul(points, rotation) + shift;
}

Vector fir_255(const Vector& signal, const Vector& taps) { return convolve(signal, taps, fm::conv_mode::valid); }

Matrix image_filter(const Matrix& image, const Matrix& taps) { return correlate(image, taps, fm::conv_mode::valid); }

Batch<bfloat16> conv_layer_bf16(const Batch<bfloat16>& x, const Batch<bfloat16>& w, const fm::Vector<bfloat16>& bias) {
  return cast<bfloat16>(max(conv_layer(x, w, {.padding = 1}) + bias, 0));
}

Halves linear_gelu_bf16(const Halves& x, const Halves& w, const fm::Vector<bfloat16>& bias) {
  const Halves h = cast<bfloat16>(matmul(x, w) + bias);
  return cast<bfloat16>(0.5 * h * (1 + tanh(0.7978845608 * (h + 0.044715 * h * h * h))));
}

Halves swiglu_bf16(const Halves& x, const Halves& to_gate, const Halves& to_value) {
  const Halves gate = cast<bfloat16>(matmul(x, to_gate));
  const Halves value = cast<bfloat16>(matmul(x, to_value));
  return cast<bfloat16>(gate * sigmoid(gate) * value);
}

template <class T>
Batch<T> causal_attention(const Batch<T>& q, const Batch<T>& k, const Batch<T>& v) {
  return cast<T>(attention(q, k, v, fm::causal));
}

Batch<bfloat16> attention_capped_bf16(const Batch<bfloat16>& q, const Batch<bfloat16>& k, const Batch<bfloat16>& v) {
  const auto capped = [](const auto& score, const auto& /*i*/, const auto& /*j*/) { return 30 * tanh(score / 30); };
  return cast<bfloat16>(attention(q, k, v, fm::causal, capped));
}

}  // namespace

Formulas product_formulas() {
  return {
      {"l1_distance", program<l1_distance>},
      {"rbf_kernel", program<rbf_kernel>},
      {"kernel_matvec", program<kernel_matvec>},
      {"knn", program<knn>},
      {"kmeans_step", program<kmeans_step>},
      {"normal_equations", program<normal_equations>},
      {"rotate_points", program<rotate_points>},
      {"fir_255", program<fir_255>},
      {"image_filter", program<image_filter>},
      {"conv_layer_bf16", program<conv_layer_bf16>},
      {"linear_gelu_bf16", program<linear_gelu_bf16>},
      {"swiglu_bf16", program<swiglu_bf16>},
      {"attention_bf16", program<causal_attention<bfloat16>>},
      {"attention_capped_bf16", program<attention_capped_bf16>},
      {"attention_f32", program<causal_attention<float>>},
  };
}

}  // namespace bench
