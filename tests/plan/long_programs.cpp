// Programs that go on for a long time without an `eval`. Each must hold fused and unfused.

#include "support/expect.hpp"

using namespace fusemat;

namespace {

Vector<float> counted_up(int turns) {
  Vector<float> v{1, 2, 3, 4};
  for (int turn = 0; turn < turns; ++turn) v = v + 1;
  return v;
}

Vector<float> tree_sum(std::span<const Vector<float>> parts) {
  if (parts.size() == 1) return parts.front();
  return tree_sum(parts.first(parts.size() / 2)) + tree_sum(parts.subspan(parts.size() / 2));
}

void check_sum_of_stored_vectors(int count) {
  std::vector<Vector<float>> parts(static_cast<std::size_t>(count));
  for (Vector<float>& part : parts) part = {1, 1, 1};
  const auto total = static_cast<float>(count);

  Vector<float> chain = zeros<float>(3);
  for (const Vector<float>& part : parts) chain += part;
  check(chain, {total, total, total});
  check(tree_sum(parts), {total, total, total});
}

/// The most memory that adding up so many uploaded matrices takes.
std::int64_t peak_bytes_for(int turns, int side) {
  const std::vector<float> chunk(static_cast<std::size_t>(side) * side, 1);
  const std::int64_t before = stats().bytes_in_use;
  reset_peak_bytes();
  Matrix<float> total = zeros<float>({side, side});
  for (int turn = 0; turn < turns; ++turn) total += from_host(chunk, {side, side});
  CHECK(eval(total)(-1, -1).item() == turns);
  return stats().peak_bytes - before;
}

}  // namespace

TEST_CASE("a value that changes on each turn compiles nothing new") {
  const Fusion fusion{on_then_off()};
  const Vector<float> v{1, 2, 3, 4};
  std::int64_t kernels = 0;
  for (int turn = 0; turn < 1000; ++turn) {
    const auto i = static_cast<float>(turn);
    REQUIRE((v * i + full({4}, i)).to_vector() == std::vector{2 * i, 3 * i, 4 * i, 5 * i});
    if (turn == 0) kernels = stats().compiles + stats().disk_hits;
  }
  CHECK(stats().compiles + stats().disk_hits == kernels);
}

TEST_CASE("more inputs than a kernel has arguments add up") {
  const Fusion fusion{on_then_off()};
  check_sum_of_stored_vectors(600);
}

TEST_SUITE("large") {
  TEST_CASE("a chain of a million operations can be read, or dropped") {
    const Fusion fusion{on_then_off()};
    check(counted_up(1'000'000), {1000001, 1000002, 1000003, 1000004});
    const std::int64_t bytes = stats().bytes_in_use;
    static_cast<void>(counted_up(100'000));
    CHECK(stats().bytes_in_use == bytes);
  }

  TEST_CASE("5,000 stored vectors add up") {
    const Fusion fusion{on_then_off()};
    check_sum_of_stored_vectors(5000);
  }

  TEST_CASE("pending work does not hoard its inputs") {
    const Fusion fusion{on_then_off()};
    for (const int side : {1024, 4096}) {  // a chunk under the budget for pinned memory, and one over it
      const std::int64_t after_few = peak_bytes_for(100, side);
      CHECK(peak_bytes_for(1000, side) == after_few);
    }
  }
}
