#include "plan/partition/tiled_uses.hpp"

#include <map>
#include <optional>
#include <set>

#include "plan/edges.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

using detail::AxisSet;
using detail::contains;

/// Nothing, if an axis of `to` would run along two sides or, where `keeps_axes`, along only a part of one.
std::optional<Sides> reshaped_sides(Sides sides, const Dims& from, const Dims& to, bool keeps_axes) {
  const Dims old_strides = row_major_strides(from);
  const Dims strides = row_major_strides(to);
  Sides result;
  for (int axis = 0; axis < to.size(); ++axis) {
    AxisSet sources = 0;
    for (int old = 0; old < from.size(); ++old) {
      const bool overlaps =
          std::max(strides[axis], old_strides[old]) < std::min(strides[axis] * to[axis], old_strides[old] * from[old]);
      if (!overlaps) continue;
      sources |= 1U << old;
      if (keeps_axes && contains(sides.rows | sides.columns, old) && to[axis] != from[old]) return {};
    }
    for (AxisSet Sides::* const side : {&Sides::rows, &Sides::columns}) {
      if ((sources & sides.*side) == 0) continue;
      if ((sources & ~(sides.*side)) != 0) return {};
      result.*side |= 1U << axis;
    }
  }
  return result;
}

/// Nothing, if `view` repeats elements, or leaves too little of a side.
std::optional<Sides> viewed_sides(Sides sides, const Dims& from, const Value& view, bool keeps_axes) {
  Sides result;
  AxisSet named = 0;
  for (int old = 0; old < from.size(); ++old) {
    const Slice& slice = view.slices[old];
    const std::int64_t count = slice.axis < 0 ? 1 : view.shape[slice.axis];
    const bool is_whole = count == from[old] && slice.step == 1;
    if (keeps_axes && contains(sides.rows | sides.columns, old) && !is_whole) return {};
    if (count == 1) continue;
    if (contains(named, slice.axis)) return {};
    named |= 1U << slice.axis;
    for (AxisSet Sides::* const side : {&Sides::rows, &Sides::columns})
      result.*side |= contains(sides.*side, old) ? 1U << slice.axis : 0;
  }
  for (AxisSet Sides::* const side : {&Sides::rows, &Sides::columns}) {
    const std::int64_t least = std::min(tuning::shortest_side, folded_count(from, sides.*side));
    if (folded_count(view.shape, result.*side) < least) return {};
  }
  return folded_count(view.shape, named) == view.size() ? std::optional(result) : std::nullopt;
}

TiledUse::Kind kind_of_fold(const Value& fold, const Dims& shape, const Tiling& tiling) {
  if (fold.tiling.stays_in_thread() || fold.chunk != 0 || !fold.lengths.empty() || tiling.slides || tiling.attends)
    return TiledUse::Kind::Loads;
  for (const AxisSet side : {tiling.sides.columns, tiling.sides.rows}) {
    const std::int64_t along_side = folded_count(shape, fold.along.axes & side);
    if (along_side < tuning::shortest_side) continue;
    if (along_side == folded_count(shape, fold.along.axes)) return TiledUse::Kind::Folds;
    return is_among(fold.along.fold, Fold::Sum, Fold::Min, Fold::Max) ? TiledUse::Kind::FoldsBoth
                                                                      : TiledUse::Kind::Loads;
  }
  return TiledUse::Kind::Loads;
}

/// A thread alone gets the bits of plain tiles, but not those of the matrix units. Only a composition may ignore that.
bool can_sample(const Value& user, const Value& operand, const Tiling& tiling) {
  const bool is_inner_gather = user.op == Op::Gather && user.along.operation == nullptr;
  return tiling.repeats && tiling.sequential && (!tiling.is_narrow || is_inner_gather) &&
         user.size() <= operand.size() / tuning::sampled_share;
}

}  // namespace

TiledUse tiled_use(const Graph& graph, const Value& user, int k, const Tiling& tiling) {
  using enum TiledUse::Kind;
  const Value& operand = graph.operand(user, k);
  std::optional<Sides> sides;
  if (user.op == Op::Attend) return {k == 0 && !tiling.attends && !tiling.slides ? Attends : Loads};
  if (user.op == Op::Reduce) return {kind_of_fold(user, operand.shape, tiling)};
  if (user.op == Op::View && has_late_length(user.slices)) return {};
  if (user.op == Op::View) sides = viewed_sides(tiling.sides, operand.shape, user, tiling.attends);
  if (user.op == Op::Reshape || (is_elementwise(user.op) && user.size() == operand.size()))
    sides = reshaped_sides(tiling.sides, operand.shape, user.shape, tiling.attends);
  if (sides) return {Continues, *sides};
  return {is_among(user.op, Op::View, Op::Gather) && k == 0 && can_sample(user, operand, tiling) ? Samples : Loads};
}

