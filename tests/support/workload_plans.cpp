#include "support/workload_plans.hpp"

#include "bench/formulas.hpp"
#include "runtime/evaluate.hpp"

using namespace bench::formulas;

fm::detail::Ref unread_array(fm::detail::DType type, const fm::detail::Dims& shape) {
  alignas(16) static std::byte never_read;
  return fm::detail::stored(type, shape, {&never_read, [](std::byte* /*unowned*/) {}}, fm::Device::cpu());
}

void Planner::add_roots(const std::string& name, std::span<const fm::detail::Ref> roots, int fewest, int most) {
  fm::runtime::with_tape({roots}, [&](const fm::plan::Tape& tape) {
    plans.push_back({name, fewest, most, fm::plan::make_plan(tape.key(), target_)});
  });
}

std::vector<WorkloadPlan> workload_plans(const fm::jit::Target& target, bool odd) {
  Planner p(target, odd);
  const auto vector = [&] { return p.input(1 << 26); };
  const auto square = [&] { return p.input(8192, 8192); };
  const auto rows = [&] { return p.input(16384, 4096); };
  const auto body = [&] { return p.input(16384); };
  const auto grid = [&] { return p.input(256, 256); };
  fm::Random rng{1};

  p.add("scale", [&] { return scale(vector()); });
  p.add("triad", [&] { return triad(vector(), vector()); });
  p.add("chain", [&] { return chain(vector(), vector(), vector(), vector()); });
  p.add("bias_gelu", [&] { return bias_gelu(square(), p.input(8192)); });
  p.add("black_scholes", [&] { return black_scholes(vector(), vector(), vector()); });
  p.add("adam", [&] { return adam(vector(), vector(), vector(), vector()); });
  p.add("bias_gelu_bf16", [&] { return bias_gelu(p.input<fm::bfloat16>(8192, 8192), p.input<fm::bfloat16>(8192)); });
  p.add("complex_mag",
        [&] { return complex_mag(p.input<std::complex<float>>(1 << 26), p.input<std::complex<float>>(1 << 26)); });
  p.add("mandelbrot", [&] { return mandelbrot(p.input(4096, 4096), p.input(4096, 4096)); });
  p.add("transpose_add", [&] { return transpose_add(square(), square()); });
  p.add("jacobi", [&] { return jacobi(square()); });
  p.add("gather_rows", [&] { return gather_rows(p.input(262144, 256), p.input<std::int32_t>(262144)); });
  p.add("dropout", [&] { return dropout(vector(), rng); });
  p.add("sq_distance", [&] { return sq_distance(vector(), vector()); });
  p.add("column_dot", [&] { return column_dot(square(), square()); });
  p.add("monte_carlo", [&] { return monte_carlo(p.extent(1 << 28), rng); });
  p.add("softmax", [&] { return bench::formulas::softmax(rows()); });
  p.add("softmax_narrow", [&] { return bench::formulas::softmax(p.input(6710886, 10)); });
  p.add("softmax_wide", [&] { return bench::formulas::softmax(p.input(512, 131072)); });
  p.add("layer_norm", [&] { return layer_norm(rows(), p.input(4096), p.input(4096)); });
  p.add("standardize", [&] { return standardize(p.input(1 << 20, 64)); }, 2, 2);
  p.add("row_cumsum", [&] { return row_cumsum(rows()); });
  p.add("nearest", [&] { return nearest(p.input(1 << 20, 16), p.input(64, 16)); });
  p.add("nbody", [&] { return nbody(body(), body(), body(), body()); });
  p.add("small_triad", [&] { return triad(p.input(1024), p.input(1024)); });
  p.add("cg", [&] { return cg(grid(), grid(), grid()); }, 200, 210);
  p.add("heat", [&] { return heat(square()); }, 4, 4);
  return std::move(p.plans);
}
