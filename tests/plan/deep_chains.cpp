// Index arithmetic stays exact however many maps an element goes through, and however large the arrays on the way.

#include <numeric>

#include "support/counts.hpp"
#include "support/expect.hpp"

using fm::all, fm::axis, fm::new_axis, fm::none, fm::range, fm::Vector;

namespace {

/// Checks `turns` of `step` against the same with `eval` in each turn.
template <class Step>
void check_against_single_steps(std::int64_t length, int turns, Step step, Line line = {}) {
  Vector<int> lazy = tabulate<int>({length}, [](std::int64_t k) { return k + 1; });
  Vector<int> stepped = lazy;
  for (int turn = 0; turn < turns; ++turn) {
    lazy = step(lazy);
    stepped = eval(step(stepped));
  }
  check(lazy, stepped, line);
}

}  // namespace

TEST_CASE("a perfect shuffle of 1024 cards is right after any number of turns") {
  const fm::Fusion fusion{on_then_off()};
  for (const int turns : {8, 10, 203}) {
    Vector<float> x = counting<float>({1024});
    for (int turn = 0; turn < turns; ++turn) x = reshape(transpose(reshape(x, {2, 512})), -1);
    // Each turn rotates the bits of a position.
    const int by = turns % 10;
    check(x, tabulate<float>({1024}, [&](std::int64_t k) { return ((k >> by) | (k << (10 - by))) % 1024; }));
  }
}

TEST_CASE("a chain is cut before its divisions stall a compiler, but not if they cancel") {
  const auto launches_for = [](const auto& step) {
    Vector<int> x = counting<int>({210});
    return launches_of([&] {
      for (int turn = 0; turn < 80; ++turn) x = reshape(step(reshape(x, {5, 6, 7})), -1);
      eval(x);
    });
  };
  CHECK(launches_for([](const auto& x) { return transpose(x); }) == 3);
  CHECK(launches_for([](const auto& x) { return x + 1; }) == 1);
}

TEST_CASE("chains of other maps equal their single steps") {
  check_against_single_steps(210, 60, [](const auto& x) { return reshape(transpose(reshape(x, {5, 6, 7})), -1); });
  check_against_single_steps(64, 70, [](const auto& x) { return pad(x, {{0, 64}}, -1)(range(none, none, 2)); });
  check_against_single_steps(
      50, 70, [](const auto& x) { return reshape(broadcast_to(x, {3, 50}), -1)(range(none, none, -3)); });
  check_against_single_steps(49, 40, [](const auto& x) {
    return reshape(diagonal(broadcast_to(reshape(x, {7, 7}), {7, 7, 7}), 0, fm::axes(0, 1)), -1);
  });
  check_against_single_steps(
      96, 40, [](const auto& x) { return reshape(stack(x(range(0, 48)), x(range(48, none)), axis(1)), -1); });
}

TEST_CASE("maps of an array near the limit of 2^48 elements are exact") {
  constexpr std::int64_t rows = (1 << 24) - 3;
  constexpr std::int64_t cols = (1 << 24) - 1;
  constexpr std::int64_t stride = rows * cols / 5;
  for (const int turns : {1, 2, 25}) {
    Vector<std::int64_t> x = fm::arange(rows * cols);
    for (int turn = 0; turn < turns; ++turn) x = reshape(transpose(reshape(x, {rows, cols})), -1);
    check(x(range(7, none, stride)), tabulate<std::int64_t>({5}, [&](std::int64_t k) {
            std::int64_t place = 7 + k * stride;
            for (int turn = 0; turn < turns; ++turn) place = place % rows * cols + place / rows;
            return place;
          }));
  }
}

TEST_CASE("a product, a write and a draw at the end of a long chain") {
  const auto shuffled = [](Vector<float> x, int turns) {
    for (int turn = 0; turn < turns; ++turn) x = reshape(transpose(reshape(x, {2, 512})), -1);
    return x;
  };
  const Vector<float> x = tabulate<float>({1024}, [](std::int64_t k) { return k % 13; });
  const fm::Matrix<float> square = reshape(x, {32, 32});
  check(matmul(reshape(shuffled(x, 20), {32, 32}), square), matmul(square, square));

  Vector<float> target = x;
  target(range(0, 100)) = shuffled(x, 20)(range(100, 200));
  check(target(range(0, 100)), x(range(100, 200)));

  const Vector<float> drawn = fm::Random{1}.uniform<float>({1024});
  check(shuffled(drawn, 20), drawn);
}