TiledProducts TiledProducts::of(const Graph& graph, ValueId id) {
  if (graph[id].op != Op::Attend) return {{id}, graph[id].tiling};
  const AxisSet last = 1U << (graph[id].shape.size() - 1);
  return {{id}, {.sides = {last / 2, last}, .attends = true}};
}

bool TiledProducts::has_room_for(const TiledProducts& other) const {
  TiledProducts both = *this;
  both.take_in(other, {});
  return !tiling.attends && !other.tiling.attends && tiling.slides == other.tiling.slides &&
         std::ssize(both.sums) <= tuning::most_tiled_products;
}

void TiledProducts::take_in(const TiledProducts& other, Sides sides) {
  if (empty()) tiling = other.tiling;
  tiling.sides = sides;
  tiling.repeats = tiling.repeats && other.tiling.repeats;
  tiling.sequential = tiling.sequential && other.tiling.sequential;
  tiling.is_narrow = tiling.is_narrow || other.tiling.is_narrow;
  std::vector<ValueId> both;
  std::ranges::set_union(sums, other.sums, std::back_inserter(both));
  sums = std::move(both);
}

void TiledProducts::move_with(ValueId view) {
  sums = sums.size() == 1 ? std::vector{view} : std::vector{-view, view};  // no value has a negative number
}

Reach reach_from(const Graph& graph, ValueId product, Tiling tiling) {
  using enum TiledUse::Kind;
  struct Follower {
    Sides sides;
    std::set<ValueId> places;  ///< the product, and the views of it, that it is made from
  };
  std::map<ValueId, Follower> followers{{product, {tiling.sides, {product}}}};
  std::vector<int> folds_before(graph.size());
  std::map<std::tuple<int, AxisSet, ValueId>, double> kernels;  // for each phase, folded axes and place
  Reach reach;
  const auto share = [&](const Value& value) {
    return static_cast<double>(value.size()) / static_cast<double>(graph[product].size());
  };
  const auto compute = [&](ValueId id, int phase, AxisSet folded) {
    for (const ValueId place : followers[id].places) kernels[{phase, folded, place}] = share(graph[id]);
  };
  std::set<ValueId> stored;
  for (ValueId id = product; id < graph.size(); ++id) {
    const Value& user = graph[id];
    for (const ValueId operand : user.operands) folds_before[id] = std::max(folds_before[id], folds_before[operand]);
    for (int k = 0; k < std::ssize(user.operands); ++k) {
      const ValueId operand = user.operands[k];
      const auto known = followers.find(operand);
      if (known == followers.end()) continue;
      tiling.sides = known->second.sides;
      const TiledUse use = tiled_use(graph, user, k, tiling);
      const bool is_linear = is_among(user.op, Op::Multiply, Op::Add, Op::Cast, Op::Reshape);
      if (use.kind != Loads) reach.only_scales_and_adds = reach.only_scales_and_adds && is_linear;
      if (use.kind == Loads || (use.kind != Continues && graph[operand].output)) {
        stored.insert(operand);
      } else if (use.kind == Samples) {
        reach.passes += share(user) * tuning::cost_of_sampling;
      } else if (use.kind == Continues) {
        Follower& follower = followers[id];
        follower.sides = use.sides;
        const bool moves = edge_to(graph, user, k).kind == Edge::Kind::Remap;
        follower.places.merge(moves ? std::set{id} : std::set(known->second.places));
      } else {
        compute(operand, folds_before[id]++, user.along.axes);
        reach.is_attended = reach.is_attended || use.kind == Attends;
        const AxisSet columns = user.along.axes & tiling.sides.columns;
        const bool has_columns = folded_count(graph[operand].shape, columns) >= tuning::shortest_side;
        if (use.kind == FoldsBoth)
          reach.totals.emplace_back(id, has_columns ? columns : user.along.axes & tiling.sides.rows);
      }
    }
    if (!followers.contains(id)) continue;
    if (user.output) stored.insert(id);
    if (id != product) reach.work += share(user) * cost_of(user.op, user.type);
  }
  for (const ValueId id : stored) {
    compute(id, folds_before[id], 0);
    reach.bytes_stored += share(graph[id]) * size_of(graph[id].type);
  }
  for (const auto& [kernel, part] : kernels) reach.passes += part;
  return reach;
}

}  // namespace fusemat::plan
