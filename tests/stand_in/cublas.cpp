// The part of cuBLAS that solvers use.

#include <cublas_v2.h>

#include "dense.hpp"

struct cublasContext : stand_in::LibraryHandle {};

namespace {

using namespace stand_in;

cublasStatus_t submit_blas(cublasHandle_t handle, std::function<void()> work) {
  return handle->submit(std::move(work)) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

void accept_arguments(int* status) {
  require(!is_on_device(status, sizeof(int)), "the status of this batched call belongs on the host");
  *status = 0;
}

cublasStatus_t getrf_batched(cublasHandle_t handle, DType type, int side, const void* list, int leading, int* swaps,
                             int* status, int count) {
  require_list(list, count);
  require_on_device(swaps, DType::Int32, std::int64_t{count} * side);
  require_on_device(status, DType::Int32, count);
  return submit_blas(handle, [=, getrf = lapack(type, "getrf")] {
    for (int k = 0; k < count; ++k)
      getrf(side, side, listed(list, k, type, side, side, leading), leading, swaps + std::int64_t{k} * side,
            status + k);
  });
}

cublasStatus_t getrs_batched(cublasHandle_t handle, DType type, cublasOperation_t form, int side, int columns,
                             const void* a_list, int a_leading, const int* swaps, const void* b_list, int b_leading,
                             int* status, int count) {
  require_list(a_list, count);
  require_list(b_list, count);
  require_within_grid(columns);
  require_on_device(swaps, DType::Int32, std::int64_t{count} * side);
  accept_arguments(status);
  return submit_blas(handle, [=] {
    for (int k = 0; k < count; ++k) {
      solve_with_factors(type, form, side, columns, listed(a_list, k, type, side, side, a_leading), a_leading,
                         swaps + std::int64_t{k} * side, listed(b_list, k, type, side, columns, b_leading), b_leading);
    }
  });
}

cublasStatus_t geqrf_batched(cublasHandle_t handle, DType type, int rows, int columns, const void* list, int leading,
                             const void* scales_list, int* status, int count) {
  require_list(list, count);
  require_list(scales_list, count);
  accept_arguments(status);
  const int steps = std::min(rows, columns);
  return submit_blas(handle, [=] {
    for (int k = 0; k < count; ++k) {
      factorise_by_reflections(type, rows, columns, listed(list, k, type, rows, columns, leading), leading,
                               listed(scales_list, k, type, steps, 1, steps));
    }
  });
}

/// With a `count`, `a` and `b` are lists.
cublasStatus_t trsm(cublasHandle_t handle, DType type, cublasSideMode_t side, cublasFillMode_t fill,
                    cublasOperation_t form, cublasDiagType_t diagonal, int rows, int columns, const void* scale,
                    const void* a, int a_leading, const void* b, int b_leading, std::optional<int> count = {}) {
  if (side != CUBLAS_SIDE_LEFT) return CUBLAS_STATUS_NOT_SUPPORTED;
  require_within_grid(columns);
  require(!is_on_device(scale, 1), "a scale belongs on the host");
  for (const void* list : {a, b}) {
    if (count) require_list(list, *count);
  }
  std::array<double, 2> factor{};
  std::memcpy(factor.data(), scale, size_of(type));
  return submit_blas(handle, [=, solve = lapack(type, "trsm")] {
    for (int k = 0; k < count.value_or(1); ++k) {
      solve('L', "LU"[fill], "NTC"[form], "NU"[diagonal], rows, columns, factor.data(),
            listed(count ? a : static_cast<const void*>(&a), k, type, rows, rows, a_leading), a_leading,
            listed(count ? b : static_cast<const void*>(&b), k, type, rows, columns, b_leading), b_leading);
    }
  });
}

namespace own_blas = fusemat::routines::dense::cublas;
static_assert(has_same_parameters<own_blas::GetrfBatched, decltype(cublasZgetrfBatched)>);
static_assert(has_same_parameters<own_blas::GetrsBatched, decltype(cublasZgetrsBatched)>);
static_assert(has_same_parameters<own_blas::GeqrfBatched, decltype(cublasZgeqrfBatched)>);
static_assert(has_same_parameters<own_blas::Trsm<>, decltype(cublasZtrsm_v2)>);
static_assert(has_same_parameters<own_blas::Trsm<int>, decltype(cublasZtrsmBatched)>);

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  if (current_context() == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names
#define STAND_IN_CUBLAS(X, T, Real, type, sy, org)                                                                     \
  cublasStatus_t cublas##X##getrfBatched(cublasHandle_t handle, int n, T* const a[], int lda, int* swaps, int* info,   \
                                         int count) {                                                                  \
    return getrf_batched(handle, type, n, static_cast<const void*>(a), lda, swaps, info, count);                       \
  }                                                                                                                    \
  cublasStatus_t cublas##X##getrsBatched(cublasHandle_t handle, cublasOperation_t form, int n, int columns,            \
                                         const T* const a[], int lda, const int* swaps, T* const b[], int ldb,         \
                                         int* info, int count) {                                                       \
    return getrs_batched(handle, type, form, n, columns, static_cast<const void*>(a), lda, swaps,                      \
                         static_cast<const void*>(b), ldb, info, count);                                               \
  }                                                                                                                    \
  cublasStatus_t cublas##X##geqrfBatched(cublasHandle_t handle, int m, int n, T* const a[], int lda,                   \
                                         T* const scales[], int* info, int count) {                                    \
    return geqrf_batched(handle, type, m, n, static_cast<const void*>(a), lda, static_cast<const void*>(scales), info, \
                         count);                                                                                       \
  }                                                                                                                    \
  cublasStatus_t cublas##X##trsm_v2(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,               \
                                    cublasOperation_t form, cublasDiagType_t diagonal, int m, int n, const T* scale,   \
                                    const T* a, int lda, T* b, int ldb) {                                              \
    return trsm(handle, type, side, fill, form, diagonal, m, n, scale, a, lda, b, ldb);                                \
  }                                                                                                                    \
  cublasStatus_t cublas##X##trsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,           \
                                        cublasOperation_t form, cublasDiagType_t diagonal, int m, int n,               \
                                        const T* scale, const T* const a[], int lda, T* const b[], int ldb,            \
                                        int count) {                                                                   \
    return trsm(handle, type, side, fill, form, diagonal, m, n, scale, static_cast<const void*>(a), lda,               \
                static_cast<const void*>(b), ldb, count);                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

STAND_IN_FOR_EACH_TYPE(STAND_IN_CUBLAS)
