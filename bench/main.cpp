#include <fusemat/fusemat.hpp>

#include "programs.hpp"

namespace {

namespace fm = fusemat;
using bench::describe, bench::Program, bench::Workload;

/// `program`, with its formula written under `Scope{setting}`.
template <class Scope>
Program under(bool setting, const Program& program) {
  const auto scoped = [setting](const auto& work) {
    return [=] {
      const Scope scope{setting};
      return work();
    };
  };
  return {scoped(program.call), scoped(program.results)};
}

Program unfused(const Workload& workload) { return under<fm::Fusion>(false, fusemat_program(workload)); }

std::optional<Program> fast(const Workload& workload) {
  if (!workload.has_fast_form) return std::nullopt;
  return under<fm::FastMath>(true, fusemat_program(workload));
}

bench::Counts counts() {
  const fm::Stats now = fm::stats();
  return {now.launches, now.compiles};
}

}  // namespace

int main(int argc, char** argv) {
  const auto wait = [] { fm::synchronize(); };
  const std::vector<bench::Peer> peers{
      {"fusemat", bench::fusemat_program, wait, counts, describe, unfused},
      {"fusemat-fast", fast, wait, counts, describe},
      {"fusemat-unfused", unfused, wait, counts, describe, bench::fusemat_program},
  };
  return bench::run(argc, argv, peers, fm::current_device().is_cuda() ? 0 : 2);
}
