// Each device's BLAS, in every layout, against three loops. The values are small integers, so all are exact.

#include <doctest/doctest.h>
#include <sys/mman.h>

#include <bit>
#include <complex>
#include <functional>

#include "fusemat/fusemat.hpp"
#include "routines/matmul/layout.hpp"
#include "routines/matmul/tiles.hpp"
#include "support/by_hand.hpp"
#include "support/driver.hpp"

namespace {

using namespace by_hand;
using fusemat::detail::DType;
using fusemat::routines::MatmulCall;
using Addend = MatmulCall::Addend;

template <class T>
std::vector<T> pattern(std::int64_t count, int seed) {
  std::vector<T> values;
  for (std::int64_t i = 0; i < count; ++i) {
    T& value = values.emplace_back(static_cast<T>((i * seed + i / 5) % 7 - 3));
    if constexpr (!std::is_floating_point_v<T>) value.imag(static_cast<float>(i % 3));
  }
  return values;
}

struct Layout {
  bool transposed;
  std::int64_t padding;  ///< after each line, and before the first
  bool shared;           ///< by all batches

  [[nodiscard]] MatmulCall::Matrix of(std::int64_t rows, std::int64_t columns) const {
    const std::int64_t leading = (transposed ? rows : columns) + padding;
    const std::int64_t batch_stride = shared ? 0 : leading * (transposed ? columns : rows) + padding;
    return {nullptr, transposed ? 1 : leading, transposed ? leading : 1, batch_stride};
  }
};

fusemat::routines::Blas& blas() {
#if FUSEMAT_HAVE_CUDA
  if (on_gpu()) return fusemat::routines::cuda_blas(fusemat::current_device());
#endif
  return fusemat::routines::cpu_blas();
}

void multiply(const MatmulCall& call) {
  struct Product final : fusemat::devices::Prepared {
    explicit Product(const MatmulCall& given) : call(given) {}
    void run(const fusemat::devices::Arguments& /*arguments*/, CUstream_st* stream) const override {
      blas().multiply(call, workspace.get(), stream);
    }
    MatmulCall call;
    Buffer workspace = backend().allocate(blas().workspace_bytes(call));
  } const product(call);
  backend().launch({.prepared = &product});
}

/// `store` turns the operands into their type on the device.
template <class T, class Store>
void check_product(MatmulCall call, Layout a_layout, Layout b_layout, const Store& store,
                   const std::function<void(const MatmulCall&)>& run = multiply) {
  INFO(call.batches, " x ", call.m, " x ", call.k, " x ", call.n, ", addend ", static_cast<int>(call.addend_kind),
       ", transposed ", a_layout.transposed, " and ", b_layout.transposed);
  const std::int64_t count = call.batches * call.m * call.n;
  const auto a = pattern<T>(call.batches * (call.m + 3) * (call.k + 3), 3);
  const auto b = pattern<T>(call.batches * (call.k + 3) * (call.n + 3), 5);
  const auto addend = pattern<T>(count, 2);
  call.a = a_layout.of(call.m, call.k);
  call.b = b_layout.of(call.k, call.n);

  std::vector<T> expected;
  for (std::int64_t at = 0; at < count; ++at) {
    const auto element = [batch = at / call.n / call.m](const MatmulCall::Matrix& matrix, auto row, auto column) {
      return batch * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride;
    };
    T sum = 0;
    for (std::int64_t k = 0; k < call.k; ++k) {
      sum += a[a_layout.padding + element(call.a, at / call.n % call.m, k)] *
             b[b_layout.padding + element(call.b, k, at % call.n)];
    }
    const T added = call.addend_kind == Addend::None ? 0 : addend[call.addend_kind == Addend::Row ? at % call.n : at];
    expected.push_back(sum * static_cast<T>(call.scale) + added);
  }

  const Buffer a_buffer = upload(store(a));
  const Buffer b_buffer = upload(store(b));
  const Buffer addend_buffer = upload(addend);
  const Buffer result = upload(std::vector<T>(count, NAN));
  call.a.data = a_buffer.get() + a_layout.padding * size_of(call.operand_type);
  call.b.data = b_buffer.get() + b_layout.padding * size_of(call.operand_type);
  call.addend = call.addend_kind == Addend::None ? nullptr : addend_buffer.get();
  call.result = result.get();
  run(call);
  CHECK(download<T>(result, count) == expected);
}

template <class T, class Store = std::identity>
void check_products(DType operand_type, DType result_type, const Store& store = {}) {
  constexpr std::array<std::array<std::int64_t, 4>, 5> sizes{
      {{1, 8, 16, 24}, {3, 5, 3, 7}, {1, 1, 4, 6}, {2, 6, 4, 1}, {1, 3, 1, 2}}};
  for (const auto& [batches, m, k, n] : sizes) {
    for (const Addend addend : {Addend::None, Addend::Row, Addend::Matrix}) {
      if (addend == Addend::Row && !std::is_floating_point_v<T>) continue;
      const MatmulCall call{operand_type, result_type, batches, m, n, k, {}, {}, nullptr, -0.5, addend};
      check_product<T>(call, {false, 0, false}, {false, 0, false}, store);
      check_product<T>(call, {true, 0, false}, {false, 1, true}, store);
      check_product<T>(call, {false, 1, true}, {true, 0, false}, store);
      check_product<T>(call, {true, 1, false}, {true, 1, false}, store);
    }
  }
}

TEST_CASE("BLAS products of every type and layout") {
  check_products<float>(DType::Float32, DType::Float32);
  check_products<double>(DType::Float64, DType::Float64);
  check_products<std::complex<float>>(DType::Complex64, DType::Complex64);
  check_products<std::complex<double>>(DType::Complex128, DType::Complex128);
}

TEST_CASE("BLAS products of 16-bit floats") {
  if (!on_gpu()) return;
  const auto narrowed = [](std::array<std::uint16_t, 4> zero_to_three) {
    return [=](const std::vector<float>& values) {
      std::vector<std::uint16_t> bits;
      bits.reserve(values.size());
      for (const float value : values)
        bits.push_back(zero_to_three[std::abs(std::lround(value))] | (value < 0 ? 0x8000 : 0));
      return bits;
    };
  };
  check_products<float>(DType::Float16, DType::Float32, narrowed({0, 0x3C00, 0x4000, 0x4200}));
  check_products<float>(DType::BFloat16, DType::Float32, narrowed({0, 0x3F80, 0x4000, 0x4040}));
}

TEST_CASE("a repeated product does not search for its algorithm again") {
  if (!on_stand_in()) return;
  const MatmulCall call{DType::Float32, DType::Float32, 1, 9, 10, 11, {}, {}, nullptr, 1, Addend::Row};
  const long before = stand_in_counts().algorithm_searches;
  for (int turn = 0; turn < 3; ++turn)
    check_product<float>(call, {false, 0, false}, {false, 0, false}, std::identity{});
  CHECK(stand_in_counts().algorithm_searches == before + 1);
}

TEST_CASE("products that are shared among threads, by tiles or by parts of their sums" * doctest::test_suite("host")) {
  for (const auto& [m, n, k] : {std::array{131, 137, 250}, {63, 65, 4099}}) {
    for (const Addend addend : {Addend::Row, Addend::Matrix}) {
      const MatmulCall call{DType::Float32, DType::Float32, 1, m, n, k, {}, {}, nullptr, 2, addend};
      check_product<float>(call, {addend == Addend::Row, 1, false}, {addend != Addend::Row, 1, false}, std::identity{});
    }
  }
}

/// A BLAS that can count only to `limit`, and that reads strides as the real ones do.
void multiply_with_limit(const MatmulCall& call, std::int64_t limit) {
  using fusemat::routines::BlasLayout;
  const fusemat::routines::ProductTiles tiles(call, {call.batches, call.m, call.n}, limit);
  const auto multiply_piece = [&](const fusemat::routines::ProductPiece& p) {
    const auto a = BlasLayout::of(p.a, p.m, p.k);
    const auto b = BlasLayout::of(p.b, p.k, p.n);
    REQUIRE(std::max({p.batches, p.m, p.n, p.k, a.leading, b.leading, p.result_row_stride}) <= limit);
    const auto read = [](const MatmulCall::Matrix& matrix, BlasLayout layout, auto batch, auto row, auto column) {
      const auto within = layout.transposed ? column * layout.leading + row : row * layout.leading + column;
      return static_cast<const float*>(matrix.data)[batch * matrix.batch_stride + within];
    };
    for (std::int64_t element = 0; element < p.batches * p.m * p.n; ++element) {
      const std::int64_t batch = element / p.n / p.m;
      const std::int64_t row = element / p.n % p.m;
      const std::int64_t column = element % p.n;
      const std::int64_t at = batch * p.result_batch_stride + row * p.result_row_stride + column;
      float sum = 0;
      for (std::int64_t k = 0; k < p.k; ++k) sum += read(p.a, a, batch, row, k) * read(p.b, b, batch, k, column);
      sum *= static_cast<float>(p.scale);
      if (p.addend_kind != Addend::None)
        sum += static_cast<const float*>(p.addend)[p.addend_kind == Addend::Row ? column : at];
      static_cast<float*>(p.result)[at] = sum;
    }
  };
  for (std::int64_t tile = tiles.count() - 1; tile >= 0; --tile) tiles.for_each_piece(tile, multiply_piece);
}

TEST_CASE("a product is cut to fit a BLAS's limit on extents and strides" * doctest::test_suite("host")) {
  for (int choice = 0; choice < 64 * 3; ++choice) {
    const auto chosen = [&](int bit) { return (choice >> bit & 1) != 0; };
    const auto extent = [&](int bit) { return chosen(bit) ? 9 : 3; };
    const MatmulCall call{DType::Float32,
                          DType::Float32,
                          extent(0),
                          extent(1),
                          extent(2),
                          extent(3),
                          {},
                          {},
                          nullptr,
                          -2,
                          static_cast<Addend>(choice / 64)};
    check_product<float>(call, {chosen(4), 1, false}, {chosen(5), 1, false}, std::identity{},
                         [](const MatmulCall& whole) { multiply_with_limit(whole, 7); });
  }
}

bool has_gpu_memory(std::size_t bytes) {
  std::size_t total = 0;
  REQUIRE(driver_function<int(std::size_t*, int)>("cuDeviceTotalMem_v2")(&total, fusemat::current_device().index) == 0);
  if (total < bytes) MESSAGE("SKIPPED: a product that needs a GPU of ", bytes >> 30, " GiB");
  return total >= bytes;
}

TEST_CASE("a product of matrices whose lines lie more than 2^31 elements apart") {
  constexpr std::int64_t far = (std::int64_t{1} << 31) + 8;
  constexpr std::size_t bytes = (far + 2) * sizeof(float);
  // Kernels of the CPU and the stand-in reach any memory, and pages that are never touched cost nothing.
  Buffer lines;
  const bool is_real_gpu = on_gpu() && !on_stand_in();
  if (is_real_gpu) {
    if (!has_gpu_memory(2 * bytes)) return;
    lines = backend().allocate(bytes);
  } else {
    void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(mapped != MAP_FAILED);
    lines = Buffer(static_cast<std::byte*>(mapped), [](std::byte* start) { munmap(start, bytes); });
  }
  const auto write_line = [&](std::int64_t start, std::array<float, 2> line) {
    std::byte* to = lines.get() + start * sizeof(float);
    is_real_gpu ? backend().upload(to, line.data(), sizeof line) : void(std::memcpy(to, line.data(), sizeof line));
  };
  write_line(0, {1, 2});
  write_line(far, {3, 4});

  const auto product = [&](MatmulCall::Matrix a, MatmulCall::Matrix b) {
    const Buffer result = upload(std::vector<float>(4, NAN));
    multiply({DType::Float32, DType::Float32, 1, 2, 2, 2, a, b, result.get()});
    return download<float>(result, 4);
  };
  const MatmulCall::Matrix by_rows{lines.get(), far, 1};
  const MatmulCall::Matrix by_columns{lines.get(), 1, far};
  CHECK(product(by_rows, by_rows) == std::vector<float>{7, 10, 15, 22});
  CHECK(product(by_rows, by_columns) == std::vector<float>{5, 11, 11, 25});
  CHECK(product(by_columns, by_rows) == std::vector<float>{10, 14, 14, 20});
  CHECK(product(by_columns, by_columns) == std::vector<float>{7, 15, 10, 22});
}

TEST_CASE("products with an extent of 2^31 + 8" * doctest::test_suite("large")) {
  namespace fm = fusemat;
  if (!on_gpu() || !has_gpu_memory(std::size_t{48} << 30)) return;
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 8;
  const auto positions = fm::arange<std::int64_t>(count);
  const auto rows = positions(fm::all, fm::new_axis);
  const fm::Matrix<float> swap{{0, 1}, {1, 0}};
  const fm::Vector<std::int64_t> side{0, 1};
  const auto pairs = [&](const auto& shift) { return fm::cast<float>((rows + shift) % 1001); };
  CHECK(sum(fm::eval(matmul(fm::eval(pairs(side)), swap)) != pairs(1 - side)).item() == 0);
  CHECK(sum(fm::eval(matmul(swap, fm::eval(transpose(pairs(side))))) != transpose(pairs(1 - side))).item() == 0);

  const fm::Matrix<float> ends = fm::eval(fm::cast<float>(rows == side * (count - 1)) * fm::cast<float>(side + 2));
  CHECK(matmul(transpose(ends), ends).to_vector() == std::vector<float>{4, 0, 0, 9});
}

}  // namespace
