#pragma once

// How a strip is dealt out. A sweep trades memory traffic for arithmetic in its margins, and for registers or cache.

#include "plan/schedules/profile.hpp"
#include "plan/schedules/split.hpp"

namespace fusemat::plan {

/// What a lowered sweep does and keeps for each point.
struct SweepNeeds {
  explicit SweepNeeds(const Profile& profile);

  int lanes_axis;
  int walked = -1, exchanged = -1;

  // In 32-bit words.
  double kept = 0;  ///< in delay lines, and on the CPU for any other use
  double loaded = 0, stored = 0;
  double shuffled = 0;     ///< along the lanes
  double passed = 0;       ///< along the exchanged axis
  double most_passed = 0;  ///< by any one shift

  int totals = 0;
  double loaded_bytes = 0, stored_bytes = 0;
  double work = 0;      ///< as in `cost_of`
  double row_work = 0;  ///< that all the lanes of a row share

  /// How many bytes go to and from memory in all, if blocks load each point `overlap` times. Neighbours load their
  /// margins at about the same time, so the cache serves half of those.
  [[nodiscard]] double traffic(const Profile& profile, double overlap) const {
    return magnitude(profile.rows) * (loaded_bytes * (1 + overlap) / 2 + stored_bytes);
  }

 private:
  void add(const Instruction& instruction, bool is_everywhere);
};

/// By models that need only rank tiles, and sweeps against single steps.
struct Estimate {
  double microseconds = 0;
  double compile_time = 0;  ///< in milliseconds
};

struct Tile {
  Split split;
  Estimate estimate{};
  bool fits = false;  ///< the room that a block has, and the bound on code

  /// Of tiles that do not fit, the last one tried stands, so the smallest should come last.
  void consider(Tile other) {
    if (!fits || (other.fits && other.estimate.microseconds < estimate.microseconds)) *this = std::move(other);
  }
};

Tile tile_for_gpu(const Profile& profile, const SweepNeeds& needs, const jit::Target& target);
Tile tile_for_cpu(const Profile& profile, const SweepNeeds& needs, const jit::Target& target);

inline Tile best_tile(const Profile& profile, const jit::Target& target) {
  return (target.is_gpu() ? tile_for_gpu : tile_for_cpu)(profile, SweepNeeds(profile), target);
}

}  // namespace fusemat::plan
