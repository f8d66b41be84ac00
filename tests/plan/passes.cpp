// What the planner decides that a program does not say.

#include "bench/formulas.hpp"
#include "support/counts.hpp"
#include "support/driver.hpp"
#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("the source of a program is the same whichever device recorded it") {
  if (!on_gpu() || devices::backend(current_device()).target().architecture < 90) return;
  const auto sources_on = [](Device device) {
    const UseDevice use{device};
    Vector<float> table = counting<float>({100});
    put(table, Vector<int>{3, 1, 3}, Vector<float>{1, 2, 3}, axis(0));
    const Matrix<bfloat16> halves = eval(cast<bfloat16>(counting<float>({16, 16})));
    return std::array{source(table), source(matmul(halves, halves) > 0),
                      source(cumsum(counting<float>({600, 2}), axis(0)))};
  };
  CHECK(sources_on(Device::cpu()) == sources_on(current_device()));
}

TEST_CASE("walls between the turns of a stencil cost no kernel, and no bit") {
  const jit::Target& target = devices::backend(current_device()).target();
  const int rows = target.is_gpu() ? 70 * target.multiprocessors : 40;
  Random rng{3};
  const Matrix<float> start = eval(rng.uniform<float>({rows, 251}));
  const Vector<float> profile = eval(rng.uniform<float>(251));
  const auto run = [&](bool one_by_one) {
    Matrix<float> u = start;
    for (int turn = 0; turn < 4; ++turn) {
      if (turn > 0) {
        u(0) = profile * turn;
        u(all, -1) = 0;
        u(20, 100 + turn) = 5;
      }
      u(range(1, -1), range(1, -1)) += 0.2 * bench::formulas::laplacian(u);
      if (one_by_one) eval(u);
    }
    return eval(u);
  };
  Matrix<float> loop;
  CHECK(launches_of([&] { loop = run(false); }) <= (target.is_gpu() ? 1 : 4));
  CHECK(loop.to_vector() == run(true).to_vector());
}

TEST_CASE("a small write is fused only where that spares storing its array") {
  const Matrix<float> x = counting<float>({64, 64});
  const auto with_row = [&](const auto& row) {
    Matrix<float> a = x + 1;
    a(3) = row;
    return a;
  };
  const auto launches_for = [](const auto& result, float expected) {
    return launches_of([&] { CHECK(result.item() == expected); });
  };
  CHECK(launches_for(min(with_row(-1)), -1) == 1);
  CHECK(launches_for(min(with_row(-x(0))), -63) == 1);
  CHECK(launches_for(min(with_row(-exp(x(0) * 0))), -1) == 3);  // every element would pay for the exponential
  CHECK(launches_of([&] { eval(with_row(-1)); }) == 2);         // and here for a select
}

TEST_CASE("two arrays swap rows without a copy of either") {
  Matrix<float> a = counting<float>({256, 64});
  Matrix<float> b = eval(-a);
  CHECK(peak_bytes_of([&] {
          {
            const Vector<float> row = a(3);
            a(3) = b(5);
            b(5) = row;
          }
          eval(a, b);
        }) < a.size());
  CHECK(a(3, 1).item() == -(5 * 64 + 1));
  CHECK(b(5, 1).item() == 3 * 64 + 1);
}

TEST_CASE("maps of other ranks share a level with a sweep") {
  const int rows = on_gpu() ? 70 * devices::backend(current_device()).target().multiprocessors : 40;
  const Matrix<float> flat = eval(ones<float>({rows, 252}));
  const Array<float, 3> deep = eval(ones<float>({rows, 252, 1}));
  Matrix<float> doubled = flat * 2;
  Array<float, 3> tripled = deep * 3;
  Matrix<float> u = flat;
  for (int turn = 0; turn < 3; ++turn) u(range(1, -1), range(1, -1)) += 0.2 * bench::formulas::laplacian(u);
  eval(doubled, tripled, u);
  CHECK(all_of((doubled == 2) & (u == 1)));
  CHECK(all_of(tripled == 3));
}
