#include "programs.hpp"

#include "bench/stencils.hpp"

namespace pins {
namespace {

using namespace bench::formulas;

void add_stencils(Planner& p) {
  for (const Stencil& stencil : stencils) {
    p.add(stencil.name, [&] {
      Fields fields{p.input(8192, 8192), p.input(8192, 8192)};
      for (int step = 0; step < 8; ++step) stencil.step(fields);
      return fields;
    });
  }
  p.add("heat_with_wall", [&] {
    Matrix u = p.input(8192, 8192);
    for (int step = 0; step < 8; ++step) {
      u(range(1, -1), range(1, -1)) += 0.2 * laplacian(u);
      u(0) = 1;
    }
    return u;
  });
  p.add("squared_heat", [&] {
    Matrix u = p.input(8192, 8192);
    for (int step = 0; step < 4; ++step) u(range(1, -1), range(1, -1)) += 0.1 * laplacian(Matrix(square(u)));
    return u;
  });
  p.add("heat_by_roll", [&] {
    Vector u = p.input(1 << 26);
    for (int step = 0; step < 8; ++step) u += 0.2 * (roll(u, 1) + roll(u, -1) - 2 * u);
    return u;
  });
}

void add_folds(Planner& p) {
  p.add("flat_cumsum", [&] { return cumsum(p.input(1 << 26)); });
  p.add("points_cumsum", [&] { return cumsum(p.input(1 << 24, 3), axis(0)); });
  p.add("byte_cummax", [&] { return cummax(p.input<std::uint8_t>(1 << 28)); });
  p.add("column_cumsum", [&] { return cumsum(p.input(65536, 1024), axis(0)); });
  p.add("row_cumprod", [&] { return cumprod(p.input(65536, 1024), axis(1)); });
  p.add("double_variance", [&] { return var(p.input<double>(1 << 25)); });
  p.add("argmax", [&] { return argmax(p.input(1 << 26)); });
  p.add("double_softmax", [&] { return fm::softmax(p.input<double>(8192, 4096), axis(1)); });
  p.add("double_trigonometry",
        [&] { return sum(sin(p.input<double>(4096, 4096)) * cos(p.input<double>(4096)), axis(0)); });
  p.add("long_softmax", [&] { return bench::formulas::softmax(p.input(4, 1 << 24)); });
}

void add_writes(Planner& p) {
  const auto scattered = [&](const char* name, std::int64_t rows, std::int64_t count, bool adds) {
    p.add(name, [&] {
      Matrix table = p.input(rows, 64);
      const auto indices = p.input<std::int32_t>(count);
      adds ? scatter_add(table, indices, p.input(count, 64), axis(0))
           : put(table, indices, p.input(count, 64), axis(0));
      return table;
    });
  };
  scattered("put_rows", 1 << 20, 4096, false);
  scattered("scatter_add_few", 1 << 20, 4096, true);
  scattered("scatter_add_many", 256, 1 << 20, true);
  p.add("row_recurrence", [&] {
    Matrix a = p.input(8192, 8192);
    for (int row = 1; row < 12; ++row) a(row) += 0.5 * a(row - 1);
    return a;
  });
  p.add("swap_rows", [&] {
    Fields both{p.input(8192, 8192), p.input(8192, 8192)};
    const Vector first = both[0](3);
    both[0](3) = both[1](5);
    both[1](5) = first;
    return both;
  });
  p.add("join_two", [&] { return concatenate(p.input(8192, 4096), p.input(8192, 4096), axis(1)); });
  p.add("join_narrow", [&] { return stack(std::vector<Vector>(9, p.input(1 << 22)), axis(1)); });
  p.add("join_many", [&] { return stack(std::vector<Vector>(20, p.input(1 << 20))); });
}

void add_products(Planner& p) {
  const auto square = [&] { return p.input(4096, 4096); };
  const auto halves = [&] { return p.input<fm::bfloat16>(4096, 4096); };
  p.add("dense_layer", [&] { return max(0.5 * matmul(square(), transpose(square())) + p.input(4096), 0); });
  p.add("half_product", [&] { return matmul(halves(), halves()); });
  p.add("matrix_vector", [&] { return matmul(square(), p.input(4096)); });
  p.add("tiny_batches", [&] { return matmul(p.input(1 << 20, 4, 4), p.input(1 << 20, 4, 4)); });
  p.add("gram", [&] {
    const Matrix x = p.input(1'000'000, 64);
    return matmul(transpose(x), x);
  });
}

void add_recurrences(Planner& p) {
  const auto decayed = [](const auto& level, const auto& next) { return max(0.95 * level, next); };
  p.add("scan_rows", [&] { return scan(decayed, 0.F, p.input(1 << 16, 1024), axis(1)); });
  p.add("scan_columns", [&] { return scan(decayed, 0.F, p.input(256, 1 << 18), axis(0)); });
  p.add("long_filter", [&] { return fm::lfilter({0.1}, {1, -0.9}, p.input(1 << 26)); });
  p.add("newton", [&] {
    const Vector a = p.input(1 << 24);
    return iterate_while([&](const auto& x) { return abs(x * x - a) > 1e-6; },
                         [&](const auto& x) { return (x + a / x) / 2; }, a, 50);
  });
  p.add("small_solve", [&] { return solve(p.input(1 << 20, 6, 6), p.input(1 << 20, 6, 1)); });
  p.add("small_inverse", [&] { return inv(p.input(1 << 22, 3, 3)); });
}

}  // namespace

std::vector<WorkloadPlan> other_plans(const fm::jit::Target& target) {
  Planner p(target, false);
  add_stencils(p);
  add_folds(p);
  add_writes(p);
  add_products(p);
  add_recurrences(p);
  return std::move(p.plans);
}

}  // namespace pins
