#include "plan/schedules/sweep_tile.hpp"

namespace fusemat::plan {

SweepNeeds::SweepNeeds(const Profile& profile) : lanes_axis(profile.outer.front()) {
  jit::Varies everywhere = 0;
  for (const int axis : profile.outer) {
    if (profile.axes()[axis].looped) walked = axis;
    if (profile.extent(axis) >= tuning::long_axis) everywhere |= jit::group_bit(axis);
  }
  for (const Instruction& instruction : profile.instructions()) {
    totals += instruction.code == Code::Total ? 1 : 0;
    const jit::Varies repeats_along = walked < 0 ? everywhere : jit::axis_bits(walked);
    if ((instruction.works_along() & repeats_along) == 0) continue;
    jit::Varies moves_along = 0;
    for (const Index::Term& term : instruction.index.terms) moves_along |= profile.instructions()[term.value].varies;
    add(instruction, (moves_along & everywhere) == everywhere);
  }
}

void SweepNeeds::add(const Instruction& instruction, bool is_everywhere) {
  const int words = (size_of(instruction.type) + 3) / 4;
  const bool is_for_row = (instruction.works_along() & jit::axis_bits(lanes_axis)) == 0;
  if (jit::is_among(instruction.code, Code::Delay, Code::Keep)) {
    kept += words;
  } else if (instruction.code == Code::Shift) {
    const double moved = words * magnitude(instruction.bound.literal);
    (instruction.axis == lanes_axis ? shuffled : passed) += moved;
    if (instruction.axis == lanes_axis) return;
    exchanged = instruction.axis;
    most_passed = std::max(most_passed, moved);
  } else if (instruction.is_access()) {
    row_work += 3;
    if (!is_everywhere) return;
    (instruction.code == Code::Load ? loaded : stored) += words;
    (instruction.code == Code::Load ? loaded_bytes : stored_bytes) += size_of(instruction.type);
  } else if (is_for_row || !jit::handles_elements(instruction.code) || instruction.op == Op::LogicalAnd) {
    row_work += cost_of(instruction);
  } else {
    work += std::max(cost_of(instruction), words) * (instruction.code == Code::Total ? 2 : 1);
  }
}

}  // namespace fusemat::plan
