// The dense routines in cuSOLVER and cuBLAS: which call serves which batch. The calls for one matrix fill the GPU, and
// the batched ones give each matrix a block or less.

#include "routines/dense/lapack.hpp"

#include <fmt/format.h>

#include <cctype>
#include <vector>

#include "devices/cuda/driver.hpp"
#include "routines/dense/cuda/kernels.hpp"
#include "routines/dense/cuda/libraries.hpp"

namespace fusemat::routines::dense {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

/// The longest side that the batched Jacobi methods are made for, and how many of those keep their workspace small.
constexpr int jacobi_side = 32, jacobi_group = 16384;
/// Likewise for `XsyevBatched`, which is sound from CUDA 13 on.
constexpr int syev_side = cusolver::major_version >= 12 ? 1024 : 0, syev_group = 512;

/// A block takes about as long over a matrix as the whole GPU takes over one for each 32 of its side.
bool is_batched(const Matrices& a) {
  const int side = std::max(a.rows, a.columns);
  return a.count > 1 && side <= std::min(512, 32 * a.count);
}

/// A call may lay the right-hand sides along an axis of the grid, and that is no longer.
constexpr int most_right_sides = 65535;

bool is_batched_solve(const Matrices& b) { return is_batched(b.first_columns(1)) && b.columns <= most_right_sides; }

cudaDataType cuda_type(DType type) {
  if (is_complex(type)) return type == DType::Complex64 ? CUDA_C_32F : CUDA_C_64F;
  return type == DType::Float32 ? CUDA_R_32F : CUDA_R_64F;
}

std::string name_for(std::string_view library, DType type, std::string_view name, std::string_view complex_name = {}) {
  const auto letter = static_cast<char>(std::toupper(letter_for(type)));
  return fmt::format("{}{}{}", library, letter, is_complex(type) && !complex_name.empty() ? complex_name : name);
}

std::string solver_name(DType type, std::string_view name, std::string_view complex_name = {}) {
  return name_for("cusolverDn", type, name, complex_name);
}

class CudaLapack final : public Lapack {
 public:
  CudaLapack(Device device, Workspace& workspace, CUstream_st* stream)
      : libraries_(Libraries::of(device)),
        kernels_(device, workspace, stream),
        workspace_(workspace),
        stream_(stream) {}

  void copy(const Source& from, const Matrices& to, Part least) override { kernels_.copy(from, to, least); }

  void solve(const Matrices& a, const Matrices& b, const Matrices& status) override {
    const Matrices swaps = workspace_.take(DType::Int32, a.count, a.rows);
    lu(a, swaps, status);
    if (is_batched_solve(b)) {
      void* const a_list = kernels_.list(a);
      void* const b_list = kernels_.list(b);
      int bad_argument = 0;
      return blas<cublas::GetrsBatched>(a.type, "getrsBatched", CUBLAS_OP_N, a.rows, b.columns, a_list, a.rows,
                                        swaps.integers(), b_list, b.rows, &bad_argument, a.count);
    }
    int* const bad_argument = spare_status();
    for_right_sides(b, [&](int k, void* sides, int columns) {
      solver<cusolver::Getrs>(solver_name(a.type, "getrs"), CUBLAS_OP_N, a.rows, columns, a.at(k), a.rows,
                              swaps.integers(k), sides, b.rows, bad_argument);
    });
  }

  void solve_triangular(const Triangles& triangles, const Matrices& b) override {
    const auto trsm = [&]<class... Count>(std::string_view name, const void* a, void* x, int columns, Count... count) {
      blas<cublas::Trsm<Count...>>(b.type, name, CUBLAS_SIDE_LEFT, triangles.is_lower ? lower : CUBLAS_FILL_MODE_UPPER,
                                   triangles.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                   triangles.has_unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, b.rows,
                                   columns, one_of(b.type), a, triangles.leading, x, b.rows, count...);
    };
    if (is_batched_solve(b)) {
      const void* const a_list = kernels_.list(triangles.data, triangles.bytes_apart, b.count);
      return trsm("trsmBatched", a_list, kernels_.list(b), b.columns, b.count);
    }
    for_right_sides(b, [&](int k, void* sides, int columns) {
      trsm("trsm_v2", triangles.data + k * triangles.bytes_apart, sides, columns);
    });
  }

  void lu(const Matrices& a, const Matrices& swaps, const Matrices& status) override {
    clear(status);
    if (is_batched(a) && a.rows == a.columns) {
      return blas<cublas::GetrfBatched>(a.type, "getrfBatched", a.rows, kernels_.list(a), a.rows, swaps.integers(),
                                        status.integers(), a.count);
    }
    const std::string getrf = solver_name(a.type, "getrf");
    int length = 0;
    ask<cusolver::GetrfSize>(getrf, a.rows, a.columns, nullptr, a.rows, &length);
    void* const work = work_for(a, length);
    in_groups(a, 1, [&](int k, int /*count*/) {
      solver<cusolver::Getrf>(getrf, a.rows, a.columns, a.at(k), a.rows, work, swaps.integers(k), status.integers(k));
    });
  }

