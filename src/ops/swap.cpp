// Whether two parts can exchange their elements.

#include <functional>
#include <map>

#include "ops/rules.hpp"

namespace fusemat::detail::ops {
namespace {

/// For each length of step, longest first, how many such steps may be taken.
using Steps = std::map<std::int64_t, std::int64_t, std::greater<>>;

/// Whether some of the steps from `next` on, which come to `total` in all, add up to `distance`.
bool can_cover(std::int64_t distance, Steps::const_iterator next, std::int64_t total) {
  if (distance < 0 || distance > total) return false;
  if (total == 0) return true;
  const auto [length, most] = *next++;
  const std::int64_t rest = total - length * most;
  for (std::int64_t count = std::min(most, distance / length); count >= 0 && distance - count * length <= rest;
       --count) {
    if (can_cover(distance - count * length, next, rest)) return true;
  }
  return false;
}

/// The two meet if steps up from the lowest element of `a` and down from the highest of `b` cover the distance between.
bool overlap(const Footprint& a, const Footprint& b) {
  Steps steps;
  std::int64_t distance = b.first - a.first;
  std::int64_t total = 0;
  for (int axis = 0; axis < a.shape.size(); ++axis) {
    const std::int64_t most = a.shape[axis] - 1;
    if (most == 0) continue;
    for (const std::int64_t stride : {-a.strides[axis], b.strides[axis]}) {
      steps[std::abs(stride)] += most;
      total += std::abs(stride) * most;
      distance += std::max<std::int64_t>(stride, 0) * most;
    }
  }
  return can_cover(distance, steps.begin(), total);
}

bool coincide(const Footprint& a, const Footprint& b) {
  for (int axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return a.first == b.first;
}

}  // namespace

void require_exchangeable(const Footprint& a, const Footprint& b) {
  if (a.shape != b.shape) {
    fail<ShapeError>("swap", "the shapes {} and {} differ", shape_text(a.shape), shape_text(b.shape));
  }
  if (a.array == b.array && element_count(a.shape) > 0 && !coincide(a, b) && overlap(a, b)) {
    fail<ValueError>("swap", "the two parts overlap, so they cannot exchange their elements");
  }
}

}  // namespace fusemat::detail::ops
