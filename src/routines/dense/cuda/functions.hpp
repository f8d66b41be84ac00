#pragma once

// The types of cuSOLVER's and cuBLAS's functions, each for all four element types and without its first parameter,
// which is the handle. So the library builds with a toolkit that has no cusolverDn.h. The stand-in GPU compares these
// with the headers.

#include <cublas_v2.h>

#include <cstddef>
#include <cstdint>

namespace fusemat::routines::dense::cusolver {

/// That of CUDA 12 is libcusolver.so.11.
inline constexpr int major_version = CUBLAS_VER_MAJOR - 1;

// NOLINTBEGIN(performance-enum-size): they are passed as C's enums are
enum class Status { Success = 0, AllocationFailed = 2 };
enum class Job { Values = 0, Vectors = 1 };
// NOLINTEND(performance-enum-size)

using Index = std::int64_t;
using Size = std::size_t;
using Fill = cublasFillMode_t;
using Type = cudaDataType;
/// Of the functions that begin with an X, or of a Jacobi method.
using Settings = void*;

using SetStream = Status(cudaStream_t stream);

using GetrfSize = Status(int rows, int columns, void* a, int leading, int* length);
using Getrf = Status(int rows, int columns, void* a, int leading, void* work, int* swaps, int* status);
using Getrs = Status(cublasOperation_t form, int side, int columns, const void* a, int a_leading, const int* swaps,
                     void* b, int b_leading, int* status);

using XpotrfSize = Status(Settings, Fill, Index side, Type, const void* a, Index leading, Type, Size* on_device,
                          Size* on_host);
using Xpotrf = Status(Settings, Fill, Index side, Type, void* a, Index leading, Type, void* work, Size, void* host_work,
                      Size, int* status);
using PotrfBatched = Status(Fill, int side, void* list, int leading, int* status, int count);

using GeqrfSize = GetrfSize;
using Geqrf = Status(int rows, int columns, void* a, int leading, void* scales, void* work, int length, int* status);
using OrgqrSize = Status(int rows, int columns, int steps, const void* a, int leading, const void* scales, int* length);
using Orgqr = Status(int rows, int columns, int steps, void* a, int leading, const void* scales, void* work, int length,
                     int* status);

using XsyevdSize = Status(Settings, Job, Fill, Index side, Type, const void* a, Index leading, Type, const void* values,
                          Type, Size* on_device, Size* on_host);
using Xsyevd = Status(Settings, Job, Fill, Index side, Type, void* a, Index leading, Type, void* values, Type,
                      void* work, Size, void* host_work, Size, int* status);
using XsyevBatchedSize = Status(Settings, Job, Fill, Index side, Type, const void* a, Index leading, Type,
                                const void* values, Type, Size* on_device, Size* on_host, Index count);
using XsyevBatched = Status(Settings, Job, Fill, Index side, Type, void* a, Index leading, Type, void* values, Type,
                            void* work, Size, void* host_work, Size, int* status, Index count);
using SyevjBatchedSize = Status(Job, Fill, int side, const void* a, int leading, const void* values, int* length,
                                Settings, int count);
using SyevjBatched = Status(Job, Fill, int side, void* a, int leading, void* values, void* work, int length,
                            int* status, Settings, int count);

using XgesvdSize = Status(Settings, signed char u_job, signed char vh_job, Index rows, Index columns, Type,
                          const void* a, Index a_leading, Type, const void* values, Type, const void* u,
                          Index u_leading, Type, const void* vh, Index vh_leading, Type, Size* on_device,
                          Size* on_host);
using Xgesvd = Status(Settings, signed char u_job, signed char vh_job, Index rows, Index columns, Type, void* a,
                      Index a_leading, Type, void* values, Type, void* u, Index u_leading, Type, void* vh,
                      Index vh_leading, Type, void* work, Size, void* host_work, Size, int* status);
using GesvdjBatchedSize = Status(Job, int rows, int columns, const void* a, int a_leading, const void* values,
                                 const void* u, int u_leading, const void* v, int v_leading, int* length, Settings,
                                 int count);
using GesvdjBatched = Status(Job, int rows, int columns, void* a, int a_leading, void* values, void* u, int u_leading,
                             void* v, int v_leading, void* work, int length, int* status, Settings, int count);

}  // namespace fusemat::routines::dense::cusolver

namespace fusemat::routines::dense::cublas {

using GetrfBatched = cublasStatus_t(int side, void* list, int leading, int* swaps, int* status, int count);
using GetrsBatched = cublasStatus_t(cublasOperation_t, int side, int columns, void* a_list, int a_leading,
                                    const int* swaps, void* b_list, int b_leading, int* status_on_host, int count);
using GeqrfBatched = cublasStatus_t(int rows, int columns, void* list, int leading, void* scales_list,
                                    int* status_on_host, int count);
template <class... Count>
using Trsm = cublasStatus_t(cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int rows,
                            int columns, const void* scale, const void* a, int a_leading, void* b, int b_leading,
                            Count...);

}  // namespace fusemat::routines::dense::cublas
