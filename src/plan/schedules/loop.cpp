#include "plan/schedules/loop.hpp"

#include <numeric>

#include "plan/schedules/cpu_split.hpp"
#include "plan/schedules/gpu_split.hpp"

namespace fusemat::plan {
namespace {

/// What a split needs to know of the loops in a kernel.
struct Turns {
  bool stop_early = false;
  bool repeat = false;   ///< there is a loop that keeps only its last state
  int line_element = 0;  ///< the bytes of the largest element that lies beside that of the next turn, if any does
  int line_bytes = 0;    ///< of all those

  explicit Turns(const Profile& profile) {
    for (const Instruction& own : profile.instructions()) {
      stop_early = stop_early || (own.code == Code::Recur && own.guard != no_id);
      repeat = repeat || (own.code == Code::Recur && profile.axes()[own.axis].turns == Axis::Turns::All);
      if (!own.is_access() || profile.inner < 0 || (own.varies & jit::axes_bits(0, profile.inner)) == 0) continue;
      if (std::abs(profile.step_of(own, profile.inner)) != 1) continue;
      line_element = std::max(line_element, size_of(own.type));
      line_bytes += size_of(own.type);
    }
  }
};

/// The cost of one turn along `axis`, or nothing if it has loops of its own.
std::optional<int> weight_of_turn(const Profile& profile, int axis) {
  int weight = 0;
  for (const Instruction& own : profile.instructions()) {
    if ((own.varies & jit::axis_bits(axis)) == 0) continue;
    if (own.code == Code::Recur && profile.axes()[own.axis].turns == Axis::Turns::All) return {};
    weight += cost_of(own);
  }
  return weight;
}

/// How many turns, up to `most`, a GPU has in one stretch of code.
int turns_at_once(const Profile& profile, int axis, int most, int code) {
  const int fitting = code / std::max(1, weight_of_turn(profile, axis).value_or(code));
  return power_of_two(profile.extent(axis), power_of_two_in(std::clamp(fitting, 1, most)));
}

/// The outer axis along which neighbours go together.
int across_lines(const Profile& profile) {
  return profile.fastest != profile.inner ? profile.fastest : profile.outer.front();
}

}  // namespace

bool LoopSchedule::is_part(const Graph& graph, const Value& value) {
  if (value.op != Op::View || has_late_length(value.slices)) return false;
  Dims picked = Dims::filled(value.shape.size(), 1);
  for (const Slice& slice : value.slices) {
    if (slice.axis >= 0 && std::exchange(picked[slice.axis], value.shape[slice.axis]) > 1) return false;
  }
  return picked == value.shape && 2 * value.size() <= graph.operand(value, 0).size();
}

void LoopSchedule::lower(Elements& elements, std::span<const ValueId> outputs) const {
  Builder& builder = elements.builder;
  const detail::AxisSet walked = axis < 0 ? 0 : 1U << axis;
  const Position line = add_outer_axes(builder, shape, walked);
  Position full = line;
  if (axis >= 0) {
    const Index turn = builder.coordinate(builder.add_axis({Axis::Role::Inner, {shape[axis]}}));
    full[axis] = frame.walk == Frame::Walk::Backwards ? turn * -1 + (shape[axis] - 1) : turn;
  }
  for (const ValueId output : outputs) {
    const Value& value = elements.graph[output];
    if (value.size() == element_count(shape)) {
      elements.store_output(output, {full}, shape);
    } else if (is_part(elements.graph, value)) {
      const Dims& whole = elements.graph.operand(value, 0).shape;
      const Site site{reshaped(builder, full, shape, whole)};
      const Site inside = meet(builder, site, whole, value.slices, value.shape).value().inside;
      builder.add(elements.store(output, inside.at, elements.element(value.operands[0], site), inside.guard));
    } else {
      elements.store_output(output, {line}, folded_shape(shape, walked));
    }
  }
}

Split LoopSchedule::split(const Profile& profile, const jit::Target& target) {
  return target.is_gpu() ? split_for_gpu(profile, target, split_on_gpu) : split_for_cpu(profile, split_on_cpu);
}

void LoopSchedule::split_on_gpu(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  const Turns turns(profile);
  int lanes = 1;
  if (!profile.outer.empty()) {
    const int across = gpu.split.vector_axis = across_lines(profile);
    // Turns wait for each other, so lines are the only parallel work, and a thread takes several only to spare.
    const bool is_short = !turns.repeat || profile.work < tuning::short_loop * static_cast<double>(profile.rows);
    while (is_short && !turns.stop_early && lanes < gpu.lanes_for(across) && gpu.has_rows(2048 * lanes)) lanes *= 2;
    if (profile.draws && gpu.unrolls) lanes = std::max(lanes, gpu.lanes_for(across));
    if (turns.line_element > 0) lanes = 1;
    gpu.axis(across).lanes = lanes;
    gpu.deal_threads(gpu.has_rows(256 * lanes) ? tuning::loop_threads : warp);
  }
  for (int index = 0; index < std::ssize(profile.axes()); ++index) {
    Axis& own = gpu.axis(index);
    if (own.turns != Axis::Turns::All) continue;
    own.unrolled = turns_at_once(profile, index, 8, tuning::unrolled_turns / lanes);
    // The compiler sees to that itself only in a loop with one way out.
    if (turns.stop_early) own.ends_every = static_cast<int>(std::gcd(own.unrolled, own.extent.literal));
  }
  if (profile.inner < 0) return;

  // A thread loads for many turns at once, since nothing else hides the wait.
  Axis& inner = gpu.axis(profile.inner);
  const int code = gpu.unrolls ? tuning::unrolled_walk / lanes : 1;
  if (turns.line_element > 0) {
    const int most = std::min(tuning::line_bytes / turns.line_element, tuning::held_line_bytes / turns.line_bytes);
    inner.lanes = turns_at_once(profile, profile.inner, std::clamp(most, 1, 32), code);
    inner.in_lines = inner.lanes > 1;
  } else {
    const int most = tuning::resident_elements / (profile.row_words * lanes);
    inner.repeat = turns_at_once(profile, profile.inner, std::clamp(most, 2, 16), code);
  }
  loop_over(inner, inner.extent.literal);
}

void LoopSchedule::split_on_cpu(Split& split, const Profile& profile) {
  const Turns turns(profile);
  if (profile.inner >= 0) {
    Axis& inner = split.axes[profile.inner];
    inner.in_lines = turns.line_element > 0 && inner.extent.literal >= vector_lanes;
    inner.lanes = inner.in_lines ? vector_lanes : 1;
    loop_over(inner, inner.extent.literal);
  }
  if (profile.outer.empty()) {
    split.vector_axis = -1;
    return;
  }
  int across = across_lines(profile);
  if (profile.extent(across) <= 4)
    across = std::ranges::max(profile.outer, {}, [&](int axis) { return profile.extent(axis); });
  // Several vectors hide each other's latency, and long runs suit the prefetcher.
  int most = wide_lanes;
  if (!turns.repeat && across == profile.fastest && profile.weight <= 64) most = 512;
  if (turns.line_element > 0) most = vector_lanes;
  split.vector_axis = across;
  split.axes[across].lanes = power_of_two(profile.extent(across), most);
  fill_block(split, profile,
             static_cast<std::int64_t>(tuning::core_work * static_cast<double>(profile.rows) / profile.work));
}

}  // namespace fusemat::plan
