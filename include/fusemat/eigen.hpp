#pragma once

// Eigen's matrices as spans, and spans as Eigen's matrices, with no copy. Needs Eigen 3.4.

#include <Eigen/Core>
#include <type_traits>

#include "fusemat/span.hpp"

namespace fusemat {
namespace detail {

template <class Derived>
void takes_eigen_dense(const Eigen::DenseBase<Derived>&);

template <class M>
concept EigenDense = requires(M& matrix) { detail::takes_eigen_dense(matrix); };

}  // namespace detail

// A span that the library makes is const, which clang takes for a qualifier without effect on a deduced type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-qualifiers"

/// Borrows a matrix, an array, a map, a `Ref`, or a block or transpose of one. Eigen's vectors have rank 1, and all
/// else rank 2. Give `device` for a map of a GPU's memory.
template <detail::EigenDense M>
[[nodiscard]] const auto as_span(M&& matrix, Device device = Device::cpu()) {
  using Dense = std::remove_cvref_t<M>;
  static_assert(std::is_lvalue_reference_v<M> || !std::is_base_of_v<Eigen::PlainObjectBase<Dense>, Dense>,
                "fusemat: the span would outlive this temporary matrix; keep the matrix in a variable");
  if constexpr ((Dense::Flags & Eigen::DirectAccessBit) == 0) {
    static_assert(detail::never<M>, "fusemat: this Eigen expression is not in memory; assign it to a matrix first");
  } else if constexpr (Dense::IsVectorAtCompileTime) {
    return span_on(device, matrix.data(), matrix.size(), strides(matrix.innerStride()));
  } else {
    return span_on(device, matrix.data(), {matrix.rows(), matrix.cols()},
                   strides(matrix.rowStride(), matrix.colStride()));
  }
}

#pragma GCC diagnostic pop

/// An `Eigen::Map` of a span of host memory: a column vector at rank 1, and a matrix at rank 2.
template <class T, int Rank>
[[nodiscard]] auto as_eigen(const Span<T, Rank>& span) {
  static_assert(Rank == 1 || Rank == 2,
                "fusemat: Eigen has vectors and matrices; index or reshape down to rank 1 or 2");
  if (span.device().is_cuda()) {
    throw DeviceError("as_eigen: the span is on " + to_string(span.device()) + ", not on cpu; copy it with to_device");
  }
  using Plain = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Rank == 1 ? 1 : Eigen::Dynamic,
                              Rank == 1 ? Eigen::ColMajor : Eigen::RowMajor>;
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  using Map = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>, Eigen::Unaligned, Stride>;
  return Map(span.data(), span.rows(), span.cols(), Stride(span.strides().front(), span.strides().back()));
}

}  // namespace fusemat