  void follow_swaps(const Matrices& swaps, const Matrices& order) override { kernels_.follow_swaps(swaps, order); }

  void cholesky(const Matrices& a, const Matrices& status) override {
    clear(status);
    if (is_batched(a)) {
      return solver<cusolver::PotrfBatched>(solver_name(a.type, "potrfBatched"), lower, a.rows, kernels_.list(a),
                                            a.rows, status.integers(), a.count);
    }
    const cudaDataType type = cuda_type(a.type);
    const auto form = [&](int k) {
      return std::tuple(libraries_.settings(), lower, a.rows, type, a.at(k), a.rows, type);
    };
    generic<cusolver::XpotrfSize, cusolver::Xpotrf>("cusolverDnXpotrf", a, status, form);
  }

  void qr(const Matrices& a, const Matrices& q) override {
    const int steps = a.shorter_side();
    const Matrices scales = workspace_.take(a.type, a.count, steps);
    if (is_batched(a)) {
      void* const a_list = kernels_.list(a);
      void* const scales_list = kernels_.list(scales);
      int bad_argument = 0;
      blas<cublas::GeqrfBatched>(a.type, "geqrfBatched", a.rows, a.columns, a_list, a.rows, scales_list, &bad_argument,
                                 a.count);
      return kernels_.form_q(a, scales, q);
    }
    const std::string geqrf = solver_name(a.type, "geqrf");
    const std::string orgqr = solver_name(a.type, "orgqr", "ungqr");
    int* const bad_argument = spare_status();
    int length = 0;
    ask<cusolver::GeqrfSize>(geqrf, a.rows, a.columns, nullptr, a.rows, &length);
    void* work = work_for(a, length);
    in_groups(a, 1, [&](int k, int /*count*/) {
      solver<cusolver::Geqrf>(geqrf, a.rows, a.columns, a.at(k), a.rows, scales.at(k), work, length, bad_argument);
    });
    kernels_.copy(a.as_source(), q.first_columns(steps));
    ask<cusolver::OrgqrSize>(orgqr, q.rows, q.columns, steps, nullptr, q.rows, nullptr, &length);
    work = work_for(a, length);
    in_groups(a, 1, [&](int k, int /*count*/) {
      solver<cusolver::Orgqr>(orgqr, q.rows, q.columns, steps, q.at(k), q.rows, scales.at(k), work, length,
                              bad_argument);
    });
  }

  void eigh(const Matrices& a, const Matrices& values, bool finds_vectors, const Matrices& status) override {
    clear(status);
    const cusolver::Job job = finds_vectors ? cusolver::Job::Vectors : cusolver::Job::Values;
    if (a.count > 1 && a.rows <= jacobi_side) return eigh_by_jacobi(a, values, job, status);
    const cudaDataType type = cuda_type(a.type);
    const auto form = [&](int k) {
      return std::tuple(libraries_.settings(), job, lower, a.rows, type, a.at(k), a.rows, cuda_type(values.type),
                        values.at(k), type);
    };
    if (a.count == 1 || a.rows > syev_side)
      return generic<cusolver::XsyevdSize, cusolver::Xsyevd>("cusolverDnXsyevd", a, status, form);
    in_groups(a, syev_group, [&](int k, int count) {
      call_generic<cusolver::XsyevBatchedSize, cusolver::XsyevBatched>("cusolverDnXsyevBatched", form(k),
                                                                       status.integers(k), count);
    });
  }

  void svd(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
           const Matrices& status) override {
    clear(status);
    if (a.count > 1 && a.rows <= jacobi_side) return svd_by_jacobi(a, values, u, vh, status);
    const auto job = static_cast<signed char>(u.columns == 0 ? 'N' : (u.columns == a.columns ? 'S' : 'A'));
    const cudaDataType type = cuda_type(a.type);
    const auto form = [&](int k) {
      return std::tuple(libraries_.settings(), job, job, a.rows, a.columns, type, a.at(k), a.rows,
                        cuda_type(values.type), values.at(k), type, u.at(k), u.rows, type, vh.at(k), vh.rows, type);
    };
    generic<cusolver::XgesvdSize, cusolver::Xgesvd>("cusolverDnXgesvd", a, status, form);
  }

 private:
  void eigh_by_jacobi(const Matrices& a, const Matrices& values, cusolver::Job job, const Matrices& status) {
    const std::string syevj = solver_name(a.type, "syevjBatched", "heevjBatched");
    void* const settings = libraries_.syevj_settings();
    in_groups(a, jacobi_group, [&](int k, int count) {
      int length = 0;
      ask<cusolver::SyevjBatchedSize>(syevj, job, lower, a.rows, a.at(k), a.rows, values.at(k), &length, settings,
                                      count);
      solver<cusolver::SyevjBatched>(syevj, job, lower, a.rows, a.at(k), a.rows, values.at(k), work_for(a, length),
                                     length, status.integers(k), settings, count);
    });
  }

