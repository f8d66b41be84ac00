// Sizes at the edges: none at all, and past what 32 bits or a grid's short axes can count.

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("no elements is not the same as an empty reduced axis") {
  const Fusion fusion{on_then_off()};
  const auto e = zeros<float>({0, 2});
  check(max(e, axis(1)), {});
  CHECK_REFUSED(ShapeError, "empty axis", max(e, axis(0)));
  check(sum(e, axis(0)), {0, 0});
  CHECK(exp(e).to_vector().empty());
}

TEST_SUITE("large") {
  // Only fused: stored, these comparisons would take 4.9 GB.
  TEST_CASE("a broadcast may be larger than 32 bits can count") {
    const Fusion fused{true};
    const auto [a, b] = eval(ones<int>({70000, 1}), ones<int>({1, 70000}));
    check(sum(a == b), 4'900'000'000);
  }

  TEST_CASE("an identity of bytes may have more than 2^32 elements") {
    const Fusion fused{true};
    const auto batch = identity<std::uint8_t>({3, 40000, 36000});
    REQUIRE(batch.size() > std::int64_t{1} << 32);
    check(sum(batch), 3 * 36000);
    check(reshape(batch, -1)(range(2 * 40000LL * 36000 + 35999LL * 36001 - 1, none))(range(0, 3)), {0, 1, 0});
  }

  TEST_CASE("a GPU stores more than 2^32 elements") {
    if (!current_device().is_cuda()) {
      MESSAGE("SKIPPED: this would take 4.3 GB of the host's memory");
      return;
    }
    const Fusion fused{true};
    Array<std::uint8_t, 3> batch = eval(identity<std::uint8_t>({3, 40000, 36000}));
    batch(-1, -1, -1) = 5;
    eval(batch);
    check(sum(batch), 3 * 36000 + 5);
    check(argmax(batch), batch.size() - 1);
    check(take(batch, Vector<std::int64_t>{batch.size() - 2, batch.size() - 1}), {0, 5});
  }

  TEST_CASE("there may be millions of rows, or of columns") {
    const Fusion fusion{on_then_off()};
    const auto [tall, wide] = eval(ones<float>({3'000'000, 2}), ones<float>({2, 3'000'000}));
    check(count_nonzero(eval(sum(tall, axis(1))) == 2), 3'000'000);
    check(count_nonzero(eval(sum(wide, axis(0))) == 2), 3'000'000);
    check(count_nonzero(eval(transpose(tall) + 1) == 2), 6'000'000);
    check(count_nonzero(eval(transpose(wide) + 1) == 2), 6'000'000);
  }

  TEST_CASE("the float mean of 10^8 ones is 1") { check(mean(eval(ones<float>(100'000'000))), 1); }
}
