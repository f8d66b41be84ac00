#include "plan/schedules/profile.hpp"

#include <algorithm>

#include "plan/tuning.hpp"

namespace fusemat::plan {

Profile::Profile(const Builder& builder) : inner(builder.kernel.inner_axis()), builder_(builder) {
  for (int axis = builder.kernel.axis_count() - 1; axis >= 0; --axis) {
    if (axes()[axis].role != Axis::Role::Outer) continue;
    outer.push_back(axis);
    rows *= extent(axis);
  }
  survey_instructions();
  survey_accesses();
}

double Profile::points(jit::Varies varies) const {
  double points = 1;
  for (int axis = 0; axis < std::ssize(axes()); ++axis) {
    if ((varies & jit::axis_bits(axis)) != 0) points *= static_cast<double>(extent(axis));
  }
  return points;
}

bool Profile::is_small_product() const {
  if (outer.size() != 2 || reductions != 1 || feeds_back || extent(inner) < tuning::product_piece(1)) return false;
  const auto is_for_each_pair = [&](const Instruction* access) {
    return (access->varies & jit::axis_bits(inner)) != 0 && (access->varies & jit::axis_bits(outer[0])) != 0 &&
           (access->varies & jit::axis_bits(outer[1])) != 0;
  };
  return std::max(extent(outer[0]), extent(outer[1])) <= tuning::tiny_product &&
         std::ranges::none_of(accesses_, is_for_each_pair);
}

double Profile::traffic(const Instruction& access) const {
  // The part of a join is asked for at every point, but loaded only at its own.
  const bool is_part = access.code == Code::Load && access.guard != no_id;
  return points(is_part ? builder_.varies(access.index) : access.varies) * size_of(access.type);
}

std::int64_t Profile::step_of(const Instruction& access, int axis) const {
  return stride_of(access.index, builder_.find(Code::Coord, axis));
}

bool Profile::steps_through_rows(const Instruction& access) const {
  const auto step_along = [&](int axis) { return std::abs(step_of(access, axis)); };
  const std::int64_t step = step_along(inner);
  return step > 0 && step <= 4 &&
         std::ranges::all_of(outer, [&](int axis) { return step_along(axis) == 0 || step_along(axis) > step; });
}

void Profile::survey_instructions() {
  const jit::Kernel& kernel = builder_.kernel;
  const std::vector<int> phases = kernel.phases();
  const jit::Varies along_inner = inner < 0 ? 0 : jit::axis_bits(inner);
  for (Id id = 0; id < kernel.size(); ++id) {
    const Instruction& instruction = kernel[id];
    const int cost = cost_of(instruction);
    if (instruction.varies != 0) weight += cost;
    if ((instruction.works_along() & along_inner) != 0) inner_weight += cost;
    work += cost * points(instruction.works_along());
    if (instruction.is_access()) accesses_.push_back(&instruction);
    if (instruction.code == Code::Reduce && instruction.axis == inner) ++reductions;
    draws = draws || is_draw(instruction.op);
    gathers = gathers || (instruction.code == Code::Checked && instruction.op != Op::Check);
    if (instruction.code == Code::Scan) row_words = std::max(row_words, size_of(instruction.type) / 4);
    scans = scans || is_among(instruction.code, Code::Scan, Code::Recur);
    links = links || instruction.links_blocks();
    if (instruction.code == Code::Order)
      key_bytes = std::max(key_bytes, jit::key_bytes(instruction.fold, kernel[instruction.operands[0]].type));
    sorts = sorts || (instruction.code == Code::Order && !selects(instruction.fold));
    scatters = scatters || instruction.scatters;
    feeds_back = feeds_back || scans || key_bytes > 0 || phases[id] > ((instruction.varies & along_inner) != 0 ? 0 : 1);
  }
}

std::vector<const Instruction*> Profile::large_accesses(int axis) const {
  std::vector<const Instruction*> found = accesses_;
  std::erase_if(found, [&](const Instruction* access) { return (access->varies & jit::axis_bits(axis)) == 0; });
  double most = 0;
  for (const Instruction* access : found) most = std::max(most, traffic(*access));
  std::erase_if(found, [&](const Instruction* access) { return traffic(*access) < most / 16; });
  return found;
}

int Profile::widest(int axis) const {
  int bytes = 1;
  for (const Instruction* access : large_accesses(axis)) {
    if (access->fold == Fold::Replace) bytes = std::max(bytes, size_of(access->type));  // the rest move no packs
  }
  return bytes;
}

void Profile::survey_accesses() {
  if (outer.empty() && inner < 0) return;
  const auto contiguous_bytes = [&](int axis) {
    double bytes = 0;
    for (const Instruction* access : accesses_) {
      // Scattered stores cost more than scattered loads, which the cache gathers.
      if (is_contiguous(*access, axis) || (axis == inner && steps_through_rows(*access)))
        bytes += traffic(*access) * (access->code == Code::Store ? 4 : 1);
    }
    return bytes;
  };
  fastest = inner >= 0 || outer.empty() ? inner : outer.front();
  for (const int axis : outer) {
    if (contiguous_bytes(axis) > contiguous_bytes(fastest)) fastest = axis;
  }
  std::map<int, int> loads_of;
  for (const Instruction* access : large_accesses(fastest)) {
    stencil = stencil || ++loads_of[access->parameter] > 2;
    for (const int axis : outer) {
      if (axis != fastest && is_contiguous(*access, axis)) crossed = axis;
    }
  }
  if (inner < 0) return;

  int words = 0;
  all_pairs = !outer.empty() && !feeds_back;
  for (const Instruction* access : accesses_) {
    if ((access->varies & jit::axis_bits(inner)) == 0) continue;
    if (!outer.empty() && (access->varies & jit::axis_bits(outer.front())) != 0) {
      all_pairs = false;
      if (access->code == Code::Load) words += (size_of(access->type) + 3) / 4;
    } else if (outer.empty() && access->code == Code::Load) {
      words += (size_of(access->type) + 3) / 4;
    }
  }
  row_words = std::max(row_words, words);
}

double Profile::code_size(const std::vector<Axis>& split) const {
  double total = 0;
  for (const Instruction& instruction : builder_.kernel.instructions) {
    double size = cost_of(instruction);
    for (int axis = 0; axis < std::ssize(split); ++axis) {
      if ((instruction.works_along() & jit::axis_bits(axis)) != 0) size *= split[axis].lanes * split[axis].repeat;
    }
    total += size;
  }
  return total;
}

int Profile::aligned_lanes(int axis, int limit, bool stores_only) const {
  std::int64_t lanes = limit;
  for (const Instruction* access : large_accesses(axis)) {
    if (!is_contiguous(*access, axis) || (stores_only && access->code != Code::Store)) continue;
    lanes = builder_.alignment(access->index, builder_.find(Code::Coord, axis), lanes);
    const int aligned = builder_.pointer_alignment(*access);
    if (aligned * size_of(access->type) < 16) lanes = std::min<std::int64_t>(lanes, aligned);
  }
  return static_cast<int>(lanes);
}

}  // namespace fusemat::plan
