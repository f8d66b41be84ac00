// Plans random loops at full size without running them, and prints a line for each bound that one breaks. It fails
// unless a file of earlier output, if one is given, has a line for the same target, seed and bound.

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "bounds.hpp"
#include "dry_device.hpp"

namespace costs {
namespace {

/// The lines up to their first colons.
std::set<std::string> headings_in(const char* path) {
  std::ifstream file(path);
  if (!file) throw std::invalid_argument(fmt::format("cannot read {}", path));
  std::set<std::string> headings;
  for (std::string line; std::getline(file, line);) headings.insert(line.substr(0, line.find(':')));
  return headings;
}

/// The figures and the statements of a loop that still breaks `bound`, and from which nothing more can be left out.
std::string simplest(const Loop& loop, const Bound& bound, const std::string& figures) {
  for (const Loop& simpler : loop.simpler()) {
    Trial trial(simpler);
    if (const auto breach = bound.breach(trial)) return simplest(simpler, bound, *breach);
  }
  return fmt::format("{}, in {}", figures, loop.describe());
}

/// Whether every breach is `known`.
bool test(std::string_view target, int first, int loops, const std::set<std::string>& known) {
  std::map<std::string_view, int> broken;
  int unknown = 0;
  for (int seed = first; seed < first + loops; ++seed) {
    Trial trial{Loop(seed)};
    for (const Bound& bound : bounds) {
      const auto breach = bound.breach(trial);
      if (!breach) continue;
      ++broken[bound.name];
      const std::string heading = fmt::format("{} seed {}, {}", target, seed, bound.name);
      const bool is_known = known.contains(heading);
      unknown += is_known ? 0 : 1;
      fmt::print("{}: {}\n", heading, is_known ? *breach + " (known)" : simplest(trial.loop(), bound, *breach));
      std::fflush(stdout);
    }
  }
  for (const Bound& bound : bounds)
    fmt::print(stderr, "{}: {} of {} loops keep the bound\n", bound.name, loops - broken[bound.name], loops);
  return unknown == 0;
}

}  // namespace
}  // namespace costs

int main(int count, char** arguments) try {
  if ((count != 4 && count != 5) || !costs::DryDevice::instance().plan_for(arguments[1]))
    throw std::invalid_argument("usage: fusemat_costs h100|cpu FIRST_SEED COUNT [KNOWN_BREACHES]");
  const auto known = count == 5 ? costs::headings_in(arguments[4]) : std::set<std::string>{};
  return costs::test(arguments[1], std::stoi(arguments[2]), std::stoi(arguments[3]), known) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
