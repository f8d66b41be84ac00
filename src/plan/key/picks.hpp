#pragma once

// What the tape can tell from where a pick lies. It takes `part` from an axis of the extent `whole`.

#include <cstdlib>

#include "plan/graph.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {

using detail::Node;
using detail::Pick;
using detail::Picks;
using detail::Ref;

inline const Picks& picks_of(const Node& node) { return std::get<Picks>(node.attribute); }

inline std::int64_t count_of(const Pick& pick, const Dims& part) { return pick.axis < 0 ? 1 : part[pick.axis]; }

/// The lowest position that it takes, and the highest.
inline std::pair<std::int64_t, std::int64_t> ends_of(const Pick& pick, const Dims& part) {
  const std::int64_t last = pick.start + (count_of(pick, part) - 1) * pick.step;
  return {std::min(pick.start, last), std::max(pick.start, last)};
}

inline bool trims_ends(const Pick& pick, std::int64_t whole, const Dims& part) {
  const std::int64_t kept = count_of(pick, part);
  return whole - kept <= tuning::longest_trim && 2 * kept > whole && std::abs(pick.step) == 1;
}

/// Whether it leaves out no more than one of the slices of a long filter does.
inline bool is_tap(const Pick& pick, std::int64_t whole, const Dims& part) {
  const std::int64_t kept = count_of(pick, part);
  return whole - kept < std::min(kept, tuning::longest_sequential_sum) && pick.step == 1 &&
         element_count(part) >= tuning::fewest_filtered;
}

inline bool lies_at_an_end(const Pick& pick, std::int64_t whole, const Dims& part) {
  const auto [low, high] = ends_of(pick, part);
  return whole >= tuning::long_axis && (high < tuning::wall_depth || low >= whole - tuning::wall_depth);
}

inline bool picks_channels(std::int64_t whole, const Node& part) {
  const std::int64_t most = part.shape.size() >= 2 ? tuning::long_axis - 1 : tuning::line_channels;
  return whole <= most && part.size() >= tuning::channel_elements;
}

/// Whether two parts of one array have no element in common, as their ends show along some axis.
inline bool lie_apart(const Picks& a, const Dims& a_part, const Picks& b, const Dims& b_part) {
  for (int axis = 0; axis < a.size(); ++axis) {
    const auto [a_low, a_high] = ends_of(a[axis], a_part);
    const auto [b_low, b_high] = ends_of(b[axis], b_part);
    if (a_high < b_low || b_high < a_low) return true;
  }
  return false;
}

}  // namespace fusemat::plan
