// A join is a chain of pastes that lie side by side along one axis. Fused, each element tests which part it lies in.
// In place, each part is a launch or an entry of one, and a narrow part touches memory that others touch again.
// On a GPU, stored parts can also be woven together in shared memory.

#include <deque>
#include <numeric>
#include <optional>
#include <ranges>

#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"
#include "routines/weave/weave.hpp"

namespace fusemat::plan {
namespace {

/// The positions that a paste takes of one axis, where it takes all of the others.
struct Band {
  int axis;
  std::int64_t start, count;
};

template <class AnyGraph>
std::optional<Band> band_of(const AnyGraph& graph, const Definition& paste) {
  if (paste.op != Op::Paste || paste.through || paste.batch != 0) return {};
  std::optional<Band> band;
  for (int axis = 0; axis < paste.shape.size(); ++axis) {
    const Slice& slice = paste.slices[axis];
    const std::int64_t count = slice.axis < 0 ? 1 : graph[paste.operands[1]].shape[slice.axis];
    if (slice.word >= 0 || (count > 1 && slice.step != 1) || (band && count != paste.shape[axis])) return {};
    if (count != paste.shape[axis]) band = {axis, slice.start, count};
  }
  return band;
}

/// Whether `id` goes on where the paste under it ends, which nothing else sees.
bool continues_join(const Graph& graph, ValueId id) {
  const std::optional<Band> band = band_of(graph, graph[id]);
  if (!band) return false;
  const Value& base = graph.operand(graph[id], 0);
  const std::optional<Band> before = band_of(graph, base);
  return before && before->axis == band->axis && before->start + before->count == band->start &&
         base.writes == graph[id].writes && base.users.size() == 1 && !base.output;
}

template <class AnyGraph>
ValueId unreshaped(const AnyGraph& graph, ValueId id) {
  while (graph[id].op == Op::Reshape) id = graph[id].operands[0];
  return id;
}

class Join {
 public:
  /// `last` ends a chain of `count` pastes.
  template <class AnyGraph>
  Join(const AnyGraph& graph, const Value& last, int count) : parts_(count) {
    const Value* paste = &last;
    for (Part& part : parts_ | std::views::reverse) {
      part = {*paste, band_of(graph, *paste).value_or(Band{})};
      paste = &graph[paste->operands[0]];
    }
    covers_ = paste->op == Op::Const && extent_of(parts_) == last.shape[axis()];
    run_ = row_major_strides(last.shape)[axis()];
  }

  [[nodiscard]] bool are_writes() const { return whole().writes; }
  [[nodiscard]] bool covers() const { return covers_; }

  /// `is_free` says that a kernel of its own would store it, from parts that share no work.
  [[nodiscard]] bool fuses(bool is_free, const jit::Target& target) const {
    const auto count = std::ssize(parts_);
    if (count > tuning::most_fused_parts) return false;
    if (make_short_rows(parts_)) return true;
    const int bytes = size_of(whole().type);
    const bool are_narrow = has_rows() && extent_of(parts_) * run_ * bytes < count * tuning::narrow_part_bytes;
    if (are_writes() && !are_narrow) return false;
    const int written = bytes * (are_narrow ? tuning::narrow_part_cost : 1);
    return !is_free || tuning::gains_by_fusing_parts(count, element_count(whole().shape), written, target);
  }

  /// Whether it only copies whole arrays, in pieces that would be awkward for either kind of kernel.
  [[nodiscard]] bool gains_by_weaving(const Graph& graph) const {
    const std::int64_t bytes = size_of(whole().type);
    if (!covers_ || are_writes() || !has_rows() || element_count(whole().shape) * bytes < tuning::smallest_woven_bytes)
      return false;
    const auto is_whole_array = [&](const Part& part) {
      const Value& source = graph[unreshaped(graph, part.paste.operands[1])];
      return source.op == Op::Data && !source.foreign;
    };
    const auto is_awkward = [&](const Part& part) {
      return part.band.count * run_ * bytes % tuning::narrow_part_bytes != 0;
    };
    const std::int64_t row_bytes = extent_of(parts_) * run_ * bytes;
    const bool thread_takes_rows =
        make_short_rows(parts_) && std::lcm(row_bytes, bytes < 4 ? 4 : 8) <= tuning::run_bytes;
    return !thread_takes_rows && routines::can_weave(std::ssize(parts_), row_bytes) &&
           std::ranges::all_of(parts_, is_whole_array) && std::ranges::any_of(parts_, is_awkward);
  }

  ValueId weave(Rewriter& graph) const {
    const std::int64_t rows = element_count(whole().shape) / (extent_of(parts_) * run_);
    Definition call{.op = Op::Routine, .type = whole().type, .shape = whole().shape, .use = {&routines::weave, {rows}}};
    for (const Part& part : parts_) call.operands.push_back(unreshaped(graph, part.paste.operands[1]));
    return graph.step(std::move(call));
  }

