#pragma once

// What the stand-ins for cuSOLVER and cuBLAS share. They compute with LAPACK, behind the checks that NVIDIA documents
// and the limits that it does not. Breaking one ends the process, as it is a fault in the caller.

#include <cuComplex.h>
#include <fmt/format.h>

#include <cstring>
#include <type_traits>

#include "driver.hpp"
#include "routines/dense/cuda/functions.hpp"
#include "routines/dense/fortran.hpp"

namespace stand_in {

using fusemat::detail::DType;
using fusemat::routines::dense::Fortran;

/// What cuSOLVER's and cuBLAS's handles are.
struct LibraryHandle {
  CUcontext context = current_context();
  CUstream stream = nullptr;

  void require_context() const {
    if (context != current_context()) die("a library's handle was used without its context");
  }

  /// False if the launch fails.
  [[nodiscard]] bool submit(std::function<void()> work) const {
    const Lock lock(mutex);
    require_context();
    if (spoils_capture()) die("a solver was called during a capture");
    return !must_fail(stand_in_launch) && enqueue(stream, std::move(work)) == CUDA_SUCCESS;
  }
};

inline void require(bool condition, std::string_view fault) {
  if (!condition) die(std::string(fault));
}

/// The libraries may lay a batch, or the right-hand sides, along the second axis of a grid.
inline void require_within_grid(std::int64_t count) { require(count > 0 && count <= 65535, "a count exceeds a grid"); }

inline void require_on_device(const void* data, DType type, std::int64_t elements) {
  const auto bytes = static_cast<std::size_t>(elements * size_of(type));
  require(is_on_device(data, bytes) && reinterpret_cast<std::uintptr_t>(data) % size_of(type) == 0,
          "a solver was given an array that is not wholly on the device, or is misaligned");
}

inline void require_matrix(const void* data, DType type, std::int64_t rows, std::int64_t columns,
                           std::int64_t leading) {
  require(rows > 0 && columns > 0 && leading >= rows, "a matrix is empty, or its columns overlap");
  require_on_device(data, type, leading * (columns - 1) + rows);
}

inline void require_list(const void* list, int count) {
  require_within_grid(count);
  require_on_device(list, DType::UInt64, count);
}

/// Entry `k` of a list, which is read only when the work runs.
inline void* listed(const void* list, int k, DType type, int rows, int columns, int leading) {
  void* const matrix = static_cast<void* const*>(list)[k];
  require_matrix(matrix, type, rows, columns, leading);
  return matrix;
}

inline std::byte* element_at(void* data, DType type, std::int64_t offset) {
  return static_cast<std::byte*>(data) + offset * size_of(type);
}

inline Fortran lapack(DType type, std::string_view name, std::string_view complex_name = {}) {
  static const auto& library = *new fusemat::SharedLibrary("libopenblas.so.0", "The stand-in's solvers need OpenBLAS");
  return {library, type, name, complex_name};
}

/// Room for LAPACK to work in, on any matrix with no longer side.
struct HostWork {
  explicit HostWork(int side) : length(8 * side * side + 80 * side), numbers(2 * static_cast<std::size_t>(length)) {}
  void* data() { return numbers.data(); }

  int length;
  std::vector<double> numbers;
};

inline void factorise_by_reflections(DType type, int rows, int columns, void* a, int leading, void* scales) {
  std::vector<double> work(2 * static_cast<std::size_t>(columns));
  int status = 0;
  lapack(type, "geqrf")(rows, columns, a, leading, scales, work.data(), columns, &status);
}

inline void solve_with_factors(DType type, cublasOperation_t form, int side, int columns, const void* a, int a_leading,
                               const int* swaps, void* b, int b_leading) {
  require(std::all_of(swaps, swaps + side, [&](int row) { return row >= 1 && row <= side; }), "a pivot is no row");
  int status = 0;
  lapack(type, "getrs")("NTC"[form], side, columns, a, a_leading, swaps, b, b_leading, &status);
}

/// Whether a function that is declared as `Own` can be called in place of one of the type `Real`.
template <class Own, class Real>
constexpr bool has_same_parameters = false;

template <class OwnStatus, class... Own, class RealStatus, class Handle, class... Real>
  requires(sizeof...(Own) == sizeof...(Real))
constexpr bool has_same_parameters<OwnStatus(Own...), RealStatus(Handle, Real...)> =
    // NOLINTNEXTLINE(bugprone-sizeof-expression): it compares the sizes of pointers too
    ((sizeof(Own) == sizeof(Real) && std::is_pointer_v<Own> == std::is_pointer_v<Real>) && ...);

}  // namespace stand_in

// clang-format off
/// Calls `define(letter, Element, Real, type, sy, org)` for each element type. The last two begin the names of functions.
#define STAND_IN_FOR_EACH_TYPE(define)                   \
  define(S, float, float, DType::Float32, sy, org)        \
  define(D, double, double, DType::Float64, sy, org)      \
  define(C, cuComplex, float, DType::Complex64, he, ung)  \
  define(Z, cuDoubleComplex, double, DType::Complex128, he, ung)
// clang-format on
