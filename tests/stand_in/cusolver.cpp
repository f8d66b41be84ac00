// The part of cuSOLVER that fusemat uses. It spoils all that the real one may, and writes a status only on failure.

#include <cusolverDn.h>

#include <cmath>

#include "dense.hpp"

struct cusolverDnContext : stand_in::LibraryHandle {};
struct cusolverDnParams {};
struct syevjInfo {};
struct gesvdjInfo {};

namespace {

using namespace stand_in;
using Index = std::int64_t;

constexpr cusolverStatus_t success = CUSOLVER_STATUS_SUCCESS;

/// The elements of workspace that each call wants. No two ask for the same, so that the wrong query shows.
// NOLINTNEXTLINE(performance-enum-size)
enum Call { Getrf = 3, Potrf = 5, Geqrf = 7, Orgqr = 11, Syevd = 13, SyevBatched = 17, Syevj = 19, Gesvd = 23, Gesvdj };
Index wanted_by(Call call, Index rows, Index columns, Index count = 1) { return call * (rows + columns) * count + 300; }

constexpr std::size_t wanted_on_host = 24;

cusolverStatus_t answer(cusolverDnHandle_t handle, Index elements, int* length) {
  handle->require_context();
  *length = static_cast<int>(elements);
  return success;
}

cusolverStatus_t answer(cusolverDnHandle_t handle, Index elements, std::size_t* on_device, std::size_t* on_host) {
  handle->require_context();
  *on_device = static_cast<std::size_t>(elements) * 16;
  *on_host = wanted_on_host;
  return success;
}

/// The workspace of a call on the device.
struct Work {
  Work() = default;
  Work(void* memory, DType type, Index length, Index wanted) : data(memory), bytes(wanted * size_of(type)) {
    require(length >= wanted && reinterpret_cast<std::uintptr_t>(memory) % 256 == 0,
            "a workspace is short or misaligned");
    require_on_device(memory, type, length);
  }
  Work(void* memory, std::size_t on_device, void* host_memory, std::size_t on_host, Index wanted)
      : Work(memory, DType::UInt8, static_cast<Index>(on_device), wanted * 16) {
    require(on_host >= wanted_on_host && !is_on_device(host_memory, 1), "the host's workspace is short or elsewhere");
    std::memset(host_memory, poison, on_host);
  }

