#include <fmt/format.h>

#include <algorithm>
#include <complex>
#include <functional>
#include <type_traits>

#include "base/settings.hpp"
#include "devices/cpu/open_blas.hpp"
#include "devices/cpu/workers.hpp"
#include "fusemat/error.hpp"
#include "routines/matmul/layout.hpp"
#include "routines/matmul/tiles.hpp"

namespace fusemat::routines {
namespace {

using namespace devices::cpu;

// The little of cblas.h that is needed, so that the library builds without it.
constexpr int row_major = 101;
constexpr int not_transposed = 111;
constexpr int transposed = 112;

template <class T>
using Scale = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

template <class T>
using Gemm = void (*)(int order, int a_form, int b_form, int m, int n, int k, Scale<T> alpha, const T* a, int a_leading,
                      const T* b, int b_leading, Scale<T> beta, T* c, int c_leading);

template <class T>
Scale<T> as_factor(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return &value;
  }
}

/// The multiplications that make it worth waking a thread.
constexpr double least_work = 1 << 20;

double work_of(const MatmulCall& call, const ProductTiles::Shape& part) {
  return static_cast<double>(part.batches * part.m * part.n) * static_cast<double>(call.k);
}

/// The last bits depend on the tiles, so these depend only on the shapes. Each tile copies its part of both operands,
/// which adds about 6% to tiles of 512 by 512 and 12% to tiles half as wide. So small ones are only for a few threads.
ProductTiles::Shape tile_for(const MatmulCall& call) {
  struct Aim {
    std::int64_t tiles, shortest_side;
  };
  ProductTiles::Shape tile{1, call.m, call.n};
  std::int64_t tiles = call.batches;
  for (const Aim aim : {Aim{4, 32}, Aim{16, 128}, Aim{64, 512}}) {
    for (; tiles < aim.tiles && work_of(call, tile) >= 2 * least_work; tiles *= 2) {
      std::int64_t& side = tile.m >= tile.n ? tile.m : tile.n;
      if (side < 2 * aim.shortest_side) break;
      side = (side + 31) / 32 * 16;  // half, in whole vectors
    }
  }
  return tile;
}

template <class T>
void copy_addend(const ProductPiece& piece) {
  if (piece.addend_kind == MatmulCall::Addend::None || piece.addend == piece.result) return;
  const std::int64_t stride = piece.addend_kind == MatmulCall::Addend::Row ? 0 : piece.result_row_stride;
  for (std::int64_t row = 0; row < piece.m; ++row) {
    std::copy_n(static_cast<const T*>(piece.addend) + row * stride, piece.n,
                static_cast<T*>(piece.result) + row * piece.result_row_stride);
  }
}

template <class T>
void multiply_piece(Gemm<T> gemm, const ProductPiece& piece) {
  const auto a = BlasLayout::of(piece.a, piece.m, piece.k);
  const auto b = BlasLayout::of(piece.b, piece.k, piece.n);
  const T alpha = static_cast<decltype(std::abs(T{}))>(piece.scale);
  const T beta = piece.addend_kind == MatmulCall::Addend::None ? T{0} : T{1};
  copy_addend<T>(piece);
  gemm(row_major, a.transposed ? transposed : not_transposed, b.transposed ? transposed : not_transposed,
       static_cast<int>(piece.m), static_cast<int>(piece.n), static_cast<int>(piece.k), as_factor(alpha),
       static_cast<const T*>(piece.a.data), static_cast<int>(a.leading), static_cast<const T*>(piece.b.data),
       static_cast<int>(b.leading), as_factor(beta), static_cast<T*>(piece.result),
       static_cast<int>(piece.result_row_stride));
}

/// Calls `task` with each number below `count`, on as many threads as `call` is worth.
template <class Task>
void share_out(const MatmulCall& call, std::int64_t count, const Task& task) {
  const Entry run_tasks = [](const void* erased, std::int64_t first, std::int64_t last) {
    const SerialBlas serial;
    for (; first < last; ++first) (*static_cast<const Task*>(erased))(first);
  };
  const double most_threads = std::min(settings().threads, most_blas_callers());
  const double threads = std::clamp(work_of(call, {call.batches, call.m, call.n}) / least_work, 1.0, most_threads);
  run_blocks(run_tasks, &task, count, static_cast<int>(threads));
}

template <class T>
void multiply_tile(Gemm<T> gemm, const ProductTiles& tiles, std::int64_t tile) {
  tiles.for_each_piece(tile, [&](const ProductPiece& piece) { multiply_piece<T>(gemm, piece); });
}

/// A small result of long sums has too few tiles, so its sums are cut into this many parts instead.
std::int64_t parts_for(const MatmulCall& call) {
  constexpr std::int64_t parts = 16;
  const bool is_small = call.batches == 1 && call.m * call.n <= 1 << 16;
  const bool is_long = call.k >= parts * std::max({call.m, call.n, parts});
  return is_small && is_long && work_of(call, {1, call.m, call.n}) >= parts * least_work ? parts : 1;
}

template <class T>
void multiply_in_parts(Gemm<T> gemm, const MatmulCall& call, std::int64_t parts, T* later_parts) {
  const std::int64_t size = call.m * call.n;
  share_out(call, parts, [&](std::int64_t index) {
    const std::int64_t first = call.k * index / parts;
    MatmulCall part = call;
    part.k = call.k * (index + 1) / parts - first;
    part.a.data = static_cast<const T*>(call.a.data) + first * call.a.column_stride;
    part.b.data = static_cast<const T*>(call.b.data) + first * call.b.row_stride;
    if (index > 0) {
      part.result = &later_parts[(index - 1) * size];
      part.addend_kind = MatmulCall::Addend::None;
    }
    const ProductTiles tiles(part, {1, call.m, call.n});
    for (std::int64_t tile = 0; tile < tiles.count(); ++tile) multiply_tile<T>(gemm, tiles, tile);
  });
  T* const result = static_cast<T*>(call.result);
  for (std::int64_t index = 1; index < parts; ++index) {
    std::transform(result, result + size, &later_parts[(index - 1) * size], result, std::plus{});
  }
}

template <class T>
void multiply_as(const MatmulCall& call, std::byte* workspace, const char* function) {
  static const auto gemm = open_blas().function<Gemm<T>>(function);
  if (const std::int64_t parts = parts_for(call); parts > 1)
    return multiply_in_parts<T>(gemm, call, parts, reinterpret_cast<T*>(workspace));
  const ProductTiles tiles(call, tile_for(call));
  share_out(call, tiles.count(), [&](std::int64_t tile) { multiply_tile<T>(gemm, tiles, tile); });
}

class OpenBlas final : public Blas {
 public:
  [[nodiscard]] std::size_t workspace_bytes(const MatmulCall& call) const override {
    return static_cast<std::size_t>((parts_for(call) - 1) * call.m * call.n * size_of(call.result_type));
  }

  void multiply(const MatmulCall& call, std::byte* workspace, CUstream_st* /*stream*/) override {
    switch (call.operand_type) {
      case DType::Float32: return multiply_as<float>(call, workspace, "cblas_sgemm");
      case DType::Float64: return multiply_as<double>(call, workspace, "cblas_dgemm");
      case DType::Complex64: return multiply_as<std::complex<float>>(call, workspace, "cblas_cgemm");
      case DType::Complex128: return multiply_as<std::complex<double>>(call, workspace, "cblas_zgemm");
      default: throw ValueError(fmt::format("BLAS has no product of {}", detail::row(call.operand_type).name));
    }
  }
};

}  // namespace

Blas& cpu_blas() {
  open_blas();
  static auto& immortal = *new OpenBlas;
  return immortal;
}

}  // namespace fusemat::routines