  /// It wants room for all of U and V, even where it finds no vectors.
  void svd_by_jacobi(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
                     const Matrices& status) {
    const std::string gesvdj = solver_name(a.type, "gesvdjBatched");
    void* const settings = libraries_.gesvdj_settings();
    const cusolver::Job job = u.columns > 0 ? cusolver::Job::Vectors : cusolver::Job::Values;
    const Matrices whole_u = workspace_.take(a.type, a.count, a.rows, a.rows);
    const Matrices v = workspace_.take(a.type, a.count, a.columns, a.columns);
    in_groups(a, jacobi_group, [&](int k, int count) {
      int length = 0;
      ask<cusolver::GesvdjBatchedSize>(gesvdj, job, a.rows, a.columns, a.at(k), a.rows, values.at(k), whole_u.at(k),
                                       a.rows, v.at(k), v.rows, &length, settings, count);
      solver<cusolver::GesvdjBatched>(gesvdj, job, a.rows, a.columns, a.at(k), a.rows, values.at(k), whole_u.at(k),
                                      a.rows, v.at(k), v.rows, work_for(a, length), length, status.integers(k),
                                      settings, count);
    });
    if (job == cusolver::Job::Values) return;
    kernels_.copy(whole_u.as_source(), u);
    kernels_.copy({v.data, v.stride, v.rows, 1}, vh, Part::Whole, true);
  }

  /// Calls `call(first, count)` for groups of up to `most`. A rehearsal has only the two sizes, and both begin at 0.
  template <class Call>
  void in_groups(const Matrices& a, int most, const Call& call) const {
    if (workspace_.is_rehearsal()) {
      for (const int count : {std::min(a.count, most), (a.count - 1) % most + 1}) call(0, count);
      return;
    }
    for (int first = 0; first < a.count; first += most) call(first, std::min(most, a.count - first));
  }

  /// Calls `call(k, sides, columns)` for as many parts of each matrix as it takes.
  template <class Call>
  void for_right_sides(const Matrices& b, const Call& call) const {
    for (int k = 0; k < b.count && !workspace_.is_rehearsal(); ++k) {
      for (std::int64_t first = 0; first < b.columns; first += most_right_sides) {
        call(k, b.at(k) + first * b.rows * size_of(b.type),
             std::min(most_right_sides, static_cast<int>(b.columns - first)));
      }
    }
  }

  /// A function whose name begins with an X, for each matrix in turn. `form(k)` gives its first arguments.
  template <class Size, class Function, class Form>
  void generic(const std::string& name, const Matrices& a, const Matrices& status, const Form& form) {
    in_groups(a, 1, [&](int k, int /*count*/) { call_generic<Size, Function>(name, form(k), status.integers(k)); });
  }

  template <class Size, class Function, class Form, class... Count>
  void call_generic(const std::string& name, const Form& form, int* status, Count... count) {
    const auto call = [&](auto... first) {
      std::size_t on_device = 0;
      std::size_t on_host = 0;
      ask<Size>(name, first..., &on_device, &on_host, count...);
      std::byte* const work = workspace_.lend(static_cast<std::int64_t>(on_device));
      std::vector<std::byte> host_work(on_host);
      solver<Function>(name, first..., work, on_device, host_work.data(), on_host, status, count...);
    };
    std::apply(call, form);
  }

  /// For how much workspace the function `name` needs.
  template <class Function, class... Arguments>
  void ask(const std::string& name, Arguments... arguments) {
    libraries_.call_solver<Function>(stream_, name + "_bufferSize", arguments...);
  }

  template <class Function, class... Arguments>
  void solver(const std::string& name, Arguments... arguments) {
    if (!workspace_.is_rehearsal()) libraries_.call_solver<Function>(stream_, name, arguments...);
  }

  template <class Function, class... Arguments>
  void blas(DType type, std::string_view name, Arguments... arguments) {
    if (!workspace_.is_rehearsal())
      libraries_.call_blas<Function>(stream_, name_for("cublas", type, name), arguments...);
  }

  void* work_for(const Matrices& a, int length) { return workspace_.lend(std::int64_t{length} * size_of(a.type)); }

  /// For a call whose status tells only of a bad argument, as what it returns does too.
  int* spare_status() { return workspace_.take(DType::Int32, 1, 1).integers(); }

  /// No call promises to write the status of a matrix that it succeeds on.
  void clear(const Matrices& status) const {
    using namespace devices::cuda;
    if (workspace_.is_rehearsal()) return;
    check(driver().cuMemsetD32Async(device_pointer(status.data), 0, status.count, stream_), "start a solver");
  }

  Libraries& libraries_;
  Kernels kernels_;
  Workspace& workspace_;
  CUstream_st* stream_;
};

}  // namespace

std::unique_ptr<Lapack> cuda_lapack(Device device, Workspace& workspace, CUstream_st* stream) {
  return std::make_unique<CudaLapack>(device, workspace, stream);
}

}  // namespace fusemat::routines::dense
