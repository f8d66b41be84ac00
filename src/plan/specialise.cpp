#include "plan/specialise.hpp"

#include <fmt/format.h>

#include <cmath>

#include "fusemat/error.hpp"
#include "plan/lower/cpu_rewrites.hpp"
#include "plan/lower/widen.hpp"
#include "plan/schedules/flat_rows.hpp"

namespace fusemat::plan {
namespace {

using Role = jit::Parameter::Role;

/// Whether every index treats `slow` and the axis after it as one.
bool can_merge(const Builder& builder, int slow, const std::vector<bool>& live) {
  const jit::Kernel& kernel = builder.kernel;
  if (kernel.sweep || kernel.axes[slow + 1].role != Axis::Role::Outer) return false;
  if (kernel.axes[slow].ends_late() || kernel.axes[slow + 1].ends_late()) return false;
  const Id major = builder.find(Code::Coord, slow);
  const Id minor = builder.find(Code::Coord, slow + 1);
  for (Id id = 0; id < kernel.size(); ++id) {
    const Instruction& instruction = kernel[id];
    if (!live[id]) continue;
    if (stride_of(instruction.index, major) != stride_of(instruction.index, minor) * builder.extent(slow + 1))
      return false;
    if (std::ranges::any_of(instruction.operands, [&](Id operand) { return operand == major || operand == minor; })) {
      return false;
    }
  }
  return true;
}

Builder merge_axes(const Builder& builder) {
  const std::vector<bool> live = live_instructions(builder.kernel);
  std::vector<Axis> axes;
  std::vector<int> new_axis;
  std::int64_t merged = 1;
  for (int axis = 0; axis < builder.kernel.axis_count(); ++axis) {
    merged *= builder.extent(axis);
    if (axis + 1 < builder.kernel.axis_count() && can_merge(builder, axis, live)) {
      new_axis.push_back(-1);
      continue;
    }
    new_axis.push_back(static_cast<int>(axes.size()));
    axes.push_back(builder.kernel.axes[axis]);
    axes.back().extent.literal = std::exchange(merged, 1);
  }
  return rebuild(builder, axes, new_axis);
}

Builder with_fewest_axes(const Builder& lowered, const jit::Target& target) {
  Builder merged = merge_axes(lowered);
  if (target.is_gpu()) return flatten_rows(std::move(merged));
  const bool folds = merged.kernel.inner_axis() >= 0 && !merged.kernel.has_loops();
  return folds ? park_costly_value(walk_in_rows(merged)) : merged;
}

std::vector<std::pair<ValueId, ValueId>> find_overwritable(const Builder& builder) {
  const jit::Kernel& kernel = builder.kernel;
  const int inner = kernel.inner_axis();
  std::multimap<int, const Instruction*> loads;
  for (const Instruction& instruction : kernel.instructions) {
    const bool reads_input =
        instruction.code == Code::Load && builder.bindings[instruction.parameter].parameter.role == Role::Input;
    if (reads_input) loads.emplace(instruction.parameter, &instruction);
  }
  std::vector<std::pair<ValueId, ValueId>> pairs;
  for (const Instruction& store : kernel.instructions) {
    // A row's result is written by one thread while the others may still be reading.
    if (store.code != Code::Store || store.scatters || kernel.sweep ||
        (inner >= 0 && (store.varies & jit::axis_bits(inner)) == 0))
      continue;
    for (auto first = loads.begin(); first != loads.end(); first = loads.upper_bound(first->first)) {
      if (std::all_of(first, loads.upper_bound(first->first),
                      [&](const auto& load) { return load.second->index == store.index; })) {
        pairs.emplace_back(builder.bindings[store.parameter].source, builder.bindings[first->first].source);
      }
    }
  }
  return pairs;
}

/// The axes that threads and blocks spread over, neighbours first.
std::vector<int> spreading_order(const Split& split, const Profile& profile) {
  std::vector<int> order = profile.outer;
  if (profile.inner >= 0) order.insert(order.begin(), profile.inner);
  std::ranges::stable_partition(order, [&](int axis) { return axis == split.vector_axis; });
  std::ranges::stable_partition(order, [&](int axis) { return axis != split.slowest_axis; });
  return order;
}

void complete_axes(Split& split, const Profile& profile, const jit::Target& target, bool is_sweep) {
  for (Axis& axis : split.axes) {
    const std::int64_t extent = axis.extent.literal;
    if (axis.role == Axis::Role::Staging) {
      axis.ragged = extent % axis.lanes != 0;
      continue;
    }
    const bool is_cluster = axis.blocks == Axis::Blocks::Cluster;
    const int turn = axis.repeat_stride() * axis.repeat;
    if (!axis.looped) axis.share = {axis.tile() - axis.lead_in - axis.lead_out};
    if (!is_cluster) axis.count = {ceil_div(extent, axis.share.literal)};
    const std::int64_t run = axis.run().literal;
    if (!axis.looped && extent < turn && axis.role == Axis::Role::Inner && !axis.ends_late()) {
      axis.full_repeats = static_cast<int>(extent / axis.repeat_stride());
    }
    // A map gains too little from knowing its extent to be compiled again for it.
    const bool any_extent = axis.role == Axis::Role::Outer && profile.outer.size() == 1 && profile.inner < 0;
    const bool knows_end =
        axis.role != Axis::Role::Outer || axis.tile() == 1 || (axis.threads == 1 && extent == axis.repeat);
    axis.exact = knows_end && run % turn == 0 && !axis.ends_late();
    // On a GPU masks show only where arithmetic is the limit.
    if (target.is_gpu()) {
      axis.peeled = axis.role == Axis::Role::Inner && axis.looped && !axis.exact && !is_cluster &&
                    axis.side == Axis::Side::None && (profile.all_pairs || profile.draws || profile.reductions > 1) &&
                    !profile.feeds_back;
    }
    axis.ragged = axis.lanes > 1 && (any_extent || axis.ends_late() || run % axis.lanes != 0);
    axis.trimmed = axis.ragged && !is_sweep && axis.lanes > tuning::wide_lanes;
    axis.compensated = axis.role != Axis::Role::Outer && !axis.sequential && axis.looped &&
                       axis.share.literal > tuning::plain_turns(target) * axis.tile();
    if (is_cluster) axis.share = {std::int64_t{axis.lanes} * axis.threads};
    const bool is_slowest = !profile.outer.empty() && &axis == &split.axes[profile.outer.back()];
    if (axis.role == Axis::Role::Outer && (axis.count.literal > 1 || is_slowest)) axis.blocks = Axis::Blocks::Grid;
  }
}

std::array<std::uint32_t, 3> lay_out_grid(Split& split, const Profile& profile, const jit::Target& target) {
  std::array<std::int64_t, 3> grid{1, 1, 1};
  int rank = 0;
  int thread_stride = 1;
  int next_dimension = 0;
  for (const int index : spreading_order(split, profile)) {
    Axis& axis = split.axes[index];
    axis.rank = rank++;
    if (axis.has_own_threads()) axis.thread_stride = std::exchange(thread_stride, thread_stride * axis.threads);
    if (axis.blocks == Axis::Blocks::One) continue;
    // Only the first dimension may pass 65,535; axes that share it are told apart by a division.
    if (target.is_gpu() && !profile.links && next_dimension < 3 &&
        (next_dimension == 0 || axis.count.literal <= 65535)) {
      axis.grid_dimension = next_dimension++;
    }
    grid[axis.grid_dimension] *= axis.count.literal;
  }
  if (grid[0] >= std::int64_t{1} << 31) {
    throw ShapeError(fmt::format("an operation needs {} blocks, and one launch has at most 2^31 - 1", grid[0]));
  }
  return {static_cast<std::uint32_t>(grid[0]), static_cast<std::uint32_t>(grid[1]),
          static_cast<std::uint32_t>(grid[2])};
}

bool needs_wide_index(const Builder& builder, std::int64_t limit) {
  std::vector<double> largest;  // in magnitude, also in the threads that are past the end
  double overall = 0;
  for (Id id = 0; id < builder.kernel.size(); ++id) {
    const Instruction& instruction = builder.kernel[id];
    const double reach = reach_of(instruction.index, [&](Id term) { return largest[term]; });
    double own = std::max(magnitude(builder.facts[id].low), magnitude(builder.facts[id].high));
    if (instruction.code == Code::Coord) own += 2 * builder.kernel.axes[instruction.axis].tile();
    if (instruction.code == Code::Affine) own = reach;
    if (instruction.code == Code::Div) own = std::floor(reach / magnitude(instruction.bound.literal));
    largest.push_back(own);
    overall = std::max({overall, own, reach + 1024, magnitude(instruction.bound.literal)});
  }
  for (const Axis& axis : builder.kernel.axes) {
    const std::int64_t covered = std::max(axis.extent.literal, axis.count.literal * axis.share.literal);
    overall = std::max(overall, magnitude(covered + 8 * axis.tile()));
  }
  return overall >= magnitude(limit);
}

/// Room for each block's part of every fold that the last block finishes, and the counters that tell which that is.
void add_partials(Builder& builder) {
  jit::Kernel& kernel = builder.kernel;
  const int inner = kernel.inner_axis();
  const bool is_cut = inner >= 0 && kernel.axes[inner].blocks == Axis::Blocks::Grid;
  std::int64_t parts = 1;
  for (const Axis& axis : kernel.axes)
    parts *= axis.count.literal * (is_cut && axis.role == Axis::Role::Outer ? axis.tile() : 1);
  for (Instruction& instruction : kernel.instructions) {
    if (instruction.links_blocks()) kernel.blocks = {parts};
    if (instruction.code == Code::Total) {
      kernel.blocks = {parts};
    } else if (!is_cut || instruction.code != Code::Reduce || instruction.axis != inner) {
      continue;
    }
    const int bytes = finds_position(instruction.fold) ? 16 : size_of(instruction.type);
    instruction.parameter = static_cast<int>(builder.bindings.size());
    builder.bindings.push_back({{Role::Partials, instruction.type}, parts * bytes});
  }
}

/// Drops dead instructions, turns numbers into parameters, and puts the parameters in order of role.
void extract_parameters(Builder& builder, KernelCall& call) {
  jit::Kernel& kernel = call.kernel = builder.kernel;
  std::vector<int*> uses;
  int largest_known = 1;
  for (const Axis& axis : kernel.axes) largest_known = std::max(largest_known, 2 * axis.period);
  const auto generalise = [&](jit::Num& number) {
    if (std::abs(number.literal) <= largest_known) return;
    number = {0, builder.bind({{Role::Number}, number.literal, true})};
    uses.push_back(&number.parameter);
  };
  const auto sharing_first_dimension = std::ranges::count_if(
      kernel.axes, [](const Axis& axis) { return axis.blocks != Axis::Blocks::One && axis.grid_dimension == 0; });
  // These never share a parameter with a number that happens to be equal, which would make a variant of the kernel.
  const auto separate = [&](jit::Num& number) {
    builder.bindings.push_back({{Role::Number}, number.literal, true});
    number = {0, static_cast<int>(builder.bindings.size()) - 1};
    uses.push_back(&number.parameter);
  };
  if (!kernel.blocks.is(0)) separate(kernel.blocks);
  jit::Varies unrolled_axes = 0;
  for (Axis& axis : kernel.axes) {
    const bool unrolled = axis.exact && !axis.looped && axis.blocks != Axis::Blocks::Grid;
    if (unrolled && axis.threads == 1) unrolled_axes |= jit::axis_bits(static_cast<int>(&axis - kernel.axes.data()));
    if (axis.ends_late()) {
      axis.extent.literal = 0;
      uses.push_back(&axis.extent.parameter);
    }
    if (!unrolled) generalise(axis.extent);
    generalise(axis.row_length);
    if (axis.looped && axis.blocks == Axis::Blocks::One) axis.share = {};
    if (axis.looped && axis.blocks == Axis::Blocks::Grid) separate(axis.share);
    const bool is_counted = axis.role == Axis::Role::Inner || (axis.grid_dimension == 0 && sharing_first_dimension > 1);
    if (axis.blocks == Axis::Blocks::Grid) is_counted ? separate(axis.count) : void(axis.count = {});
  }

  const std::vector<bool> live = live_instructions(builder.kernel);
  std::vector<Id> renumbered(live.size(), no_id);
  kernel.instructions.clear();
  kernel.instructions.reserve(live.size());  // `uses` points into it
  for (Id id = 0; id < std::ssize(live); ++id) {
    if (!live[id]) continue;
    renumbered[id] = kernel.size();
    call.origins.push_back(builder.facts[id].origin);
    Instruction& instruction = kernel.instructions.emplace_back(builder.kernel[id]);
    for (Id& operand : instruction.operands) operand = renumbered[operand];
    if (instruction.guard != no_id) instruction.guard = renumbered[instruction.guard];
    if (instruction.parameter >= 0) uses.push_back(&instruction.parameter);
    generalise(instruction.index.offset);
    for (Index::Term& term : instruction.index.terms) {
      term.value = renumbered[term.value];
      const Instruction& own = kernel[term.value];  // what is left over from a known division is known too
      if (own.code != Code::Div || !own.bound.is(-term.stride.literal)) generalise(term.stride);
    }
    const std::int64_t bound = instruction.bound.literal;
    const bool divides = is_among(instruction.code, Code::Div, Code::Mod);
    // A division by a parameter takes twenty instructions, which shows where elements are small.
    const bool is_small_divisor = divides && bound <= tuning::unrolled_length;
    // Where it divides only the places of unrolled axes, the compiler can do that.
    const bool is_known =
        divides && instruction.varies != 0 && (instruction.varies & ~unrolled_axes) == 0 && !kernel.sweep;
    if (!is_among(instruction.code, Code::Shift, Code::Member) && !is_small_divisor && !is_known)
      generalise(instruction.bound);
  }

  std::ranges::stable_sort(uses, {}, [&](const int* use) { return builder.bindings[*use].parameter.role; });
  std::map<int, int> places;
  for (int* use : uses) {
    const auto [place, is_new] = places.try_emplace(*use, static_cast<int>(call.bindings.size()));
    if (is_new) call.bindings.push_back(builder.bindings[*use]);
    *use = place->second;
  }
  const auto is_partial = [](const Binding& binding) { return binding.parameter.role == Role::Partials; };
  if (std::ranges::any_of(call.bindings, is_partial)) call.bindings.push_back({{Role::Counters, DType::UInt32}});
  for (const Binding& binding : call.bindings) kernel.parameters.push_back(binding.parameter);
}

}  // namespace

KernelCall specialise(const Builder& lowered, Split (*choose_split)(const Profile&, const jit::Target&),
                      const jit::Target& target, std::int64_t narrow_index_limit) {
  const Builder merged = lowered.kernel.has_tiles() ? lowered : with_fewest_axes(lowered, target);
  const Profile profile(merged);
  Split split = choose_split(profile, target);
  complete_axes(split, profile, target, merged.kernel.sweep);

  KernelCall call;
  call.grid = lay_out_grid(split, profile, target);
  call.may_overwrite = find_overwritable(merged);

  Builder builder = rebuild(merged, split.axes);
  jit::Kernel& kernel = builder.kernel;
  kernel.dialect = target.dialect;
  kernel.overlaps = target.architecture >= 90;
  kernel.vector_axis = split.vector_axis;
  kernel.resident_blocks = split.resident_blocks;
  kernel.tally = split.tally;
  kernel.wide_index = needs_wide_index(builder, narrow_index_limit);
  for (Instruction& instruction : kernel.instructions) {
    if (instruction.is_access()) widen(builder, instruction);
  }
  add_partials(builder);

  // A scatter keeps its order by staying on one.
  const double cores = profile.scatters ? 1 : std::clamp(profile.work / tuning::core_work, 1.0, 4096.0);
  call.threads = target.is_gpu() ? kernel.block_threads() : static_cast<std::uint32_t>(cores);
  extract_parameters(builder, call);
  return call;
}

}  // namespace fusemat::plan
