// Small matrices, which a thread keeps in registers together with what is around them.

#include <functional>
#include <random>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

using Batch = Array<double, 3>;

Batch noise(Random& rng, std::int64_t count, std::int64_t rows, std::int64_t cols) {
  return eval(rng.uniform<double>({count, rows, cols}, -1, 1));
}

/// Steps drawn from a seed, each on any earlier value. Run with `eval` after each step, it shares no kernel.
class Program {
 public:
  Program(unsigned seed, bool evaluates) : dice_(seed), rng_(seed), evaluates_(evaluates) {
    const std::int64_t count = std::array{1, 3, 32, 45, 200}[below(5)];
    values_.push_back(noise(rng_, count, side(), side()));
    for (std::int64_t left = 3 + below(8); left > 0; --left) {
      const Batch next = below(2) == 0 ? algebra(recent()) : around(recent());
      values_.push_back(evaluates_ ? eval(next) : next);
    }
  }

  /// The last value, and one other.
  std::array<Batch, 2> results() && {
    const std::vector<Batch> all_values = std::move(values_);
    return {all_values.back(), all_values[below(std::ssize(all_values))]};
  }

 private:
  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(dice_() % end); }
  std::int64_t side() { return 1 + below(below(6) == 0 ? 9 : 4); }
  Batch recent() { return values_[below(3) == 0 ? below(std::ssize(values_)) : values_.size() - 1]; }

  /// Well conditioned, and positive definite.
  static Batch definite(const Batch& a) {
    const Batch bounded = a / (1 + abs(a));
    return matmul(bounded, matrix_transpose(bounded)) + eye<double>(a.shape()[1]);
  }

  Batch algebra(const Batch& a) {
    const auto [count, rows, cols] = a.shape();
    const std::int64_t other = side();
    switch (below(10)) {
      case 0: return matmul(a, noise(rng_, count, cols, other));
      case 1: return matmul(a, noise(rng_, 1, cols, other)(0));
      case 2: return matmul(noise(rng_, 1, other, rows)(0), a);
      case 3: return solve(flip(definite(a), axis(1)), a);
      case 4: return solve(definite(a)(0), a);
      case 5: return inv(roll(definite(a), 1, axis(1)));
      case 6: return a / det(definite(a))(all, new_axis, new_axis);
      case 7: return solve_triangular(cholesky(definite(a)), a, triangular::lower);
      case 8: return a + slogdet(definite(a)).logabsdet(all, new_axis, new_axis);
      default: {
        const auto [p, l, u] = lu(flip(definite(a) + 20 * eye<double>(rows), axis(1)));
        return matmul(matmul(p, l), u) / 20;
      }
    }
  }

  Batch around(Batch a) {
    const auto [count, rows, cols] = a.shape();
    const int along = static_cast<int>(below(3));
    switch (below(16)) {
      case 0: return matrix_transpose(a);
      case 1: return flip(a, axis(along));
      case 2: return roll(a, 1, axis(along));
      case 3: return a(range(count / 3, none));
      case 4: return a(all, range(below(rows), none), range(none, none, 2));
      case 5: return a - mean(a, axis(along), keep_dims);
      case 6: return max(a, axis(along), keep_dims);
      case 7: return concatenate(a, a * a, axis(along));
      case 8: return sin(a) * noise(rng_, count, 1, 1) + rng_.uniform<double>(a.shape());
      case 9: return cumsum(a, axis(along)) / a.shape()[along];
      case 10: return sort(a, axis(along));
      case 11: return take(a, arange<int>(a.shape()[along]) / 2, axis(along));
      case 12: return reshape(a, {count, cols, rows});
      case 13: return pad(a, {{0, 0}, {1, 0}, {0, 1}}, 0.5);
      case 14: a(all, below(rows)) = 2 * a(all, 0); return a;
      default: a(below(count)) += 1; return a;
    }
  }

  std::mt19937 dice_;
  Random rng_;
  bool evaluates_;
  std::vector<Batch> values_;
};

void check_programs(unsigned first, unsigned count) {
  for (unsigned seed = first; seed < first + count; ++seed) {
    INFO("seed ", seed);
    const std::array expected = Program(seed, true).results();
    const std::array fused = Program(seed, false).results();
    Expect expect;
    expect.near(fused[0], expected[0], 1e-9);
    expect.near(fused[1], expected[1], 1e-9);
  }
}

}  // namespace

TEST_CASE("a Kalman update is one kernel, which stores nothing but its results") {
  Random rng{1};
  const Batch state = noise(rng, 100, 6, 1), root = noise(rng, 100, 6, 6), seen = noise(rng, 100, 3, 1);
  const Batch spread = eval(matmul(root, matrix_transpose(root)));
  const Matrix<double> f = eval(noise(rng, 1, 6, 6)(0)), h = eval(noise(rng, 1, 3, 6)(0));
  const auto update = [&](const std::function<Batch(const Batch&)>& each_step) {
    const Batch x = each_step(matmul(f, state));
    const Batch p = each_step(matmul(each_step(matmul(f, spread)), transpose(f)) + 0.01 * eye<double>(6));
    const Batch hp = each_step(matmul(h, p));
    const Batch gain = each_step(matrix_transpose(solve(each_step(matmul(hp, transpose(h)) + eye<double>(3)), hp)));
    return std::array<Batch, 2>{x + matmul(gain, each_step(seen - matmul(h, x))), p - matmul(gain, hp)};
  };
  const std::array expected = update([](const Batch& step) { return eval(step); });
  const std::array fused = update(std::identity{});
  CHECK(launches_of([&] { eval(fused[0], fused[1]); }) == 1);
  Expect expect;
  expect.near(fused[0], expected[0], 1e-11);
  expect.near(fused[1], expected[1], 1e-11);
}

TEST_CASE("each solver of small matrices shares one kernel with the formulas around it") {
  Random rng{2};
  const Batch a = noise(rng, 70, 3, 3);
  const auto b = [&] { return a * matrix_transpose(a) + 4 * eye<double>(3); };
  CHECK(launches_of([&] { eval(2 * inv(b())); }) == 1);
  CHECK(launches_of([&] { eval(sum(square(solve(b(), a(all, all, range(0, 1)))), axes(1, 2))); }) == 1);
  CHECK(launches_of([&] { eval(log(det(b()))); }) == 1);
  CHECK(launches_of([&] { eval(matmul(cholesky(b()), a)); }) == 1);
}

TEST_CASE("a small pivot is passed over") {
  const Array<float, 3> a{{{1e-20F, 1}, {1, 1}}, {{1, 1}, {1e-20F, 1}}};
  Expect{}.near(solve(a, Vector<float>{1, 2}), {{1, 1}, {-1, 2}});
}

TEST_CASE("random programs on small matrices give what their steps do one by one") { check_programs(0, 4); }
