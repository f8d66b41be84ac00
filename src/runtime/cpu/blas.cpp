#include "runtime/cpu/blas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <type_traits>

#include "base/settings.hpp"
#include "base/shared_library.hpp"
#include "fusemat/error.hpp"
#include "runtime/blas_layout.hpp"

namespace fusemat::runtime::cpu {
namespace {

// The little of cblas.h that is needed, so that the library builds without it.
constexpr int row_major = 101;
constexpr int not_transposed = 111;
constexpr int transposed = 112;

template <class T>
using Factor = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

template <class T>
using Gemm = void (*)(int order, int a_form, int b_form, int m, int n, int k, Factor<T> alpha, const T* a,
                      int a_leading, const T* b, int b_leading, Factor<T> beta, T* c, int c_leading);

template <class T>
Factor<T> as_factor(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return &value;
  }
}

const SharedLibrary& open_blas() {
  static const SharedLibrary& library = *[] {
    SharedLibrary loaded("libopenblas.so.0", "matmul on the CPU needs OpenBLAS (on Debian and Ubuntu, libopenblas0)");
    if (loaded.function<int (*)()>("openblas_get_num_threads")() > settings().threads) {
      loaded.function<void (*)(int)>("openblas_set_num_threads")(settings().threads);
    }
    return new SharedLibrary(std::move(loaded));
  }();
  return library;
}

template <class T>
void copy_addend(const MatmulCall& call) {
  if (call.addend_kind == MatmulCall::Addend::None || call.addend == call.result) return;
  const std::int64_t total = call.batches * call.m * call.n;
  const std::int64_t period = call.addend_kind == MatmulCall::Addend::Row ? call.n : total;
  for (std::int64_t at = 0; at < total; at += period) {
    std::copy_n(static_cast<const T*>(call.addend), period, static_cast<T*>(call.result) + at);
  }
}

template <class T>
void multiply(const MatmulCall& call, const char* routine) {
  static const auto gemm = open_blas().function<Gemm<T>>(routine);
  const auto a = BlasLayout::of(call.a, call.m, call.k);
  const auto b = BlasLayout::of(call.b, call.k, call.n);
  constexpr std::int64_t limit = std::numeric_limits<int>::max();
  if (std::max({call.m, call.n, call.k, a.leading, b.leading}) > limit) {
    throw ValueError(fmt::format("matmul of {{{}, {}}} and {{{}, {}}}: on the CPU no extent or stride may pass {}",
                                 call.m, call.k, call.k, call.n, limit));
  }

  copy_addend<T>(call);
  const T alpha = static_cast<decltype(std::abs(T{}))>(call.scale);
  const T beta = call.addend_kind == MatmulCall::Addend::None ? T{0} : T{1};
  for (std::int64_t batch = 0; batch < call.batches; ++batch) {
    gemm(row_major, a.transposed ? transposed : not_transposed, b.transposed ? transposed : not_transposed,
         static_cast<int>(call.m), static_cast<int>(call.n), static_cast<int>(call.k), as_factor(alpha),
         static_cast<const T*>(call.a.data) + batch * call.a.batch_stride, static_cast<int>(a.leading),
         static_cast<const T*>(call.b.data) + batch * call.b.batch_stride, static_cast<int>(b.leading), as_factor(beta),
         static_cast<T*>(call.result) + batch * call.m * call.n, static_cast<int>(call.n));
  }
}

}  // namespace

void matmul(const MatmulCall& call) {
  switch (call.operand_type) {
    case DType::Float32: return multiply<float>(call, "cblas_sgemm");
    case DType::Float64: return multiply<double>(call, "cblas_dgemm");
    case DType::Complex64: return multiply<std::complex<float>>(call, "cblas_cgemm");
    case DType::Complex128: return multiply<std::complex<double>>(call, "cblas_zgemm");
    default: throw ValueError(fmt::format("BLAS has no product of {}", detail::row(call.operand_type).name));
  }
}

std::string describe_blas() {
  const char* version = open_blas().function<const char* (*)()>("openblas_get_config")();
  return fmt::format("{} ({})", open_blas().path().string(), version);
}

}  // namespace fusemat::runtime::cpu