  ValueId fuse(Rewriter& graph) const { return fused(graph, parts_); }

  ValueId write_in_place(Rewriter& graph) const {
    const std::vector<std::span<const Part>> groups = narrow_parts_together();
    std::int64_t alignment = 16;
    for (const auto group : groups) alignment = std::gcd(alignment, group.front().band.start);
    ValueId joined = covers_ ? graph.unset(whole().type, whole().shape) : whole().operands[0];
    for (const auto group : groups) {
      Definition paste = group.front().paste;
      if (group.size() > 1) {
        paste.operands[1] = fused(graph, group);
        for (int other = 0; other < paste.shape.size(); ++other) paste.slices[other] = {.axis = other};
      }
      paste.slices[axis()] = {.axis = paste.slices[axis()].axis,
                              .start = group.front().band.start,
                              .alignment = static_cast<int>(alignment),
                              .is_passed = true};
      paste.operands[0] = joined;
      paste.writes = paste.joins = true;
      joined = graph.step(std::move(paste));
    }
    return joined;
  }

 private:
  struct Part {
    Definition paste;
    Band band;
  };

  [[nodiscard]] const Definition& whole() const { return parts_.front().paste; }
  [[nodiscard]] int axis() const { return parts_.front().band.axis; }

  static std::int64_t extent_of(std::span<const Part> parts) {
    return parts.back().band.start + parts.back().band.count - parts.front().band.start;
  }

  [[nodiscard]] bool has_rows() const { return run_ * whole().shape[axis()] < element_count(whole().shape); }
  [[nodiscard]] bool make_short_rows(std::span<const Part> parts) const {
    return has_rows() && extent_of(parts) * run_ <= tuning::short_row;
  }

  [[nodiscard]] std::vector<std::span<const Part>> narrow_parts_together() const {
    std::vector<std::span<const Part>> groups;
    for (std::span<const Part> rest = parts_; !rest.empty(); rest = rest.subspan(groups.back().size())) {
      std::size_t count = 1;
      while (count < rest.size() && make_short_rows(rest.first(count + 1))) ++count;
      groups.push_back(rest.first(count));
    }
    return groups;
  }

  /// Some neighbouring parts, as an array of their own.
  ValueId fused(Rewriter& graph, std::span<const Part> parts) const {
    const Dims shape = replace_axis(whole().shape, axis(), {extent_of(parts)});
    ValueId joined = graph.literal(0, whole().type, shape);
    for (const Part& part : parts) {
      Definition paste = part.paste;
      paste.shape = shape;
      paste.operands[0] = joined;
      paste.slices[axis()].start -= parts.front().band.start;
      paste.writes = false;
      joined = graph.step(std::move(paste));
    }
    return joined;
  }

  std::vector<Part> parts_;
  bool covers_;       ///< all of a constant, whose value then does not matter
  std::int64_t run_;  ///< the elements for each position along the axis
};

}  // namespace

Graph place_joins(Graph graph, const jit::Target& target) {
  struct Choice {
    int parts;
    ValueId (Join::*make)(Rewriter&) const;
  };
  std::vector<int> lengths(graph.size(), 1);
  std::deque<Choice> choices;  // for the joins that change, in order
  std::vector<int> costs;      // once there is a join
  const auto changes = [&](const Graph& old, ValueId id) {
    const Value& last = old[id];
    if (!continues_join(old, id)) return false;
    lengths[id] += lengths[last.operands[0]];
    if (std::ranges::any_of(last.users,
                            [&](ValueId user) { return old[user].operands[0] == id && continues_join(old, user); }))
      return false;
    if (costs.empty()) costs = costs_from_memory(old);
    bool is_free = last.users.empty();
    for (ValueId paste = id, k = 0; k < lengths[id]; paste = old[paste].operands[0], ++k)
      is_free = is_free && costs[old[paste].operands[1]] <= tuning::fused_patch_cost;
    const Join join(old, last, lengths[id]);
    const bool fuses = join.fuses(is_free, target);
    const bool weaves = target.is_gpu() && (is_free || !fuses) && join.gains_by_weaving(old);
    if (!weaves && (join.are_writes() ? !join.covers() : fuses)) return false;
    choices.push_back({lengths[id], weaves ? &Join::weave : (fuses ? &Join::fuse : &Join::write_in_place)});
    return true;
  };
  return Rewriter::rewrite(std::move(graph), changes, [&](Rewriter& rewriter, const Value& last) {
    const auto [parts, make] = choices.front();
    choices.pop_front();
    return (Join(rewriter, last, parts).*make)(rewriter);
  });
}

}  // namespace fusemat::plan