  void* data = nullptr;
  std::size_t bytes = 0;
};

/// Enqueues `solve(k)`, which returns a status, for each of `count` matrices.
template <class Solve>
cusolverStatus_t submit_each(cusolverDnHandle_t handle, Work work, int* status, Index count, const Solve& solve) {
  require_within_grid(count);
  require_on_device(status, DType::Int32, count);
  const auto run = [=] {
    if (work.data != nullptr) std::memset(work.data, poison, work.bytes);
    for (int k = 0; k < count; ++k) {
      if (const int outcome = solve(k); outcome != 0) status[k] = outcome;
    }
  };
  return handle->submit(run) ? success : CUSOLVER_STATUS_EXECUTION_FAILED;
}

DType type_of(cudaDataType elements, cudaDataType computed_in) {
  require(elements == computed_in, "a solver computes in the type of its matrix");
  if (elements == CUDA_C_32F || elements == CUDA_C_64F)
    return elements == CUDA_C_32F ? DType::Complex64 : DType::Complex128;
  return elements == CUDA_R_32F ? DType::Float32 : DType::Float64;
}

DType type_of(cudaDataType elements, cudaDataType computed_in, cudaDataType values) {
  const DType type = type_of(elements, computed_in);
  require(type_of(values, values) == real_type(type), "the values have the real type of the matrix");
  return type;
}

/// Calls `visit` with a reference to each real number in the first `elements` of `data`.
template <class Visit>
void for_each_real(void* data, DType type, Index elements, const Visit& visit) {
  const Index count = elements * (is_complex(type) ? 2 : 1);
  if (real_type(type) == DType::Float32) {
    std::for_each_n(static_cast<float*>(data), count, visit);
  } else {
    std::for_each_n(static_cast<double*>(data), count, visit);
  }
}

void require_tame(void* a, DType type, Index elements) {
  for_each_real(a, type, elements, [](auto x) { require(std::isfinite(x * x), "an iteration might never end"); });
}

void take_adjoint(void* square, DType type, int side) {
  for (Index row = 0; row < side; ++row) {
    for (Index column = 0; column < row; ++column) {
      std::byte* const below = element_at(square, type, column * side + row);
      std::swap_ranges(below, below + size_of(type), element_at(square, type, row * side + column));
    }
  }
  bool is_imaginary = true;
  if (is_complex(type))
    for_each_real(square, type, Index{side} * side, [&](auto& x) {
      is_imaginary = !is_imaginary;
      x = is_imaginary ? -x : x;
    });
}

void require_hermitian(void* square, DType type, int side) {
  std::vector<std::byte> adjoint(element_at(square, type, 0), element_at(square, type, Index{side} * side));
  take_adjoint(adjoint.data(), type, side);
  std::vector<double> numbers;
  for (void* both : {square, static_cast<void*>(adjoint.data())})
    for_each_real(both, type, Index{side} * side, [&](auto x) { numbers.push_back(x); });
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  require(std::equal(numbers.begin(), middle, middle), "a batched call may read either half");
}

cusolverStatus_t getrf(cusolverDnHandle_t handle, DType type, int rows, int columns, void* a, int leading, void* work,
                       int* swaps, int* status) {
  require_matrix(a, type, rows, columns, leading);
  require_on_device(swaps, DType::Int32, std::min(rows, columns));
  const Index wanted = wanted_by(Getrf, rows, columns);
  return submit_each(handle, {work, type, wanted, wanted}, status, 1, [=](int) {
    // As the real one can.
    for_each_real(a, type, Index{leading} * (columns - 1) + rows, [](auto& x) { x = std::isnan(x) ? 0 : x; });
    int outcome = 0;
    lapack(type, "getrf")(rows, columns, a, leading, swaps, &outcome);
    return outcome;
  });
}

cusolverStatus_t getrs(cusolverDnHandle_t handle, DType type, cublasOperation_t form, int side, int columns,
                       const void* a, int a_leading, const int* swaps, void* b, int b_leading, int* status) {
  require_matrix(a, type, side, side, a_leading);
  require_matrix(b, type, side, columns, b_leading);
  require_within_grid(columns);
  return submit_each(handle, {}, status, 1, [=](int) {
    solve_with_factors(type, form, side, columns, a, a_leading, swaps, b, b_leading);
    return 0;
  });
}

/// It works in the other triangle.
int potrf(DType type, cublasFillMode_t fill, int side, void* a, int leading) {
  require(fill == CUBLAS_FILL_MODE_LOWER, "the upper triangle takes twice as long");
  int outcome = 0;
  lapack(type, "potrf")('L', side, a, leading, &outcome);
  for (Index column = 1; column < side; ++column)
    std::memset(element_at(a, type, column * leading), poison, column * size_of(type));
  return outcome;
}

cusolverStatus_t potrf_batched(cusolverDnHandle_t handle, DType type, cublasFillMode_t fill, int side, const void* list,
                               int leading, int* status, int count) {
  require_list(list, count);
  return submit_each(handle, {}, status, count, [=](int k) {
    return potrf(type, fill, side, listed(list, k, type, side, side, leading), leading);
  });
}

cusolverStatus_t geqrf(cusolverDnHandle_t handle, DType type, int rows, int columns, void* a, int leading, void* scales,
                       void* work, int length, int* status) {
  require_matrix(a, type, rows, columns, leading);
  require_on_device(scales, type, std::min(rows, columns));
  return submit_each(handle, {work, type, length, wanted_by(Geqrf, rows, columns)}, status, 1, [=](int) {
    factorise_by_reflections(type, rows, columns, a, leading, scales);
    return 0;
  });
}

cusolverStatus_t orgqr(cusolverDnHandle_t handle, DType type, int rows, int columns, int steps, void* a, int leading,
                       const void* scales, void* work, int length, int* status) {
  require_matrix(a, type, rows, columns, leading);
  require(rows >= columns && columns >= steps, "Q is wider than tall, or has too many reflections");
  return submit_each(handle, {work, type, length, wanted_by(Orgqr, rows, columns)}, status, 1, [=](int) {
    HostWork own(columns);
    int outcome = 0;
    lapack(type, "orgqr", "ungqr")(rows, columns, steps, a, leading, scales, own.data(), own.length, &outcome);
    return outcome;
  });
}

cusolverStatus_t syev(cusolverDnHandle_t handle, DType type, cusolverEigMode_t job, cublasFillMode_t fill, Index extent,
                      void* a, Index leading, void* values, Work work, int* status, Index count) {
  require(leading == extent, "the stand-in takes only dense matrices here");
  require_matrix(a, type, extent, extent * count, leading);
  require_on_device(values, real_type(type), extent * count);
  const auto side = static_cast<int>(extent);
  return submit_each(handle, work, status, count, [=](int k) {
    void* const own_a = element_at(a, type, k * extent * extent);
    require_tame(own_a, type, extent * extent);
    if (count > 1) require_hermitian(own_a, type, side);
    HostWork own(side);
    HostWork reals(side);
    int outcome = 0;
    const auto call = [&](const auto&... last) {
      lapack(type, "syev", "heev")("NV"[job], "LU"[fill], side, own_a, side,
                                   element_at(values, real_type(type), k * extent), own.data(), own.length, last...);
    };
    is_complex(type) ? call(reals.data(), &outcome) : call(&outcome);
    return must_fail(stand_in_convergence) ? 1 : outcome;
  });
}

/// It destroys `a`. `u` has as many rows as `a`, and `vh` is square.
int gesvd(DType type, char job, int rows, int columns, void* a, void* values, void* u, void* vh) {
  require_tame(a, type, Index{rows} * columns);
  HostWork own(std::max(columns, rows / 8 + 1));
  HostWork reals(columns);
  int outcome = 0;
  const auto call = [&](const auto&... last) {
    lapack(type, "gesvd")(job, job, rows, columns, a, rows, values, u, rows, vh, columns, own.data(), own.length,
                          last...);
  };
  is_complex(type) ? call(reals.data(), &outcome) : call(&outcome);
  std::memset(a, poison, Index{rows} * columns * size_of(type));
  return must_fail(stand_in_convergence) ? 1 : outcome;
}

/// It gives V itself, and wants room for the vectors whether or not it finds them.
cusolverStatus_t gesvdj_batched(cusolverDnHandle_t handle, DType type, cusolverEigMode_t job, int rows, int columns,
                                void* a, void* values, void* u, void* v, std::array<int, 3> leading, void* work,
                                int length, int* status, int count) {
  require(rows <= 32 && columns <= rows && leading == std::array{rows, rows, columns}, "gesvdjBatched takes 32 by 32");
  require_on_device(a, type, Index{count} * rows * columns);
  require_on_device(values, real_type(type), Index{count} * columns);
  require_on_device(u, type, Index{count} * rows * rows);
  require_on_device(v, type, Index{count} * columns * columns);
  return submit_each(
      handle, {work, type, length, wanted_by(Gesvdj, rows, columns, count)}, status, count, [=](Index k) {
        void* const own_v = element_at(v, type, k * columns * columns);
        const int outcome =
            gesvd(type, "NA"[job], rows, columns, element_at(a, type, k * rows * columns),
                  element_at(values, real_type(type), k * columns), element_at(u, type, k * rows * rows), own_v);
        take_adjoint(own_v, type, columns);
        return outcome;
      });
}

template <class Object>
cusolverStatus_t make(Object** handle) {
  *handle = new Object;
  return success;
}

template <class Object>
cusolverStatus_t unmake(Object* handle) {
  delete handle;
  return success;
}

namespace own = fusemat::routines::dense::cusolver;
static_assert(own::major_version == CUSOLVER_VER_MAJOR);
static_assert(static_cast<int>(own::Status::AllocationFailed) == CUSOLVER_STATUS_ALLOC_FAILED);
static_assert(static_cast<int>(own::Job::Vectors) == CUSOLVER_EIG_MODE_VECTOR);
static_assert(static_cast<int>(own::Job::Values) == CUSOLVER_EIG_MODE_NOVECTOR);
static_assert(has_same_parameters<own::GetrfSize, decltype(cusolverDnZgetrf_bufferSize)>);
static_assert(has_same_parameters<own::Getrf, decltype(cusolverDnZgetrf)>);
static_assert(has_same_parameters<own::Getrs, decltype(cusolverDnZgetrs)>);
static_assert(has_same_parameters<own::XpotrfSize, decltype(cusolverDnXpotrf_bufferSize)>);
static_assert(has_same_parameters<own::Xpotrf, decltype(cusolverDnXpotrf)>);
static_assert(has_same_parameters<own::PotrfBatched, decltype(cusolverDnZpotrfBatched)>);
static_assert(has_same_parameters<own::GeqrfSize, decltype(cusolverDnZgeqrf_bufferSize)>);
static_assert(has_same_parameters<own::Geqrf, decltype(cusolverDnZgeqrf)>);
static_assert(has_same_parameters<own::OrgqrSize, decltype(cusolverDnZungqr_bufferSize)>);
static_assert(has_same_parameters<own::Orgqr, decltype(cusolverDnZungqr)>);
static_assert(has_same_parameters<own::XsyevdSize, decltype(cusolverDnXsyevd_bufferSize)>);
static_assert(has_same_parameters<own::Xsyevd, decltype(cusolverDnXsyevd)>);
static_assert(has_same_parameters<own::SyevjBatchedSize, decltype(cusolverDnZheevjBatched_bufferSize)>);
static_assert(has_same_parameters<own::SyevjBatched, decltype(cusolverDnZheevjBatched)>);
static_assert(has_same_parameters<own::XgesvdSize, decltype(cusolverDnXgesvd_bufferSize)>);
static_assert(has_same_parameters<own::Xgesvd, decltype(cusolverDnXgesvd)>);
static_assert(has_same_parameters<own::GesvdjBatchedSize, decltype(cusolverDnZgesvdjBatched_bufferSize)>);
static_assert(has_same_parameters<own::GesvdjBatched, decltype(cusolverDnZgesvdjBatched)>);

}  // namespace

