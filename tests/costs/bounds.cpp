#include "bounds.hpp"

#include <fmt/format.h>

#include "dry_device.hpp"

namespace costs {
namespace {

using Breach = std::optional<std::string>;

std::string in_mebibytes(std::int64_t lazy, std::int64_t eager) {
  return fmt::format("{:.2f} times, {} MiB against {}", static_cast<double>(lazy) / static_cast<double>(eager),
                     lazy >> 20, eager >> 20);
}

Breach of_memory(Trial& trial) {
  const std::int64_t lazy = trial.lazy().peak_bytes;
  const std::int64_t eager = trial.eager().peak_bytes;
  return lazy <= 2 * eager + (32 << 20) ? Breach() : in_mebibytes(lazy, eager);
}

/// A late length counts at its capacity, which shows in a loop that moves next to nothing.
Breach of_bytes(Trial& trial) {
  const std::int64_t lazy = trial.lazy().bytes_moved;
  const std::int64_t eager = trial.eager().bytes_moved;
  return 10 * lazy <= 11 * eager || lazy < 4096 ? Breach() : in_mebibytes(lazy, eager);
}

Breach of_one_compile(Trial& trial) {
  const double longest = trial.lazy().longest_compile;
  return longest < 1000 ? Breach() : fmt::format("about {:.0f} ms", longest);
}

Breach of_all_compiles(Trial& trial) {
  const Costs& lazy = trial.lazy();
  const double eager = trial.eager().all_compiles;
  if (lazy.all_compiles <= eager + 2000) return {};
  return fmt::format("about {:.0f} ms for {} kernels, against {:.0f}", lazy.all_compiles, lazy.kernels, eager);
}

/// No slice doubles or halves in the later turns. In the very last one it may be the whole axis, and so no slice.
Breach of_plans(Trial& trial) {
  constexpr int settled_after = 1500;
  constexpr int turns = 2000;
  Meter meter;
  std::int64_t early = 0;
  std::int64_t all = 0;
  trial.loop().with_turns(turns).run(false, meter, [&](int turn) {
    if (turn == settled_after) early = meter.plans();
    if (turn == turns - 2) all = meter.plans();
  });
  return all == early ? Breach()
                      : fmt::format("{} by turn {}, and {} by turn {}", early, settled_after, all, turns - 2);
}

}  // namespace

Costs Trial::run(bool eager) const {
  Meter meter;
  loop_.run(eager, meter);
  if (DryDevice::instance().bytes_in_use != 0) throw std::logic_error("a loop left memory behind");
  return meter.costs();
}

const std::array<Bound, 5> bounds{{{"memory", of_memory},
                                   {"bytes", of_bytes},
                                   {"one compile", of_one_compile},
                                   {"all compiles", of_all_compiles},
                                   {"plans", of_plans}}};

}  // namespace costs
