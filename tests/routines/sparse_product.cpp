// The sparse product with 64-bit indices, which through `Sparse` would take gigabytes.

#include "graph/routine_nodes.hpp"
#include "routines/sparse/product.hpp"
#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("the sparse product takes 64-bit indices") {
  // Rows of 2, 1,150 and 1 entries. Entry k is 1, in column k % 3.
  constexpr std::int64_t entries = 1153;
  constexpr std::int64_t padded = 10 * routines::sparse_padding;
  const auto values = tabulate<float>({padded}, [](std::int64_t k) { return k < entries; });
  const auto columns = tabulate<std::int64_t>({padded}, [](std::int64_t k) { return k % 3; });
  const Vector<std::int64_t> starts{0, 2, 1152, entries};
  const auto rows_before = tabulate<std::int64_t>({padded / 32}, [](std::int64_t k) {
    return k == 0 ? 0 : k < 36 ? 1 : 2;
  });
  const auto row_ends = tabulate<std::uint32_t>({padded / 32}, [](std::int64_t k) {
    return k == 0 ? 2U : k == 35 ? 1U << 31U : k == 36 ? 1U : 0U;
  });
  const auto times = [&](const Matrix<float>& dense) {
    std::array operands{values.node(),      columns.node(),  starts.node(),
                        rows_before.node(), row_ends.node(), dense.node()};
    const detail::ResultForm form{detail::DType::Float32, {3, dense.cols()}};
    return Matrix<float>(record_routine(routines::sparse_product, operands, {&form, 1}, {}, {entries, 1150})[0]);
  };
  check(times({{1}, {10}, {100}}), {{11}, {42613}, {1}});
  check(times({{1, 2}, {10, 0}, {100, 0}}), {{11, 2}, {42613, 766}, {1, 2}});
}
