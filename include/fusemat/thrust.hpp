#pragma once

// Thrust's device vectors as spans, with no copy.

#include <thrust/complex.h>
#include <thrust/device_vector.h>

#include "fusemat/detail/fmt.hpp"
#include "fusemat/span.hpp"

namespace fusemat {
namespace detail {

/// Where Thrust keeps the elements at `address`.
inline Device thrust_device([[maybe_unused]] const void* address) {
#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
  cudaPointerAttributes memory{};
  const cudaError_t error =
      address != nullptr ? cudaPointerGetAttributes(&memory, address) : cudaGetDevice(&memory.device);
  if (error != cudaSuccess) {
    throw DeviceError(fmt::format("as_span: CUDA cannot find the vector's device: {}", cudaGetErrorString(error)));
  }
  return Device::cuda(memory.device);
#else
  return Device::cpu();
#endif
}

/// The same elements, under the type that an array gives them.
template <class T>
T* as_elements(T* first) {
  return first;
}
template <class T>
std::complex<T>* as_elements(thrust::complex<T>* first) {
  return reinterpret_cast<std::complex<T>*>(first);
}
template <class T>
const std::complex<T>* as_elements(const thrust::complex<T>* first) {
  return reinterpret_cast<const std::complex<T>*>(first);
}

template <class V>
concept ThrustVector =
    std::derived_from<std::remove_cvref_t<V>, thrust::device_vector<typename std::remove_cvref_t<V>::value_type,
                                                                    typename std::remove_cvref_t<V>::allocator_type>>;

}  // namespace detail

// A span that the library makes is const, which clang takes for a qualifier without effect on a deduced type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-qualifiers"

/// Borrows all the elements of `vector`, in row-major order, until it is resized or destroyed.
template <detail::ThrustVector V, detail::ShapeLike S>
[[nodiscard]] const auto as_span(V&& vector, const S& shape) {
  static_assert(std::is_lvalue_reference_v<V>,
                "fusemat: the span would outlive this temporary vector; keep the vector in a variable");
  const detail::Dims dims = detail::to_dims(shape);
  detail::ops::dense_strides(dims);  // which refuses a shape whose size would overflow
  if (element_count(dims) != std::ssize(vector)) {
    throw ShapeError(fmt::format("as_span: the vector has {} elements, and the shape {} has {}", vector.size(),
                                 to_string(dims), element_count(dims)));
  }
  auto* first = detail::as_elements(thrust::raw_pointer_cast(vector.data()));
  return span_on(detail::thrust_device(first), first, shape);
}
template <detail::ThrustVector V, std::size_t Rank>
[[nodiscard]] const auto as_span(V&& vector, const detail::Braced<Rank>& shape) {
  return as_span(std::forward<V>(vector), detail::to_shape(shape));
}
template <detail::ThrustVector V>
[[nodiscard]] const auto as_span(V&& vector) {
  return as_span(std::forward<V>(vector), vector.size());
}

#pragma GCC diagnostic pop

}  // namespace fusemat
