#include "plan/schedules/matrices.hpp"

#include "plan/schedules/cpu_split.hpp"
#include "plan/small_matrices.hpp"

namespace fusemat::plan {
namespace {

/// The members of a batch, as the lines of its threads.
class Members {
 public:
  Members(Elements& elements, std::int64_t batch) : elements_(elements), builder_(elements.builder), batch_(batch) {
    member_ = add_outer_axes(builder_, {batch})[0];
  }

  /// Takes an element of a stored matrix from its line, or declines.
  Id load(ValueId id, const Site& site) {
    const Value& value = elements_.graph[id];
    if (!elements_.loads(id) || site.guard != no_id || !is_in_lines(value)) return no_id;
    const Index place = place_in(builder_, value, site.at) - member_ * length_of(value);
    if (!place.terms.empty()) return no_id;
    const int axis = axis_for(value);
    const Id line = elements_.load_at(id, member_ * length_of(value) + builder_.coordinate(axis));
    return builder_.add(
        {.code = Code::Member, .type = value.type, .operands = {line}, .bound = place.offset, .axis = axis});
  }

  void store(ValueId id) {
    const Value& value = elements_.graph[id];
    Instruction line{.code = Code::Members, .type = value.type};
    for (std::int64_t place = 0; place < length_of(value); ++place) {
      const Position at = position_in(value, {{place}, {}});
      line.operands.push_back(elements_.element(id, {at}));
      if (!is_in_lines(value)) builder_.add(elements_.store(id, at, line.operands.back()));
    }
    if (!is_in_lines(value)) return;
    line.axis = axis_for(value);
    const Position at = position_in(value, builder_.coordinate(line.axis));
    builder_.add(elements_.store(id, at, builder_.add(std::move(line))));
  }

 private:
  [[nodiscard]] std::int64_t length_of(const Value& value) const { return value.size() / batch_; }

  [[nodiscard]] bool is_in_lines(const Value& value) const {
    return batch_ >= tuning::warp && batch_axes(value.shape, batch_) >= 0 && length_of(value) > 1 &&
           length_of(value) <= tuning::small_side * tuning::small_side && detail::is_dense(value.shape, value.strides);
  }

  Position position_in(const Value& value, const Index& place) {
    const auto* const middle = value.shape.begin() + batch_axes(value.shape, batch_);
    Position at = unravel(builder_, member_, {value.shape.begin(), middle});
    std::ranges::move(unravel(builder_, place, {middle, value.shape.end()}), std::back_inserter(at));
    return at;
  }

  int axis_for(const Value& value) {
    const auto [known, is_new] = axes_.try_emplace(length_of(value));
    if (is_new)
      known->second = builder_.add_axis({.role = Axis::Role::Nested, .extent = {known->first}, .in_lines = true});
    return known->second;
  }

  Elements& elements_;
  Builder& builder_;
  std::int64_t batch_;
  Index member_;
  std::map<std::int64_t, int> axes_;  ///< by their lengths
};

}  // namespace

void MatrixSchedule::lower(Elements& elements, std::span<const ValueId> outputs) const {
  Members members(elements, batch);
  elements.intercept = [&](ValueId id, const Site& site) { return members.load(id, site); };
  for (const ValueId output : outputs) members.store(output);
  elements.intercept = nullptr;
}

Split MatrixSchedule::split(const Profile& profile, const jit::Target& target) {
  Split split{profile.axes(), profile.outer.empty() ? -1 : 0};
  int room = 1;
  for (Axis& axis : split.axes) {
    if (axis.in_lines) axis.lanes = static_cast<int>(axis.extent.literal);
  }
  for (const Instruction& access : profile.instructions()) {
    for (int axis = 0; axis < std::ssize(split.axes) && access.is_access(); ++axis) {
      if (split.axes[axis].in_lines && (access.varies & jit::axis_bits(axis)) != 0)
        room = std::max(room, jit::room_for_line(split.axes[axis].lanes, access.type));
    }
  }
  if (profile.outer.empty()) return split;
  Axis& members = split.axes[0];
  if (target.is_gpu()) {
    const bool are_many = profile.rows >= std::int64_t{tuning::loop_threads} * target.multiprocessors;
    members.threads =
        std::min<int>(are_many ? tuning::loop_threads : tuning::warp, power_of_two_in(jit::exchanged_bytes / room));
  } else {
    members.lanes = power_of_two(profile.rows, 32);
    fill_block(split, profile, core_elements / 16);
  }
  return split;
}

}  // namespace fusemat::plan
