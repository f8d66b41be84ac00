// The maps with one thrust::transform for each operation. Nothing waits between them, and memory comes from a pool.

#include <cuda_bf16.h>
#include <thrust/complex.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform.h>

#include <array>
#include <cuda/std/functional>

#include "baselines/device_array.cuh"
#include "harness/bind.hpp"

namespace bench {
namespace {

using Array = DeviceArray<float>;
using Complex = thrust::complex<float>;

template <class Out = float, class In, class Operation>
DeviceArray<Out> map(const DeviceArray<In>& a, Operation operation) {
  DeviceArray<Out> result(a.size());
  thrust::transform(thrust::cuda::par_nosync, a.data(), a.data() + a.size(), result.data(), operation);
  return result;
}

template <class Out = float, class In, class Iterator, class Operation>
DeviceArray<Out> zip(const DeviceArray<In>& a, Iterator b, Operation operation) {
  DeviceArray<Out> result(a.size());
  thrust::transform(thrust::cuda::par_nosync, a.data(), a.data() + a.size(), b, result.data(), operation);
  return result;
}

Array operator+(const Array& a, const Array& b) { return zip(a, b.data(), cuda::std::plus{}); }
Array operator-(const Array& a, const Array& b) { return zip(a, b.data(), cuda::std::minus{}); }
Array operator*(const Array& a, const Array& b) { return zip(a, b.data(), cuda::std::multiplies{}); }
Array operator/(const Array& a, const Array& b) { return zip(a, b.data(), cuda::std::divides{}); }
Array operator-(const Array& a) { return map(a, cuda::std::negate{}); }
Array operator+(const Array& a, float k) {
  return map(a, [k] __device__(float x) -> float { return x + k; });
}
Array operator-(float k, const Array& a) {
  return map(a, [k] __device__(float x) -> float { return k - x; });
}
Array operator*(float k, const Array& a) {
  return map(a, [k] __device__(float x) -> float { return k * x; });
}
Array operator<(const Array& a, float k) {
  return map(a, [k] __device__(float x) -> float { return x < k; });
}
Array square(const Array& a) {
  return map(a, [] __device__(float x) -> float { return x * x; });
}
Array sqrt(const Array& a) {
  return map(a, [] __device__(float x) -> float { return sqrtf(x); });
}
Array exp(const Array& a) {
  return map(a, [] __device__(float x) -> float { return expf(x); });
}
Array log(const Array& a) {
  return map(a, [] __device__(float x) -> float { return logf(x); });
}
Array erf(const Array& a) {
  return map(a, [] __device__(float x) -> float { return erff(x); });
}
Array tanh(const Array& a) {
  return map(a, [] __device__(float x) -> float { return tanhf(x); });
}

Array scale(const Array& a) { return 2 * a; }

Array triad(const Array& a, const Array& b) { return a + 3 * b; }

Array chain(const Array& a, const Array& b, const Array& c, const Array& d) {
  return square(-(a * b + 2) / (c - d + 3));
}

template <class T>
DeviceArray<T> bias_gelu(const DeviceArray<T>& a, const DeviceArray<T>& bias) {
  const auto add_bias = [row = bias.data(), cols = static_cast<unsigned>(bias.size())] __device__(T x,
                                                                                                  unsigned i) -> float {
    return static_cast<float>(x) + static_cast<float>(row[i % cols]);
  };
  const Array h = zip(a, thrust::counting_iterator<unsigned>(0), add_bias);
  const Array gate = tanh(0.7978845608F * (h + 0.044715F * h * h * h)) + 1;
  return zip<T>(0.5F * h, gate.data(), cuda::std::multiplies{});
}

std::array<Array, 2> black_scholes(const Array& spot, const Array& strike, const Array& years) {
  const Array spread = 0.3F * sqrt(years);
  const Array d1 = (log(spot / strike) + 0.065F * years) / spread;
  const Array n1 = 0.5F * (erf(0.7071067812F * d1) + 1);
  const Array n2 = 0.5F * (erf(0.7071067812F * (d1 - spread)) + 1);
  const Array discounted = strike * exp(-0.02F * years);
  return {spot * n1 - discounted * n2, discounted * (1 - n2) - spot * (1 - n1)};
}

std::array<Array, 3> adam(const Array& weights, const Array& gradient, const Array& old_m, const Array& old_v) {
  const Array m = 0.9F * old_m + 0.1F * gradient;
  const Array v = 0.999F * old_v + 0.001F * gradient * gradient;
  return {weights - 0.001F * m / (sqrt(v) + 1e-8F), m, v};
}

Array complex_mag(const DeviceArray<Complex>& a, const DeviceArray<Complex>& b) {
  const auto conjugate = map<Complex>(b, [] __device__(Complex z) -> Complex { return thrust::conj(z); });
  const auto product = zip<Complex>(a, conjugate.data(), cuda::std::multiplies{});
  return map(product, [] __device__(Complex z) -> float { return thrust::abs(z); });
}

Array mandelbrot(const Array& x, const Array& y) {
  const Array cx = x + -1.75F;
  const Array cy = y + -1;
  Array zx = cx;
  Array zy = cy;
  Array count = 0 * x;
  for (int turn = 0; turn < 64; ++turn) {
    const Array xx = square(zx);
    const Array yy = square(zy);
    count = count + (xx + yy < 4);
    zy = 2 * zx * zy + cy;
    zx = xx - yy + cx;
  }
  return count;
}

struct Library {
  static Array argument(std::type_identity<Array> /*type*/, const Input& input) { return Array(input.elements()); }

  static DeviceArray<__nv_bfloat16> argument(std::type_identity<DeviceArray<__nv_bfloat16>> /*type*/,
                                             const Input& input) {
    return map<__nv_bfloat16>(Array(input.elements()), cuda::std::identity{});
  }

  static DeviceArray<Complex> argument(std::type_identity<DeviceArray<Complex>> /*type*/, const Input& input) {
    const Array imaginary(input.imaginary_part().elements());
    return zip<Complex>(Array(input.elements()), imaginary.data(),
                        [] __device__(float re, float im) -> Complex { return {re, im}; });
  }

  template <class Output>
  static void launch(const Output& /*already_launched*/) {}

  template <class T>
  static Results readable(const DeviceArray<T>& array) {
    return {array.readable()};
  }

  template <std::size_t Count>
  static Results readable(const std::array<Array, Count>& arrays) {
    Results results;
    for (const Array& array : arrays) results.push_back(array.readable());
    return results;
  }
};

std::optional<Program> prepare(const Workload& workload) {
  const auto with = [&](auto formula) { return bench::bind<Library>(formula, workload.inputs); };
  if (workload.formula == "scale") return with(scale);
  if (workload.formula == "triad") return with(triad);
  if (workload.formula == "chain") return with(chain);
  if (workload.formula == "bias_gelu") return with(bias_gelu<float>);
  if (workload.formula == "bias_gelu_bf16") return with(bias_gelu<__nv_bfloat16>);
  if (workload.formula == "black_scholes") return with(black_scholes);
  if (workload.formula == "adam") return with(adam);
  if (workload.formula == "complex_mag") return with(complex_mag);
  if (workload.formula == "mandelbrot") return with(mandelbrot);
  return std::nullopt;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::keep_freed_memory();
  return bench::run(argc, argv, {{"thrust", bench::prepare, bench::wait_for_device}}, 0);
}
