#include "plan/lower/widen.hpp"

#include <bit>
#include <numeric>

namespace fusemat::plan {
namespace {

/// Whether the lanes of a wide access that lie past the end of its axis can do no harm. Leaving out the code for a
/// partial group takes a quarter off the time that NVRTC needs for a map, and a fifth off the time that a CPU runs it.
bool may_overhang(const Builder& builder, const Instruction& access) {
  const Axis& axis = builder.kernel.axes[access.axis];
  const std::int64_t size = builder.bindings[access.parameter].padded_size;
  const bool is_one_piece = std::has_single_bit(static_cast<unsigned>(axis.lanes)) &&
                            builder.alignment(access.index, no_id, axis.lanes) == axis.lanes &&
                            axis.lanes * size_of(access.type) <= jit::padding_bytes(builder.kernel.dialect);
  if (builder.kernel.sweep || axis.role == Axis::Role::Staging || !axis.ragged || size == 0 || !is_one_piece ||
      builder.kernel.has_guard_for_each_lane(access))
    return false;
  if (access.code == Code::Load) return access.type != DType::Bool;  // of which not every byte is a value
  return access.index == index_of(builder.find(Code::Coord, access.axis)) && axis.extent.literal == size;
}

}  // namespace

void widen(const Builder& builder, Instruction& access) {
  const jit::Kernel& kernel = builder.kernel;
  const bool on_gpu = kernel.dialect == jit::Dialect::Cuda;
  for (int axis = 0; axis < kernel.axis_count() && !access.scatters; ++axis) {
    const Id lane = builder.find(Code::Lane, axis);
    const std::int64_t step = stride_of(access.index, lane);
    const bool in_lines = kernel.is_in_lines(access, axis);
    if (step != 1 && (step != -1 || !in_lines)) continue;
    jit::Varies rest = builder.varies(access.index - index_of(lane) * step);
    const bool masks_lanes = (access.code == Code::Load || kernel.sweep) && kernel.vectorises(access) && !in_lines;
    if (access.guard != no_id && !masks_lanes) rest |= kernel[access.guard].varies;
    const int limit = std::gcd(kernel.axes[axis].lanes, builder.pointer_alignment(access));
    const int width = on_gpu ? static_cast<int>(builder.alignment(access.index, lane, limit)) : 1;
    if ((rest & jit::lane_bit(axis)) != 0 || (on_gpu && width == 1 && !in_lines)) continue;
    access.axis = axis;
    access.width = step == 1 ? width : -1;
    access.index = access.index - index_of(lane) * step;
    access.overhangs = !in_lines && may_overhang(builder, access);
    return;
  }
}

}  // namespace fusemat::plan
