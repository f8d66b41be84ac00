// What running several steps in one pass gains on each stencil: a plain loop against an `eval` after every step.
// It prints JSON lines, and fails if the two differ in any bit.

#include "stencils.hpp"

#include <algorithm>
#include <chrono>

namespace {

using namespace bench::formulas;

constexpr int steps = 24;

void report(const Stencil& stencil, const Fields& start, bool one_by_one) {
  std::array<double, 5> times{};
  const std::int64_t launches = fm::stats().launches;
  for (double& time : times) {
    fm::synchronize();
    const auto begin = std::chrono::steady_clock::now();
    (void)stencil.run(start, steps, one_by_one);
    fm::synchronize();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin).count();
  }
  std::ranges::sort(times);
  fmt::print(R"({{"peer": "fusemat-{}", "workload": "stencil_{}_{}", "us": {:.1f}, "kernels": {}}}{})",
             one_by_one ? "single-steps" : "loop", stencil.name, start[0].rows(), times[times.size() / 2],
             (fm::stats().launches - launches) / std::ssize(times), '\n');
}

}  // namespace

int main() try {
  const int side = fm::current_device().is_cuda() ? 8192 : 2048;
  fm::Random rng{1};
  for (const int extent : {side, side - 1}) {
    const Fields start{eval(rng.uniform<float>({extent, extent})), eval(rng.uniform<float>({extent, extent}))};
    for (const Stencil& stencil : stencils) {
      const Fields loop = stencil.run(start, steps, false);
      const Fields single = stencil.run(start, steps, true);
      if (!all_of((loop[0] == single[0]) & (loop[1] == single[1])))
        throw fm::Error(fmt::format("{} differs", stencil.name));
      for (const bool one_by_one : {false, true}) report(stencil, start, one_by_one);
    }
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
