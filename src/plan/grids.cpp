#include "plan/grids.hpp"

#include <algorithm>

namespace fusemat::plan {
namespace {

/// Of the box that `slices` pick out of `whole`.
Locality locality_of_box(const Slices& slices, const Dims& whole, const Dims& part) {
  bool is_thin = false;
  bool is_trimmed = false;
  int last_long_axis = -1;
  Dims picked = Dims::filled(part.size(), 1);
  for (int axis = 0; axis < whole.size(); ++axis) {
    const Slice& slice = slices[axis];
    const std::int64_t extent = slice.axis < 0 ? 1 : part[slice.axis];
    if (extent > 1 && std::exchange(picked[slice.axis], extent) > 1) return Locality::Far;  // a diagonal
    if (is_long(extent) && std::exchange(last_long_axis, slice.axis) > slice.axis) return Locality::Far;
    is_thin = is_thin || (slice.word >= 0 && whole[axis] > 1);
    if (!is_long(whole[axis])) continue;
    is_thin = is_thin || !is_long(extent) || slice.step != 1 || whole[axis] - extent > tuning::longest_trim;
    is_trimmed = is_trimmed || extent != whole[axis];
  }
  if (is_thin) return picked == part ? Locality::Part : Locality::Far;
  if (grid_of(picked) != grid_of(part)) return Locality::Far;
  return is_trimmed ? Locality::Shifted : Locality::Here;
}

bool is_short_extension(const Value& extension, const Dims& whole) {
  const int axis = extended_axis(extension, whole);
  const Slice& slice = extension.slices[axis];
  const std::int64_t margin = std::max(-slice.start, slice.start + extension.shape[axis] - whole[axis]);
  return is_long(whole[axis]) && slice.word < 0 && margin <= tuning::wall_depth;
}

}  // namespace

Dims extents_from(std::int64_t shortest, const Dims& shape) {
  Dims kept;
  for (const std::int64_t extent : shape) {
    if (extent >= shortest) kept.push_back(extent);
  }
  return kept;
}

bool are_alike(const Dims& a, const Dims& b) {
  return std::ranges::equal(a, b,
                            [](std::int64_t x, std::int64_t y) { return std::abs(x - y) <= tuning::longest_trim; });
}

Locality locality_of(const Graph& graph, const Value& user, int operand) {
  const Dims& shape = graph.operand(user, operand).shape;
  if (user.in_place || user.batch != 0 || !user.mode.fused || has_late_length(user.slices) || !user.lengths.empty())
    return Locality::Far;
  if (user.op == Op::Paste && operand == 1) {
    // A patch is computed where it is put, so its place shifts nothing.
    const Locality box = grid_of(user.shape).empty() ? Locality::Far : locality_of_box(user.slices, user.shape, shape);
    return box == Locality::Shifted ? Locality::Here : box;
  }

  const Dims grid = grid_of(shape);
  if (grid.empty()) return Locality::Far;
  if (user.op == Op::View) return locality_of_box(user.slices, shape, user.shape);
  if (is_extension(user.op)) return is_short_extension(user, shape) ? Locality::Shifted : Locality::Far;

  const bool folds = user.op == Op::Reduce && user.chunk == 0 && !finds_position(user.along.fold);
  if (folds && user.size() == 1) return Locality::Total;
  const bool keeps_axes = user.op == Op::Reshape && extents_from(2, shape) == extents_from(2, user.shape);
  const bool is_pointwise = folds || keeps_axes || is_elementwise(user.op) || user.op == Op::Paste;
  return is_pointwise && grid == grid_of(user.shape) ? Locality::Here : Locality::Far;
}

}  // namespace fusemat::plan