cusolverStatus_t cusolverGetVersion(int* version) {
  *version = CUSOLVER_VERSION;
  return success;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  if (current_context() == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  return must_fail(stand_in_allocation) ? CUSOLVER_STATUS_ALLOC_FAILED : make(handle);
}
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) { return unmake(handle); }
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) { return make(params); }
cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) { return unmake(params); }
cusolverStatus_t cusolverDnCreateSyevjInfo(syevjInfo_t* info) { return make(info); }
cusolverStatus_t cusolverDnDestroySyevjInfo(syevjInfo_t info) { return unmake(info); }
cusolverStatus_t cusolverDnCreateGesvdjInfo(gesvdjInfo_t* info) { return make(info); }
cusolverStatus_t cusolverDnDestroyGesvdjInfo(gesvdjInfo_t info) { return unmake(info); }

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return success;
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t, cublasFillMode_t, Index n,
                                             cudaDataType, const void*, Index, cudaDataType, size_t* on_device,
                                             size_t* on_host) {
  return answer(handle, wanted_by(Potrf, n, n), on_device, on_host);
}
cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t, cublasFillMode_t fill, Index n,
                                  cudaDataType a_type, void* a, Index lda, cudaDataType computed_in, void* work,
                                  size_t on_device, void* host_work, size_t on_host, int* info) {
  const DType type = type_of(a_type, computed_in);
  require_matrix(a, type, n, n, lda);
  return submit_each(handle, {work, on_device, host_work, on_host, wanted_by(Potrf, n, n)}, info, 1,
                     [=](int) { return potrf(type, fill, static_cast<int>(n), a, static_cast<int>(lda)); });
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t, cusolverEigMode_t,
                                             cublasFillMode_t, Index n, cudaDataType, const void*, Index, cudaDataType,
                                             const void*, cudaDataType, size_t* on_device, size_t* on_host) {
  return answer(handle, wanted_by(Syevd, n, n), on_device, on_host);
}
cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t, cusolverEigMode_t job,
                                  cublasFillMode_t fill, Index n, cudaDataType a_type, void* a, Index lda,
                                  cudaDataType w_type, void* w, cudaDataType computed_in, void* work, size_t on_device,
                                  void* host_work, size_t on_host, int* info) {
  return syev(handle, type_of(a_type, computed_in, w_type), job, fill, n, a, lda, w,
              {work, on_device, host_work, on_host, wanted_by(Syevd, n, n)}, info, 1);
}

