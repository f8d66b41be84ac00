#pragma once

// What the dense routines ask of a device's libraries.

#include <algorithm>
#include <complex>
#include <memory>

#include "base/rounding.hpp"
#include "devices/backend.hpp"
#include "fusemat/detail/promote.hpp"
#include "fusemat/error.hpp"

namespace fusemat::routines::dense {

using detail::DType;

/// Matrices as the program has them. Strides count elements.
struct Source {
  const std::byte* data;
  std::int64_t batch_stride, row_stride, column_stride;
};

/// Matrices as LAPACK has them, with each column right after the one before.
struct Matrices {
  std::byte* data;
  DType type;
  int count, rows, columns;
  std::int64_t stride = std::int64_t{rows} * columns;  ///< in elements, from one to the next

  [[nodiscard]] std::byte* at(int index) const { return data + index * stride * size_of(type); }
  [[nodiscard]] int* integers(int index = 0) const { return reinterpret_cast<int*>(at(index)); }
  [[nodiscard]] int shorter_side() const { return std::min(rows, columns); }
  [[nodiscard]] Matrices first_columns(int kept) const { return {data, type, count, rows, kept, stride}; }
  [[nodiscard]] Source as_source() const { return {data, stride, 1, rows}; }
};

/// Triangular matrices where the program has them, in the terms of a column-major BLAS.
struct Triangles {
  const std::byte* data;
  std::int64_t bytes_apart;
  int leading;
  bool is_transposed;
  bool is_lower;  ///< before it is transposed
  bool has_unit_diagonal;
};

/// Deals out a call's workspace. A rehearsal has no memory: it only finds out how much the call will take.
class Workspace {
 public:
  Workspace() = default;
  Workspace(std::byte* memory, std::size_t bytes) : memory_(memory), capacity_(bytes), is_rehearsal_(false) {}

  [[nodiscard]] bool is_rehearsal() const { return is_rehearsal_; }
  [[nodiscard]] std::size_t most_bytes() const { return static_cast<std::size_t>(most_); }

  /// Until anything else is lent or taken.
  std::byte* lend(std::int64_t bytes) {
    most_ = std::max(most_, taken_ + round_up(std::max<std::int64_t>(bytes, 1), alignment));
    if (is_rehearsal_) return nullptr;
    if (most_bytes() > capacity_) throw DeviceError("a solver wants more workspace than it asked for");
    return memory_ + taken_;
  }
  Matrices take(DType type, int count, int rows, int columns = 1) {
    const std::int64_t bytes = std::int64_t{count} * rows * columns * size_of(type);
    const Matrices taken{lend(bytes), type, count, rows, columns};
    taken_ += round_up(bytes, alignment);
    return taken;
  }

 private:
  static constexpr std::int64_t alignment = 256;

  std::byte* memory_ = nullptr;
  std::size_t capacity_ = 0;
  bool is_rehearsal_ = true;
  std::int64_t taken_ = 0, most_ = 0;
};

enum class Part : bool { Whole, LowerTriangle };

/// Each member works on all its matrices, and overwrites `a`. In a rehearsal it only loads what it will need and asks
/// for workspace. Vectors are matrices of one column.
class Lapack {
 public:
  virtual ~Lapack() = default;

  virtual void copy(const Source& from, const Matrices& to, Part least) = 0;

  /// These two overwrite `b` with the solution.
  virtual void solve(const Matrices& a, const Matrices& b, const Matrices& status) = 0;
  virtual void solve_triangular(const Triangles& triangles, const Matrices& b) = 0;

  virtual void lu(const Matrices& a, const Matrices& swaps, const Matrices& status) = 0;
  /// Where the rows came from.
  virtual void follow_swaps(const Matrices& swaps, const Matrices& order) = 0;
  virtual void cholesky(const Matrices& a, const Matrices& status) = 0;
  virtual void qr(const Matrices& a, const Matrices& q) = 0;
  virtual void eigh(const Matrices& a, const Matrices& values, bool finds_vectors, const Matrices& status) = 0;
  /// It finds no vectors if `u` has no columns.
  virtual void svd(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
                   const Matrices& status) = 0;
};

/// OpenBLAS, on the calling thread alone.
std::unique_ptr<Lapack> cpu_lapack(Workspace& workspace);

/// cuSOLVER and cuBLAS. It exists only in a build with CUDA.
std::unique_ptr<Lapack> cuda_lapack(Device device, Workspace& workspace, CUstream_st* stream);

/// That which the libraries put in the name of a function for `type`.
constexpr char letter_for(DType type) {
  if (is_complex(type)) return type == DType::Complex64 ? 'c' : 'z';
  return type == DType::Float32 ? 's' : 'd';
}

/// A complex number begins with its real part, so one layout serves both kinds.
inline const void* one_of(DType type) {
  alignas(16) static constexpr std::complex<float> in_floats = 1;
  alignas(16) static constexpr std::complex<double> in_doubles = 1;
  return real_type(type) == DType::Float32 ? static_cast<const void*>(&in_floats) : &in_doubles;
}

}  // namespace fusemat::routines::dense
