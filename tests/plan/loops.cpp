// Plain loops, with no `eval` in them.

#include "bench/stencils.hpp"
#include "devices/backend.hpp"
#include "plan/key/tape.hpp"
#include "support/counts.hpp"
#include "support/driver.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

struct Cost {
  std::int64_t launches = 0, peak_bytes = 0, new_kernels = 0;
};

template <class Work>
Cost cost_of(Work work) {
  Cost cost;
  cost.new_kernels =
      new_kernels_of([&] { cost.peak_bytes = peak_bytes_of([&] { cost.launches = launches_of(work); }); });
  return cost;
}

/// Checks that ten times the turns take ten times the launches, the same memory, and at most a last window's kernels.
template <class Loop>
void check_scaling(int turns, Loop loop) {
  const Cost few = cost_of([&] { loop(turns); });
  const Cost many = cost_of([&] { loop(10 * turns); });
  CHECK(many.launches <= 11 * few.launches);
  CHECK(many.peak_bytes <= few.peak_bytes + 4096);
  CHECK(many.new_kernels <= 2);
}

void count_by_single_writes(int turns) {
  Vector<int> a = eval(zeros<int>(100'001));
  for (int i = 1; i <= turns; ++i) a(i) = a(i - 1) + 1;
  CHECK(a(turns).item() == turns);
}

}  // namespace

TEST_CASE("a loop of single-element writes scales with its length") { check_scaling(200, count_by_single_writes); }

TEST_CASE("100,000 single-element writes scale too" * doctest::test_suite("large")) {
  check_scaling(10'000, count_by_single_writes);
}

TEST_CASE("a loop of single-element reads stores the array once, and then launches nothing") {
  const Vector<float> pending = counting<float>({500}) * 2;
  const auto read_all = [&] {
    for (int i = 0; i < 500; ++i) REQUIRE(pending(i).item() == 2 * i);
  };
  CHECK(launches_of(read_all) <= 3);
}

TEST_CASE("a solver with reductions in its loop scales with its length" * doctest::test_suite("large")) {
  const Vector<double> diagonal = counting<double>({20'000}) + 1;
  check_scaling(200, [&](int turns) {
    Vector<double> v = eval(ones<double>(20'000));
    for (int turn = 0; turn < turns; ++turn) {
      const Vector<double> next = diagonal * v;
      v = next / norm(next);
    }
    CHECK(norm(v).item() == doctest::Approx(1));
    CHECK(argmax(v).item() == 19'999);
  });
}

TEST_CASE("totals that their users add up are right at an odd size, and in a replayed plan") {
  constexpr int size = 20'011;
  for (int run = 1; run <= 4; ++run) {
    Vector<double> v = eval(arange<double>(size) * run);
    for (int turn = 0; turn < 5; ++turn) v = v - min(v) + sum(v > 0.5) - max(v * 0);
    CHECK(v(0).item() == size);
    CHECK(v(-1).item() == size + (size - 1) * run);
  }
}

TEST_CASE("held results do not hoard the batches behind them") {
  const std::vector<float> batch(1 << 18, 2);
  const auto peak_for = [&](int turns) {
    return peak_bytes_of([&] {
      std::vector<Scalar<float>> losses;
      for (int turn = 0; turn < turns; ++turn) losses.push_back(mean(square(from_host(batch))));
      CHECK(losses.front().item() == 4);
    });
  };
  CHECK(peak_for(60) < 24 << 20);
}

TEST_CASE("a loop's large temporaries do not pile up" * doctest::test_suite("large")) {
  constexpr int side = 1500;
  constexpr std::int64_t field = std::int64_t{side} * side * 4;
  const Matrix<float> rows = eval(ones<float>({200, side}));
  Matrix<float> g = eval(zeros<float>({side, side}));
  const std::int64_t with_products = peak_bytes_of([&] {
    for (int turn = 0; turn < 50; ++turn) {
      const auto batch = rows(range(4 * turn, 4 * turn + 4));
      g = max(g, matmul(transpose(batch), batch) + turn);
    }
    CHECK(g(5, 7).item() == 53);
  });
  CHECK(with_products < 2 * field + (64 << 20));  // half of which is cuBLASLt's workspace

  Vector<float> trace = zeros<float>(200);
  const std::int64_t with_probe = peak_bytes_of([&] {
    for (int turn = 0; turn < 200; ++turn) {
      g = 2 * g - (52 + turn);
      trace(turn) = g(5, 7);
    }
    CHECK(all_of(trace == arange<float>(54, 254)));
  });
  CHECK(with_probe < 2 * field + (32 << 20));
}

TEST_CASE("stencils take several steps in a pass on a GPU, and equal single steps bit for bit") {
  using bench::formulas::Fields;
  const jit::Target& target = devices::backend(current_device()).target();
  const int rows = target.is_gpu() ? 70 * target.multiprocessors : 40;
  Random rng{7};
  for (const int columns : {252, 251}) {
    const Fields start{eval(rng.uniform<float>({rows, columns})), eval(rng.uniform<float>({rows, columns}))};
    for (const bench::formulas::Stencil& stencil : bench::formulas::stencils) {
      INFO(std::string(stencil.name), " with ", columns, " columns");
      Fields loop;
      const std::int64_t passes = launches_of([&] { loop = stencil.run(start, 3, false); });
      if (target.is_gpu()) CHECK(passes == 1);
      const Fields single = stencil.run(start, 3, true);
      CHECK(loop[0].to_vector() == single[0].to_vector());
      CHECK(loop[1].to_vector() == single[1].to_vector());
    }
  }
}

TEST_CASE("kernels with 64-bit indices give the same results") {
  const Matrix<int> a = counting<int>({37, 53});
  const Vector<int> rows{36, -1, 0};
  const auto results = [&] {
    auto [total, moved, picked] =
        eval(sum(a, axis(0)), cumsum(transpose(a), axis(1)), argmax(take(a, rows, axis(0)), axis(1)));
    return std::array{total.to_vector(), moved.to_vector(), picked.to_vector()};
  };
  const auto narrow = results();
  const std::int64_t limit = plan::narrow_index_limit.exchange(0);
  CHECK(source(a + 1).find("const i64 i") != std::string::npos);
  const auto wide = results();
  plan::narrow_index_limit = limit;
  CHECK(wide == narrow);
}

TEST_CASE("a write in place waits for the products that read its array, and copies nothing") {
  Matrix<float> weights = eval(zeros<float>({300, 300}));
  Matrix<float> state = eval(ones<float>({40, 300}));
  const std::int64_t peak = peak_bytes_of([&] {
    for (int turn = 0; turn < 6; ++turn) {
      weights(turn, all) = 1;
      state = abs(matmul(state, weights));
    }
    eval(state, weights);
  });
  CHECK(all_of(state == 720));
  CHECK(sum(weights).item() == 1800);
  if (!on_gpu()) CHECK(peak < 300 * 300 * 4);  // a GPU's library also has a workspace
}

TEST_CASE("nothing is stored beside the value that it is a cheap formula of") {
  const Matrix<float> a = counting<float>({300, 400});
  const Matrix<float> running = cumsum(a * 0 + 1, axis(1));
  Scalar<float> middle;
  // A mean also sums its elements scaled down, and those need not be stored too.
  CHECK(peak_bytes_of([&] { middle = eval(mean(running)); }) < 300 * 400 * 6);
  CHECK(middle.item() == doctest::Approx(200.5));
}

TEST_CASE("a loop that uploads in each turn is cut between turns, and holds few uploads") {
  constexpr std::int64_t length = 3 << 20;
  const std::vector<float> host(length, 1);
  Vector<float> u = from_host(host);
  const Cost cost = cost_of([&] {
    for (int turn = 0; turn < 8; ++turn) {
      u *= 0.5F;
      u += from_host(host);
    }
    eval(u);
  });
  CHECK(cost.launches <= 8);
  CHECK(cost.peak_bytes <= 3 * length * 4);
  CHECK(u(5).item() == 2 - 1.F / 256);
}
