// Plans random loops at full size without running them, and prints a line for each bound that one breaks.

#include <fmt/format.h>

#include <map>

#include "bounds.hpp"
#include "dry_device.hpp"

namespace costs {
namespace {

/// The figures and the statements of a loop that still breaks `bound`, and from which nothing more can be left out.
std::string simplest(const Loop& loop, const Bound& bound, const std::string& figures) {
  for (const Loop& simpler : loop.simpler()) {
    Trial trial(simpler);
    if (const auto breach = bound.breach(trial)) return simplest(simpler, bound, *breach);
  }
  return fmt::format("{}, in {}", figures, loop.describe());
}

/// Whether all keep every bound.
bool test(std::string_view target, int first, int loops) {
  std::map<std::string_view, int> broken;
  bool passes = true;
  for (int seed = first; seed < first + loops; ++seed) {
    Trial trial{Loop(seed)};
    for (const Bound& bound : bounds) {
      const auto breach = bound.breach(trial);
      if (!breach) continue;
      ++broken[bound.name];
      passes = false;
      fmt::print("{} seed {}, {}: {}\n", target, seed, bound.name, simplest(trial.loop(), bound, *breach));
      std::fflush(stdout);
    }
  }
  for (const Bound& bound : bounds)
    fmt::print(stderr, "{}: {} of {} loops keep the bound\n", bound.name, loops - broken[bound.name], loops);
  return passes;
}

}  // namespace
}  // namespace costs

int main(int count, char** arguments) try {
  if (count != 4 || !costs::DryDevice::instance().plan_for(arguments[1]))
    throw std::invalid_argument("usage: fusemat_costs h100|cpu FIRST_SEED COUNT");
  return costs::test(arguments[1], std::stoi(arguments[2]), std::stoi(arguments[3])) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
