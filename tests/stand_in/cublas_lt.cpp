// Column-major products by three loops, behind the checks that cuBLASLt documents.

#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <cstring>

#include "driver.hpp"
#include "fusemat/half.hpp"

struct cublasLtContext {};

namespace {

using Number = std::complex<double>;

struct Layout {
  cudaDataType type;
  std::int64_t rows, columns, leading;
  std::int32_t batches = 1;
  std::int64_t batch_stride = 0;
};

struct Operation {
  cublasComputeType_t compute_type;
  cudaDataType scale_type;
  std::int32_t transpose_a = CUBLAS_OP_N;
  std::int32_t transpose_b = CUBLAS_OP_N;
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
};

/// An algorithm is a copy of this: it relies on all that it was promised.
struct Preference {
  std::uint64_t workspace_bytes = 0;
  std::array<std::uint32_t, 4> alignments{256, 256, 256, 256};
  std::uint32_t reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK;
};

template <class Real, class Handle>
Real& behind(Handle* handle) {
  return *reinterpret_cast<Real*>(handle);
}

template <class Handle, class Real>
cublasStatus_t create(Handle** handle, Real object) {
  *handle = reinterpret_cast<Handle*>(new Real(object));
  return CUBLAS_STATUS_SUCCESS;
}

template <class Real>
cublasStatus_t destroy(Real& object) {
  delete &object;
  return CUBLAS_STATUS_SUCCESS;
}

template <class Value>
cublasStatus_t assign(Value& field, const void* value, std::size_t bytes) {
  if (bytes != sizeof field) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(static_cast<void*>(&field), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

Number read(const void* data, cudaDataType type, std::int64_t at) {
  switch (type) {
    case CUDA_R_16F: return float{static_cast<const fusemat::float16*>(data)[at]};
    case CUDA_R_16BF: return float{static_cast<const fusemat::bfloat16*>(data)[at]};
    case CUDA_R_32F: return static_cast<const float*>(data)[at];
    case CUDA_R_64F: return static_cast<const double*>(data)[at];
    case CUDA_C_32F: return static_cast<const std::complex<float>*>(data)[at];
    default: return static_cast<const Number*>(data)[at];
  }
}

void write(void* data, cudaDataType type, std::int64_t at, Number value) {
  switch (type) {
    case CUDA_R_16F: static_cast<fusemat::float16*>(data)[at] = static_cast<float>(value.real()); break;
    case CUDA_R_16BF: static_cast<fusemat::bfloat16*>(data)[at] = static_cast<float>(value.real()); break;
    case CUDA_R_32F: static_cast<float*>(data)[at] = static_cast<float>(value.real()); break;
    case CUDA_R_64F: static_cast<double*>(data)[at] = value.real(); break;
    case CUDA_C_32F: static_cast<std::complex<float>*>(data)[at] = value; break;
    default: static_cast<Number*>(data)[at] = value;
  }
}

bool is_half(cudaDataType type) { return type == CUDA_R_16F || type == CUDA_R_16BF; }
bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

std::int64_t offset(const Layout& layout, std::int64_t batch, std::int64_t row, std::int64_t column, bool transposed) {
  if (transposed) std::swap(row, column);
  return batch * layout.batch_stride + column * layout.leading + row;
}

struct Product {
  Operation operation;
  Layout a, b, c, d;
  bool transpose_a = operation.transpose_a == CUBLAS_OP_T;
  bool transpose_b = operation.transpose_b == CUBLAS_OP_T;
  std::int64_t inner = transpose_a ? a.rows : a.columns;

  [[nodiscard]] cublasStatus_t check() const {
    const bool shapes_fit = (transpose_a ? a.columns : a.rows) == d.rows &&
                            (transpose_b ? b.rows : b.columns) == d.columns &&
                            (transpose_b ? b.columns : b.rows) == inner && c.rows == d.rows && c.columns == d.columns;
    const bool strides_fit =
        a.leading >= a.rows && b.leading >= b.rows && d.leading >= d.rows && (c.leading >= c.rows || c.leading == 0);
    const bool batches_fit = a.batches == d.batches && b.batches == d.batches && c.batches == d.batches;
    if (!shapes_fit || !strides_fit || !batches_fit) return CUBLAS_STATUS_INVALID_VALUE;
    for (const Layout& layout : {a, b, c, d}) {
      if (std::max({layout.rows, layout.columns, layout.leading}) > INT32_MAX) return CUBLAS_STATUS_NOT_SUPPORTED;
    }

    const cudaDataType sums = is_half(a.type) ? CUDA_R_32F : a.type;
    const bool doubles = a.type == CUDA_R_64F || a.type == CUDA_C_64F;
    const bool types_fit = b.type == a.type && (d.type == sums || d.type == a.type) && c.type == d.type &&
                           operation.scale_type == sums && doubles == (operation.compute_type == CUBLAS_COMPUTE_64F);
    // Which problems have the epilogue varies with the card. Here all but doubles do, so that tests take both ways.
    const bool epilogue_fits = operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT ||
                               (operation.epilogue == CUBLASLT_EPILOGUE_BIAS && !doubles && !is_complex(d.type));
    return types_fit && epilogue_fits ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
  }

  [[nodiscard]] Number times(Number x, Number y) const { return is_complex(d.type) ? x * y : x.real() * y.real(); }

  void run(Number alpha, const void* left, const void* right, Number beta, const void* addend, void* result) const {
    for (std::int64_t element = 0; element < d.batches * d.rows * d.columns; ++element) {
      const std::int64_t row = element % d.rows;
      const std::int64_t column = element / d.rows % d.columns;
      const std::int64_t batch = element / d.rows / d.columns;
      Number sum = 0;
      for (std::int64_t k = 0; k < inner; ++k) {
        sum += times(read(left, a.type, offset(a, batch, row, k, transpose_a)),
                     read(right, b.type, offset(b, batch, k, column, transpose_b)));
      }
      sum = times(alpha, sum);
      if (beta != 0.0) sum += times(beta, read(addend, c.type, offset(c, batch, row, column, false)));
      const std::int64_t at = offset(d, batch, row, column, false);
      write(result, d.type, at, sum);
      if (operation.epilogue != CUBLASLT_EPILOGUE_BIAS) continue;
      // As on an H100, ragged rows get their bias only after they are stored.
      const bool is_ragged = (a.leading | b.leading | d.leading) % 8 != 0;
      write(result, d.type, at, (is_ragged ? read(result, d.type, at) : sum) + read(operation.bias, d.type, row));
    }
  }
};

Product product_of(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                   cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d) {
  return {behind<Operation>(operation), behind<Layout>(a), behind<Layout>(b), behind<Layout>(c), behind<Layout>(d)};
}

}  // namespace

std::size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
const char* cublasLtGetStatusString(cublasStatus_t /*status*/) { return "refused by the stand-in"; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create(handle, cublasLtContext{}); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(*handle); }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute, cudaDataType scale) {
  return create(handle, Operation{compute, scale});
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) { return destroy(behind<Operation>(handle)); }
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle, cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, std::size_t bytes) {
  auto& operation = behind<Operation>(handle);
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_TRANSA: return assign(operation.transpose_a, value, bytes);
    case CUBLASLT_MATMUL_DESC_TRANSB: return assign(operation.transpose_b, value, bytes);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return assign(operation.epilogue, value, bytes);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return assign(operation.bias, value, bytes);
    default: return CUBLAS_STATUS_NOT_SUPPORTED;
  }
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type, std::uint64_t rows,
                                          std::uint64_t columns, std::int64_t leading) {
  return create(handle, Layout{type, static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns), leading});
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) { return destroy(behind<Layout>(handle)); }
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle,
                                                cublasLtMatrixLayoutAttribute_t attribute, const void* value,
                                                std::size_t bytes) {
  auto& layout = behind<Layout>(handle);
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return assign(layout.batches, value, bytes);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return assign(layout.batch_stride, value, bytes);
    default: return CUBLAS_STATUS_NOT_SUPPORTED;
  }
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* handle) {
  return create(handle, Preference{});
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t handle) {
  return destroy(behind<Preference>(handle));
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t handle,
                                                    cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
                                                    std::size_t bytes) {
  auto& preference = behind<Preference>(handle);
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return assign(preference.workspace_bytes, value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return assign(preference.alignments[0], value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return assign(preference.alignments[1], value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return assign(preference.alignments[2], value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return assign(preference.alignments[3], value, bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return assign(preference.reduction_schemes, value, bytes);
    default: return CUBLAS_STATUS_NOT_SUPPORTED;
  }
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int /*wanted*/,
                                              cublasLtMatmulHeuristicResult_t results[], int* found) {
  const stand_in::Lock lock(stand_in::mutex);
  ++stand_in::counts.algorithm_searches;
  const cublasStatus_t status = product_of(operation, a, b, c, d).check();
  *found = status == CUBLAS_STATUS_SUCCESS ? 1 : 0;
  std::memcpy(&results[0].algo, preference, sizeof(Preference));
  return status;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace, std::size_t workspace_bytes,
                              cudaStream_t stream) {
  const Product product = product_of(operation, a_layout, b_layout, c_layout, d_layout);
  if (const cublasStatus_t status = product.check(); status != CUBLAS_STATUS_SUCCESS) return status;

  const auto& promised = behind<const Preference>(algorithm);
  const auto aligned = [](const void* data, std::uint32_t to) { return std::bit_cast<std::uintptr_t>(data) % to == 0; };
  if (!std::ranges::equal(std::array<const void*, 4>{a, b, c, d}, promised.alignments, aligned)) {
    stand_in::die("a matrix is less aligned than its algorithm was promised");
  }
  if (is_half(product.d.type) && (promised.reduction_schemes & ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) != 0) {
    stand_in::die("an algorithm may add up the parts of a sum in 16 bits");
  }
  if (workspace_bytes < promised.workspace_bytes || !aligned(workspace, 256) || (c == d && c_layout != d_layout)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (stand_in::must_fail(stand_in_launch)) return CUBLAS_STATUS_EXECUTION_FAILED;

  const Number scale = read(alpha, product.operation.scale_type, 0);
  const Number addend_scale = read(beta, product.operation.scale_type, 0);
  const CUresult result = stand_in::enqueue(stream, [=] { product.run(scale, a, b, addend_scale, c, d); });
  return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
