// Prints how an H100 and the CPU would run a set of programs, without running them. A test compares that with
// plans.txt, so that any change of schedule, split, bytes or text shows without a card.

#include <fmt/format.h>

#include "describe.hpp"
#include "differential/generate.hpp"
#include "differential/library.hpp"
#include "programs.hpp"

namespace pins {
namespace {

constexpr int seeds = 60;

/// Spans run at once, and the name of a Function holds a hash that depends on Boost's version.
bool can_be_pinned(const differential::Program& program) {
  return std::ranges::none_of(program.statements, [](const differential::Statement& statement) {
    return statement.action == differential::Action::Memory || statement.op == differential::Op::Call;
  });
}

std::vector<WorkloadPlan> seeded_plans(const fusemat::jit::Target& target) {
  Planner planner(target, false);
  for (int seed = 1; seed <= seeds; ++seed) {
    const differential::Program program = differential::generate(seed, target.multiprocessors, false, {});
    if (!can_be_pinned(program)) continue;
    differential::record(
        program, [&](const differential::Statement& input) { return unread_array(input.type, input.shape); },
        [&](std::span<const fusemat::detail::Ref> roots) { planner.add_roots(fmt::format("seed_{}", seed), roots); });
  }
  return std::move(planner.plans);
}

void print_all(std::string_view device, const fusemat::jit::Target& target) {
  const auto print = [&](const std::vector<WorkloadPlan>& plans, std::string_view suffix = "") {
    for (const WorkloadPlan& each : plans) {
      fmt::print("{}", describe(fmt::format("{} {}{}", device, each.name, suffix), each.plan));
    }
  };
  print(workload_plans(target, false));
  print(workload_plans(target, true), "_odd");
  print(other_plans(target));
  print(seeded_plans(target));
}

}  // namespace
}  // namespace pins

int main() try {
  pins::print_all("h100", fusemat::jit::reference_gpu);
  pins::print_all("cpu", {});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
