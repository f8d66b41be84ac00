#include "support/workload_plans.hpp"

#include "bench/formulas.hpp"
#include "graph/window.hpp"
#include "runtime/evaluate.hpp"

namespace {

using namespace bench::formulas;
using fm::detail::Dims;

class Planner {
 public:
  Planner(const fm::jit::Target& target, bool odd) : target_(target), odd_(odd) {}

  [[nodiscard]] std::int64_t extent(std::int64_t even) const { return odd_ && even > 64 ? even - 1 : even; }

  template <class T = float, class... Extents>
  [[nodiscard]] fm::Array<T, sizeof...(Extents)> input(Extents... extents) const {
    alignas(16) static std::byte never_read;
    const Dims shape{extent(extents)...};
    return fm::Array<T, sizeof...(Extents)>(
        fm::detail::stored(fm::detail::dtype_of<T>, shape, {fm::detail::Buffer(), &never_read}, fm::Device::cpu()));
  }

  template <class Results>
  void add(const char* name, const Results& results, int fewest = 1, int most = 1) {
    std::vector<fm::detail::Ref> roots;
    fm::detail::collect_roots(roots, results);
    fm::runtime::with_tape({roots}, [&](const fm::plan::Tape& tape) {
      plans.push_back({name, fewest, most, fm::plan::make_plan(tape.key(), target_)});
    });
  }

  std::vector<WorkloadPlan> plans;

 private:
  fm::jit::Target target_;
  bool odd_;
  fm::UseDevice on_cpu_{fm::Device::cpu()};
  fm::detail::Window::Pause nothing_runs_;
};

}  // namespace

std::vector<WorkloadPlan> workload_plans(const fm::jit::Target& target, bool odd) {
  Planner p(target, odd);
  const auto vector = [&] { return p.input(1 << 26); };
  const auto square = [&] { return p.input(8192, 8192); };
  const auto rows = [&] { return p.input(16384, 4096); };
  const auto body = [&] { return p.input(16384); };
  const auto grid = [&] { return p.input(256, 256); };
  fm::Random rng{1};
  // Each result is named first, so that the formula's arguments and temporaries have gone when it is planned.
  const auto add = [&](const char* name, const auto& formula, int fewest = 1, int most = 1) {
    const auto results = formula();
    p.add(name, results, fewest, most);
  };

  add("scale", [&] { return scale(vector()); });
  add("triad", [&] { return triad(vector(), vector()); });
  add("chain", [&] { return chain(vector(), vector(), vector(), vector()); });
  add("bias_gelu", [&] { return bias_gelu(square(), p.input(8192)); });
  add("black_scholes", [&] { return black_scholes(vector(), vector(), vector()); });
  add("adam", [&] { return adam(vector(), vector(), vector(), vector()); });
  add("bias_gelu_bf16", [&] { return bias_gelu(p.input<fm::bfloat16>(8192, 8192), p.input<fm::bfloat16>(8192)); });
  add("complex_mag",
      [&] { return complex_mag(p.input<std::complex<float>>(1 << 26), p.input<std::complex<float>>(1 << 26)); });
  add("mandelbrot", [&] { return mandelbrot(p.input(4096, 4096), p.input(4096, 4096)); });
  add("transpose_add", [&] { return transpose_add(square(), square()); });
  add("jacobi", [&] { return jacobi(square()); });
  add("gather_rows", [&] { return gather_rows(p.input(262144, 256), p.input<std::int32_t>(262144)); });
  add("dropout", [&] { return dropout(vector(), rng); });
  add("sq_distance", [&] { return sq_distance(vector(), vector()); });
  add("column_dot", [&] { return column_dot(square(), square()); });
  add("monte_carlo", [&] { return monte_carlo(p.extent(1 << 28), rng); });
  add("softmax", [&] { return bench::formulas::softmax(rows()); });
  add("softmax_narrow", [&] { return bench::formulas::softmax(p.input(6710886, 10)); });
  add("softmax_wide", [&] { return bench::formulas::softmax(p.input(512, 131072)); });
  add("layer_norm", [&] { return layer_norm(rows(), p.input(4096), p.input(4096)); });
  add("standardize", [&] { return standardize(p.input(1 << 20, 64)); }, 2, 2);
  add("row_cumsum", [&] { return row_cumsum(rows()); });
  add("nearest", [&] { return nearest(p.input(1 << 20, 16), p.input(64, 16)); });
  add("nbody", [&] { return nbody(body(), body(), body(), body()); });
  add("small_triad", [&] { return triad(p.input(1024), p.input(1024)); });
  add("cg", [&] { return cg(grid(), grid(), grid()); }, 200, 210);
  add("heat", [&] { return heat(square()); }, 4, 4);
  return std::move(p.plans);
}
