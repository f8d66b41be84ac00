#include "plan/schedules/cpu_split.hpp"
#include "plan/schedules/map.hpp"

namespace fusemat::plan {

void MapSchedule::split_on_cpu(Split& split, const Profile& profile) {
  if (profile.outer.empty()) return;
  // Too short a row leaves most lanes idle, so it is unrolled and the lanes go down the column.
  if (profile.outer.size() > 1 && profile.fastest == profile.outer[0] && profile.extent(profile.fastest) <= 4) {
    run_in_thread(split.axes[profile.fastest]);
    split.vector_axis = profile.outer[1];
  }
  // One kernel serves a flat array of any size, whose last group of lanes lies in its padding.
  const int flat_lanes =
      std::min(wide_lanes, jit::padding_bytes(jit::Dialect::Cpu) / profile.widest(split.vector_axis));
  split.axes[split.vector_axis].lanes =
      profile.outer.size() == 1 ? flat_lanes : cpu_lanes_for(profile.extent(split.vector_axis));
  // Where a row wraps, its first and last groups of lanes go element by element.
  const auto wraps_row = [&](const Instruction& instruction) {
    return instruction.code == Code::Extend && (instruction.varies & jit::axis_bits(split.vector_axis)) != 0;
  };
  if (std::ranges::any_of(profile.instructions(), wraps_row) && profile.extent(split.vector_axis) < 32 * wide_lanes)
    split.axes[split.vector_axis].lanes = std::min(split.axes[split.vector_axis].lanes, tuning::vector_lanes);
  if (profile.crossed >= 0 && profile.crossed != split.vector_axis) {
    loop_over(split.axes[split.vector_axis], 64);
    loop_over(split.axes[profile.crossed], 256);
  }
  fill_block(split, profile, core_elements);
}

}  // namespace fusemat::plan
