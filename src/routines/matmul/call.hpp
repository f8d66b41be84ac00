#pragma once

#include <string>

#include "devices/backend.hpp"

namespace fusemat::routines {

using detail::DType;

/// result = scale * a * b + addend, for each of `batches` matrices. Strides count elements. In each matrix one of the
/// two strides is 1 and the other at least the extent along the first, as BLAS requires. No extent is 0.
struct MatmulCall {
  struct Matrix {
    const void* data = nullptr;
    std::int64_t row_stride = 0;
    std::int64_t column_stride = 0;
    std::int64_t batch_stride = 0;  ///< 0 if all batches share it
  };
  enum class Addend : std::uint8_t { None, Row, Matrix };

  DType operand_type = DType::Float32;  ///< any float or complex type; 16-bit ones only on a GPU
  DType result_type = DType::Float32;   ///< the same, or float for 16-bit operands
  std::int64_t batches = 1, m = 0, n = 0, k = 0;
  Matrix a, b;
  void* result = nullptr;  ///< each matrix is dense and row-major
  double scale = 1;        ///< never 0
  Addend addend_kind = Addend::None;
  /// Dense, of the result's type: n elements (only for real types), or the result's shape.
  const void* addend = nullptr;
  bool allow_tf32 = false;
  std::int64_t batch_spacing = 1;  ///< in matrices, from one batch's result, and whole addend, to the next
};

/// The library that multiplies on one device.
class Blas {
 public:
  virtual ~Blas() = default;
  [[nodiscard]] virtual std::size_t workspace_bytes(const MatmulCall& call) const = 0;
  /// On the terms of `Prepared::run`.
  virtual void multiply(const MatmulCall& call, std::byte* workspace, CUstream_st* stream) = 0;
};

/// OpenBLAS, on fusemat's own threads. The result does not depend on their number.
Blas& cpu_blas();

/// cuBLASLt. These two load it, and exist only in a build with CUDA.
Blas& cuda_blas(Device device);
std::string describe_cublas();

}  // namespace fusemat::routines
