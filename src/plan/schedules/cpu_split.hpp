#pragma once

// What the CPU's splits have in common. There a "block" is a piece of work for one core, and lanes are a loop that the
// compiler vectorises. The pieces depend only on the shapes, so results do not depend on the number of threads.

#include "plan/schedules/split.hpp"

namespace fusemat::plan {

using tuning::core_elements, tuning::vector_lanes, tuning::wide_lanes;

/// Four vectors of floats hide each other's latency, and fill one of bytes, but leave too much of a short row idle.
constexpr int cpu_lanes_for(std::int64_t extent) {
  return extent >= 192 || extent % wide_lanes == 0 ? wide_lanes : vector_lanes;
}

/// Loops over the outer axes, fastest first, until a block has about `elements`.
void fill_block(Split& split, const Profile& profile, std::int64_t elements);

/// Keeps nested axes inside threads, and leaves the rest to `split_axes`.
Split split_for_cpu(const Profile& profile, void (*split_axes)(Split&, const Profile&));

}  // namespace fusemat::plan
