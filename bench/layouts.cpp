// How near a plain copy each of the layouts comes. It prints JSON lines, and fails if a smaller case differs from what
// the CPU gives with a kernel for each operation. Arguments are patterns for the names to run.

#include "layouts.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <chrono>

namespace {

using namespace bench::layouts;

constexpr int calls = 10;

void check(const Layout& layout) {
  constexpr Index bytes = 1'234'567;
  const std::vector<double> found = layout.prepare(bytes).result().to_vector();
  const fm::UseDevice on_cpu{fm::Device::cpu()};
  const fm::Fusion unfused{false};
  if (found != layout.prepare(bytes).result().to_vector()) throw fm::Error(fmt::format("{} differs", layout.name));
}

void report(const Layout& layout, Index bytes) {
  const Work work = layout.prepare(bytes);
  std::array<double, 5> times{};
  const std::int64_t launches = fm::stats().launches;
  for (double& time : times) {
    fm::synchronize();
    const auto begin = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work.call();
    fm::synchronize();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin).count() / calls;
  }
  std::ranges::sort(times);
  fmt::print(R"({{"peer": "fusemat-layouts", "workload": "{}", "us": {:.1f}, "bytes": {}, "kernels": {}}}{})",
             layout.name, times[times.size() / 2], work.bytes,
             (fm::stats().launches - launches) / std::ssize(times) / calls, '\n');
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<const char*> patterns(argv + 1, argv + argc);
  for (const Layout& layout : all_layouts()) {
    const auto names_it = [&](const char* pattern) { return fnmatch(pattern, layout.name.c_str(), 0) == 0; };
    if (!patterns.empty() && std::ranges::none_of(patterns, names_it)) continue;
    check(layout);
    report(layout, fm::current_device().is_cuda() ? 256 << 20 : 16 << 20);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