#if CUSOLVER_VER_MAJOR >= 12
static_assert(has_same_parameters<own::XsyevBatchedSize, decltype(cusolverDnXsyevBatched_bufferSize)>);
static_assert(has_same_parameters<own::XsyevBatched, decltype(cusolverDnXsyevBatched)>);

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t, cusolverEigMode_t,
                                                   cublasFillMode_t, Index n, cudaDataType, const void*, Index,
                                                   cudaDataType, const void*, cudaDataType, size_t* on_device,
                                                   size_t* on_host, Index count) {
  if (count > 16384 || n * n * count > INT32_MAX / 16) return CUSOLVER_STATUS_INVALID_VALUE;
  return answer(handle, wanted_by(SyevBatched, n, n, count), on_device, on_host);
}
cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t, cusolverEigMode_t job,
                                        cublasFillMode_t fill, Index n, cudaDataType a_type, void* a, Index lda,
                                        cudaDataType w_type, void* w, cudaDataType computed_in, void* work,
                                        size_t on_device, void* host_work, size_t on_host, int* info, Index count) {
  return syev(handle, type_of(a_type, computed_in, w_type), job, fill, n, a, lda, w,
              {work, on_device, host_work, on_host, wanted_by(SyevBatched, n, n, count)}, info, count);
}
#endif

