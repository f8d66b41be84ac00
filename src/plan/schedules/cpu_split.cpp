#include "plan/schedules/cpu_split.hpp"

namespace fusemat::plan {
namespace {

/// Masks halve the speed of a loop, and code without them takes half as long again to compile.
void peel(Axis& vector, const Profile& profile) {
  const bool is_plain_flat_map = profile.outer.size() == 1 && profile.inner < 0 && !profile.stencil;
  vector.peeled = !is_plain_flat_map && vector.lanes <= wide_lanes && vector.run().literal >= 2 * vector.tile();
}

}  // namespace

void fill_block(Split& split, const Profile& profile, std::int64_t elements) {
  std::vector<int> order = profile.outer;
  std::ranges::stable_partition(order, [&](int axis) { return axis == split.vector_axis; });
  for (const int index : order) {
    Axis& axis = split.axes[index];
    if (!axis.looped && (axis.tile() < profile.extent(index) || axis.lanes > 1)) loop_over(axis, elements);
    elements = std::max<std::int64_t>(
        1, elements / std::min(profile.extent(index), axis.looped ? axis.share.literal : axis.tile()));
  }
}

Split split_for_cpu(const Profile& profile, void (*split_axes)(Split&, const Profile&)) {
  Split split{profile.axes(), profile.fastest};
  for (Axis& axis : split.axes) {
    if (axis.role == Axis::Role::Nested) run_in_thread(axis);
  }
  split_axes(split, profile);
  if (split.vector_axis >= 0) peel(split.axes[split.vector_axis], profile);
  return split;
}

}  // namespace fusemat::plan
