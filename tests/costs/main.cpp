// Plans random loops at full size without running them, and fails if one takes much more memory than it does with an
// `eval` after each turn.

#include <fmt/format.h>

#include "dry_device.hpp"
#include "loops.hpp"

namespace costs {
namespace {

std::int64_t peak_of(const Loop& loop, bool eager) {
  DryDevice& device = DryDevice::instance();
  device.peak_bytes = 0;
  loop.run(eager);
  if (device.bytes_in_use != 0) throw std::logic_error("a loop left memory behind");
  return device.peak_bytes;
}

bool keeps_its_bound(std::uint64_t seed) {
  const Loop loop(seed);
  const std::int64_t eager = peak_of(loop, true);
  const std::int64_t lazy = peak_of(loop, false);
  if (lazy <= 2 * eager + (32 << 20)) return true;
  fmt::print("seed {}: {} MiB against {} with eval, in {}\n", seed, lazy >> 20, eager >> 20, loop.describe());
  return false;
}

}  // namespace
}  // namespace costs

int main(int count, char** arguments) try {
  if (count != 4 || !costs::DryDevice::instance().plan_for(arguments[1]))
    throw std::invalid_argument("usage: fusemat_costs h100|cpu FIRST_SEED COUNT");
  const int first = std::stoi(arguments[2]);
  const int loops = std::stoi(arguments[3]);
  int kept = 0;
  for (int seed = first; seed < first + loops; ++seed) kept += costs::keeps_its_bound(seed) ? 1 : 0;
  fmt::print("{} of {} loops keep their bound\n", kept, loops);
  return kept == loops ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