cusolverStatus_t cusolverDnXgesvd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t, signed char, signed char,
                                             Index m, Index n, cudaDataType, const void*, Index, cudaDataType,
                                             const void*, cudaDataType, const void*, Index, cudaDataType, const void*,
                                             Index, cudaDataType, size_t* on_device, size_t* on_host) {
  return m < n ? CUSOLVER_STATUS_INVALID_VALUE : answer(handle, wanted_by(Gesvd, m, n), on_device, on_host);
}
cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t, signed char job, signed char vh_job,
                                  Index m, Index n, cudaDataType a_type, void* a, Index lda, cudaDataType s_type,
                                  void* s, cudaDataType u_type, void* u, Index ldu, cudaDataType vh_type, void* vh,
                                  Index ldvh, cudaDataType computed_in, void* work, size_t on_device, void* host_work,
                                  size_t on_host, int* info) {
  const DType type = type_of(a_type, computed_in, s_type);
  require(m >= n && job == vh_job && u_type == a_type && vh_type == a_type && lda == m && ldu == m && ldvh == n,
          "gesvd takes dense matrices of one type, and none that is wider than tall");
  require_on_device(a, type, m * n);
  require_on_device(s, real_type(type), n);
  if (job != 'N') require_on_device(u, type, m * (job == 'A' ? m : n));
  if (job != 'N') require_on_device(vh, type, n * n);
  return submit_each(handle, {work, on_device, host_work, on_host, wanted_by(Gesvd, m, n)}, info, 1, [=](int) {
    return gesvd(type, static_cast<char>(job), static_cast<int>(m), static_cast<int>(n), a, s, u, vh);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names
#define STAND_IN_CUSOLVER(X, T, Real, type, sy, org)                                                                   \
  cusolverStatus_t cusolverDn##X##getrf_bufferSize(cusolverDnHandle_t handle, int m, int n, T*, int, int* length) {    \
    return answer(handle, wanted_by(Getrf, m, n), length);                                                             \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##getrf(cusolverDnHandle_t handle, int m, int n, T* a, int lda, T* work, int* swaps,   \
                                        int* info) {                                                                   \
    return getrf(handle, type, m, n, a, lda, work, swaps, info);                                                       \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##getrs(cusolverDnHandle_t handle, cublasOperation_t form, int n, int columns,         \
                                        const T* a, int lda, const int* swaps, T* b, int ldb, int* info) {             \
    return getrs(handle, type, form, n, columns, a, lda, swaps, b, ldb, info);                                         \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##potrfBatched(cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* a[],        \
                                               int lda, int* info, int count) {                                        \
    return potrf_batched(handle, type, fill, n, static_cast<const void*>(a), lda, info, count);                        \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##geqrf_bufferSize(cusolverDnHandle_t handle, int m, int n, T*, int, int* length) {    \
    return answer(handle, wanted_by(Geqrf, m, n), length);                                                             \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##geqrf(cusolverDnHandle_t handle, int m, int n, T* a, int lda, T* scales, T* work,    \
                                        int length, int* info) {                                                       \
    return geqrf(handle, type, m, n, a, lda, scales, work, length, info);                                              \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##org##qr_bufferSize(cusolverDnHandle_t handle, int m, int n, int, const T*, int,      \
                                                     const T*, int* length) {                                          \
    return answer(handle, wanted_by(Orgqr, m, n), length);                                                             \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##org##qr(cusolverDnHandle_t handle, int m, int n, int k, T* a, int lda,               \
                                          const T* scales, T* work, int length, int* info) {                           \
    return orgqr(handle, type, m, n, k, a, lda, scales, work, length, info);                                           \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##sy##evjBatched_bufferSize(cusolverDnHandle_t handle, cusolverEigMode_t,              \
                                                            cublasFillMode_t, int n, const T*, int, const Real*,       \
                                                            int* length, syevjInfo_t, int count) {                     \
    return answer(handle, wanted_by(Syevj, n, n, count), length);                                                      \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##sy##evjBatched(cusolverDnHandle_t handle, cusolverEigMode_t job,                     \
                                                 cublasFillMode_t fill, int n, T* a, int lda, Real* w, T* work,        \
                                                 int length, int* info, syevjInfo_t, int count) {                      \
    return syev(handle, type, job, fill, n, a, lda, w, {work, type, length, wanted_by(Syevj, n, n, count)}, info,      \
                count);                                                                                                \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##gesvdjBatched_bufferSize(cusolverDnHandle_t handle, cusolverEigMode_t, int m, int n, \
                                                           const T*, int, const Real*, const T*, int, const T*, int,   \
                                                           int* length, gesvdjInfo_t, int count) {                     \
    return answer(handle, wanted_by(Gesvdj, m, n, count), length);                                                     \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##X##gesvdjBatched(cusolverDnHandle_t handle, cusolverEigMode_t job, int m, int n, T* a,  \
                                                int lda, Real* s, T* u, int ldu, T* v, int ldv, T* work, int length,   \
                                                int* info, gesvdjInfo_t, int count) {                                  \
    return gesvdj_batched(handle, type, job, m, n, a, s, u, v, {lda, ldu, ldv}, work, length, info, count);            \
  }
// NOLINTEND(bugprone-macro-parentheses)

STAND_IN_FOR_EACH_TYPE(STAND_IN_CUSOLVER)
