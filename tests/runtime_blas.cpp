// A backend's matrix products, in every layout, against three loops. The values are small integers, so all are exact.

#include <doctest/doctest.h>

#include <bit>
#include <complex>

#include "fusemat/error.hpp"
#include "support/by_hand.hpp"
#include "support/driver.hpp"

namespace {

using namespace by_hand;
using fusemat::detail::DType;
using fusemat::runtime::MatmulCall;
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

/// `store` turns the operands into their type on the device.
template <class T, class Store>
void check_product(MatmulCall call, Layout a_layout, Layout b_layout, const Store& store) {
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
  backend().matmul(call);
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

TEST_CASE("an extent too large for the CPU's BLAS is refused, not cut short") {
  if (on_gpu()) return;
  const std::int64_t k = (std::int64_t{1} << 32) + 1;
  const MatmulCall call{DType::Float32, DType::Float32, 1, 1, 1, k, {nullptr, k, 1, 0}, {nullptr, 1, 1, 0}};
  CHECK_THROWS_WITH_AS(backend().matmul(call), doctest::Contains("2147483647"), fusemat::ValueError);
}

}  // namespace
