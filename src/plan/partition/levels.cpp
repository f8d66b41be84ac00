#include "plan/partition/levels.hpp"

#include <utility>

#include "plan/partition/contractions.hpp"
#include "plan/partition/order.hpp"
#include "plan/partition/room.hpp"
#include "plan/readers.hpp"
#include "plan/small_matrices.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// How a user treats one operand.
struct Use {
  Reason barrier = Reason::NotStored;  ///< if set, it loads the operand, and comes a level later
  bool nests = false;                  ///< it repeats the operand's reductions inside each thread
  Sides sides{};                       ///< that the user then has, if it goes on in the operand's tiles
  bool crosses = false;                ///< or rather, it repeats them across the threads that have a row
};

class Levels {
 public:
  Levels(const Graph& graph, const jit::Target& target, int capacity, const std::vector<bool>& hazards)
      : graph_(graph),
        target_(target),
        capacity_(capacity),
        hazards_(hazards),
        readers_(find_readers(graph)),
        is_term_(find_tiled_terms(graph)),
        cones_(graph.size()),
        room_(graph, target, capacity) {
    if (std::ranges::any_of(graph.values, [](const Value& value) { return value.most_stages >= 0; }))
      stencils_.emplace(graph);
  }

  std::vector<Cone> assign() && {
    int placed = 0;
    for (const std::vector<ValueId>& statement : by_statement(graph_)) {
      for (const ValueId id : statement) {
        if (graph_[id].op != Op::Data && !graph_[id].unset)
          is_routine_result(graph_[id].op) ? place_call(id) : place(id);
        cones_[id].place = placed++;
      }
      room_.end_statement();
    }
    return std::move(cones_);
  }

 private:
  void place(ValueId id) {
    const Value& value = graph_[id];
    Cone& cone = cones_[id];
    const int count = static_cast<int>(value.operands.size());
    std::vector<Use> uses(count);
    cone.level = level_of_last_reader(id);
    for (int k = 0; k < count; ++k) uses[k] = use_of(id, k);
    part_from_other_tiles(value, uses);
    for (int k = 0; k < count; ++k) {
      const bool loads = uses[k].barrier != Reason::NotStored;
      cone.level = std::max(cone.level, cones_[value.operands[k]].level + (loads ? 1 : 0));
    }
    if (const Reason conflict = frames_conflict(id, uses); conflict != Reason::NotStored) {
      for (int k = 0; k < count; ++k) {
        if (cones_[value.operands[k]].level == cone.level && has_schedule(value.operands[k])) {
          uses[k].barrier = conflict;
        }
      }
      ++cone.level;
    }
    const bool crowded = value.op != Op::State && make_room(value, cone.level);

    cone.cost = {cost_of(value.op, value.type)};
    for (int k = 0; k < count; ++k) {
      if (crowded && uses[k].barrier == Reason::NotStored && !is_free_to_repeat(value.operands[k])) {
        uses[k].barrier = Reason::TooLarge;
      }
      absorb(id, k, uses[k]);
    }
    finish(id);
  }

  void place_call(ValueId id) {
    const Value& value = graph_[id];
    Cone& cone = cones_[id];
    cone = {.level = level_of_last_reader(id), .forced = Reason::Routine, .opaque = true};
    if (value.op == Op::Result) cone.level = cones_[value.operands[0]].level;
    for (int k = 0; k < std::ssize(value.operands) && value.op == Op::Routine; ++k) {
      const ValueId source = strided_operand(graph_, value, k).source;
      if (source == no_value) continue;
      force(source, Reason::RoutineOperand);
      cone.level = std::max(cone.level, cones_[source].level + 1);
    }
  }

  /// A write in place that came any earlier would have to copy its base.
  [[nodiscard]] int level_of_last_reader(ValueId write) const {
    int level = 0;
    for (const ValueId reader : readers_of_base(graph_, write)) level = std::max(level, cones_[reader].level);
    return level;
  }

  void force(ValueId id, Reason reason) {
    if (cones_[id].level >= 0 && cones_[id].forced == Reason::NotStored) cones_[id].forced = reason;
  }

  /// State is not, or each kernel of a loop would start from further back than the last.
  [[nodiscard]] bool is_free_to_repeat(ValueId id) const {
    return cones_[id].level < 0 || (cones_[id].cheap && !graph_[id].assigned);
  }
  [[nodiscard]] bool has_schedule(ValueId id) const { return cones_[id].anchor != no_value || cones_[id].in_sweep; }
  [[nodiscard]] Frame frame(ValueId id) const { return frame_of(graph_, graph_[cones_[id].anchor]); }

  [[nodiscard]] Use use_of(ValueId user_id, int k) const {
    const Value& user = graph_[user_id];
    const ValueId id = user.operands[k];
    const Value& value = graph_[id];
    const Cone& cone = cones_[id];
    if (cone.level < 0 || user.op == Op::State) return {};
    if (cone.opaque) return {cone.forced};
    if (user.links && k == 1) return {Reason::Board};
    // Whatever goes through all of it can still do so in the kernel that stores it.
    const Edge edge = edge_to(graph_, user, k);
    if (cone.forced == Reason::Overwritten && (user.in_place || edge.kind != Edge::Kind::Same)) return {cone.forced};
    // A chain of cheap values is repeated in whichever level uses it, so only its depth bounds it.
    if (cone.depth >= std::min(tuning::deepest, capacity_)) return {Reason::TooLarge};
    if (cone.divisions >= tuning::most_divisions) return {Reason::TooLarge};
    if (user.op == Op::Reduce && cone.phases >= tuning::most_phases) return {Reason::TooLarge};
    if ((user.op == Op::Order || user.links) && cone.cost.work > tuning::heavy_weight) return {Reason::TooLarge};
    if (!user.mode.fused && !value.mode.inner && cone.cost.work > tuning::load_cost && !detail::is_view(value.op)) {
      return {Reason::Unfused};
    }
    if (user.in_place && hazards_[id]) return {Reason::Overlap};

    if (value.batch != 0)
      return user.batch == value.batch && stays_in_member(graph_, user, k, value.batch) ? Use{} : Use{Reason::Matrices};
    if (user.batch != 0 && (has_schedule(id) || cone.nests || cone.ends_sweep)) return {Reason::Matrices};
    if (user.op == Op::Loop && !cone.products.empty()) return {Reason::Tiled};
    if (!cone.products.empty()) return use_of_tiled(user_id, k, edge);
    const bool is_in_tiles = is_term_[user_id] || user.tiling.stays_in_thread() || user.op == Op::Attend;
    if (is_in_tiles && (cone.in_sweep || cone.ends_sweep)) return {Reason::Stencil};

    // The rest of the next step belongs with its stencil, or what it shares would be stored too.
    if (cone.ends_sweep && !is_for_record(user_id, k)) return {Reason::Stencil};
    if (cone.in_sweep) return {stencils_->can_follow(graph_, user_id, k) ? Reason::NotStored : Reason::Stencil};
    if (cone.crosses && edge.kind != Edge::Kind::Same) return {Reason::Incomplete};
    if (cone.anchor != no_value && !is_in_tiles && can_cross(user, id)) return {.nests = true, .crosses = true};
    if (cone.anchor != no_value && !is_in_tiles && stays_in_frame(user, id, edge)) return {};
    if (cone.anchor != no_value && is_part_of_walk(user, id)) return {};
    if (cone.anchor != no_value && !can_nest(id)) {
      if (frame(id).walk != Frame::Walk::None) return {Reason::Looped};
      return {FoldSchedule::stays_in_block(frame(id), target_) ? Reason::AcrossRows : Reason::Incomplete};
    }

    const std::int64_t evaluations = evaluations_of(user, k);
    const bool repeats = evaluations > value.size() && user.op != Op::Paste;
    if (repeats && cone.cost.forbids_broadcast(evaluations)) return {Reason::Broadcast};
    const bool nests = cone.anchor != no_value;
    const bool remaps = edge.kind == Edge::Kind::Remap;
    if (((remaps || nests) && cone.costly_to_remap) || (remaps && remaps_after(id) > tuning::most_remaps))
      return {Reason::Reindexed};
    return {.nests = nests};
  }

  [[nodiscard]] std::int64_t evaluations_of(const Value& user, int k) const {
    if (user.op == Op::Attend) return graph_.operand(user, k).size() * (k == 0 ? 1 : tuning::shortest_side);
    if (user.op == Op::Loop) return evaluations_in_loop(user, k);
    return user.op == Op::Scatter ? graph_.operand(user, 2).size() : user.size();
  }

  [[nodiscard]] static std::int64_t evaluations_in_loop(const Value& user, int k) {
    const Loop& loop = *user.loop;
    const std::int64_t lines = loop.axis < 0 ? user.size() : user.size() / loop.turns;
    if (reads_in_step(loop, k) && walked_axis(loop, k) < 0) return lines;
    return loop.axis < 0 ? lines * std::min(loop.turns, tuning::launch_cost) : user.size();
  }

  [[nodiscard]] Use use_of_tiled(ValueId user_id, int k, const Edge& edge) const {
    const Value& user = graph_[user_id];
    const ValueId id = user.operands[k];
    const Cone& cone = cones_[id];
    const Use goes_on{.sides = cone.products.tiling.sides};
    if (is_term_[user_id] || user.tiling.stays_in_thread()) return {Reason::Tiled};
    if (cone.anchor != no_value) {
      const bool is_plain = (is_elementwise(user.op) || is_among(user.op, Op::View, Op::Reshape, Op::Reduce)) &&
                            user.lengths.empty() && !has_late_length(user.slices);
      const bool is_held = edge.kind == Edge::Kind::Same || frame(id).length() <= tuning::longest_held_side;
      return is_plain && is_held && stays_in_frame(user, id, edge) ? goes_on : Use{Reason::AcrossRows};
    }
    if (graph_[id].output && (edge.kind != Edge::Kind::Same || user.op == Op::Reduce)) return {Reason::Tiled};
    if (edge.kind == Edge::Kind::Remap && cone.costly_to_remap && !cone.cheap) return {Reason::Reindexed};
    switch (const TiledUse use = tiled_use(graph_, user, k, cone.products.tiling); use.kind) {
      case TiledUse::Kind::Continues: return {.sides = use.sides};
      case TiledUse::Kind::Folds:
      case TiledUse::Kind::Attends: return goes_on;
      case TiledUse::Kind::Samples: return cone.cheap ? Use{.nests = true} : Use{Reason::Tiled};
      default: return {Reason::Tiled};
    }
  }

  /// Has `user` load the operands that cannot share a kernel with the last one that it takes from tiles.
  void part_from_other_tiles(const Value& user, std::vector<Use>& uses) const {
    const auto is_fused = [&](int k) { return uses[k].barrier == Reason::NotStored && !uses[k].nests; };
    int last = static_cast<int>(uses.size()) - 1;
    while (last >= 0 && (!is_fused(last) || cones_[user.operands[last]].products.empty())) --last;
    if (last < 0) return;
    TiledProducts kept = cones_[user.operands[last]].products;
    for (int k = 0; k < std::ssize(uses); ++k) {
      const ValueId id = user.operands[k];
      const TiledProducts& own = cones_[id].products;
      if (k == last || !is_fused(k) || (own.empty() && !has_schedule(id))) continue;
      const bool has_room = !has_schedule(id) && !has_schedule(user.operands[last]) && kept.has_room_for(own);
      const bool fits = !own.empty() && uses[k].sides == uses[last].sides && (own.sums == kept.sums || has_room);
      fits ? kept.take_in(own, {}) : void(uses[k].barrier = Reason::Tiled);
    }
  }

  [[nodiscard]] bool is_for_record(ValueId user, int k) const {
    const Locality locality = locality_of(graph_, graph_[user], k);
    if (locality == Locality::Part) return stencils_->can_follow(graph_, user, k) && !(*stencils_)[user].in_wall;
    return locality == Locality::Total || (locality == Locality::Here && (*stencils_)[user].only_totals);
  }

  [[nodiscard]] bool stays_in_frame(const Value& user, ValueId id, const Edge& edge) const {
    const Frame own = frame(id);
    const bool is_row_result = graph_[id].size() == own.rows();
    if (has_frame(user.op) && (own.chunk != 0 || !own.holds(graph_, user))) return false;
    if (has_frame(user.op) && edge.kind != Edge::Kind::Broadcast)
      return edge.kind == Edge::Kind::Same && !is_row_result;
    // A fold over another part of the array that it is written to could share no kernel with other turns anyway.
    if (user.in_place && user.apart >= 0 && is_row_result && !cones_[id].rigid && graph_[id].users.size() == 1)
      return own.chunk == 0;
    if (user.op == Op::Gather || user.op == Op::Scatter || (user.op == Op::Paste && !user.through)) return false;
    if (edge.kind == Edge::Kind::Same) return true;
    return edge.kind == Edge::Kind::Broadcast && is_row_result && Frame(user.shape, edge.new_axes) == own &&
           FoldSchedule::stays_in_block(own, target_);
  }

  /// Whether `user` picks a few of the states that a loop goes through, such as the last, and the loop can store those.
  [[nodiscard]] bool is_part_of_walk(const Value& user, ValueId id) const {
    const Frame own = frame(id);
    return own.walk != Frame::Walk::None && own.length() > 1 && graph_[id].size() > own.rows() &&
           LoopSchedule::is_part(graph_, user);
  }

  /// Whether `user` folds the columns of a matrix that is made from folds of its own rows, which a block can hold.
  [[nodiscard]] bool can_cross(const Value& user, ValueId id) const {
    const Cone& cone = cones_[id];
    if (user.op != Op::Reduce || cone.rigid || cone.nests || graph_[id].output) return false;
    const Frame rows = frame(id);
    const bool is_complement = rows.runs.size() == 2 && rows.runs[1].folded && rows.chunk == 0 &&
                               frame_of(graph_, user) == Frame({rows.rows(), rows.length()}, 1);
    const bool has_one_axis_left = std::ranges::count(user.shape, user.size()) > 0;
    return is_complement && has_one_axis_left && user.lengths.empty() && graph_[cone.anchor].lengths.empty() &&
           rows.length() > tuning::repeated_row && rows.length() <= tuning::longest_crossed_row &&
           graph_[id].size() >= tuning::fewest_crossed_elements &&
           cone.cost.work <= tuning::heavy_weight * rows.length();
  }

  /// A short reduction can run inside a thread, wherever its user is.
  [[nodiscard]] bool can_nest(ValueId id) const {
    const Cone& cone = cones_[id];
    const Frame own = frame(id);
    if (cone.rigid || cone.nests || own.length() > tuning::unrolled_length) return false;
    // Each element of a row then repeats the whole row, which pays only against storing a broadcast.
    return graph_[id].size() == own.rows() || own.length() <= tuning::repeated_row ||
           cone.cost.reads < graph_[id].bytes() / tuning::repeated_row_saving;
  }

  [[nodiscard]] int remaps_after(ValueId id) const {
    const Cone& cone = cones_[id];
    const bool costly = !cone.cost.is_small() && !cone.in_sweep && !is_index_map(graph_, graph_[id]);
    return cone.remaps + (costly ? 1 : 0);
  }

  /// One kernel has one loop nest.
  [[nodiscard]] Reason frames_conflict(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = graph_[id];
    std::optional<std::pair<Frame, bool>> shared;
    bool sweeps = false;
    for (std::size_t k = 0; k < uses.size(); ++k) {
      const ValueId operand = value.operands[k];
      if (cones_[operand].level != cones_[id].level || uses[k].nests) continue;
      sweeps = sweeps || cones_[operand].in_sweep;
      if (cones_[operand].anchor == no_value) continue;
      const std::pair own{frame(operand), cones_[operand].crosses};
      if (shared && *shared != own) return Reason::AcrossRows;
      shared = own;
    }
    return shared && sweeps ? Reason::Stencil : Reason::NotStored;
  }

  /// Moves `level` past those that are full, and says whether it had to.
  bool make_room(const Value& value, int& level) {
    const int first = std::exchange(level, room_.first_for(value, level));
    std::vector<ValueId> earlier = value.operands;
    std::erase_if(earlier, [&](ValueId operand) { return cones_[operand].level >= level; });
    room_.take(value, level, earlier);
    return level != first;
  }

  /// Whether a value of an earlier level is computed in the later kernel that uses it.
  bool moves_to(int level, ValueId id) {
    const Value& value = graph_[id];
    const Cone& cone = cones_[id];
    if (value.output || cone.forced != Reason::NotStored) return false;
    if (cone.cheap) return true;
    // State stays early, or all the turns of a loop would gather in its last kernel and keep their inputs until then.
    return value.users.size() == 1 && !value.assigned && cone.anchor == no_value && !must_precede_a_write(id) &&
           room_.take_if_free(cone.cost.work, level);
  }

  /// Reading part of an array after it is overwritten in place would cost a copy of all of it.
  [[nodiscard]] bool must_precede_a_write(ValueId id) const { return graph_[id].size() <= cones_[id].overwritten; }

  void absorb(ValueId user, int k, const Use& use) {
    const Value& value = graph_[user];
    const ValueId id = value.operands[k];
    const Cone& operand = cones_[id];
    Cone& cone = cones_[user];
    const Edge edge = edge_to(graph_, value, k);

    const bool same_level = operand.level == cone.level;
    const bool inlined =
        same_level || (operand.level >= 0 && use.barrier == Reason::NotStored && moves_to(cone.level, id));
    Cone part = operand;
    if (!inlined) {
      force(id, use.barrier != Reason::NotStored ? use.barrier : Reason::NeededLater);
      part = {.cost = Cost::of_load(graph_[id]), .overwritten = readers_[id].overwrites ? graph_[id].size() : 0};
    }

    cone.cost.add(value, graph_[id], edge, part.cost);
    cone.overwritten = std::max(cone.overwritten, part.overwritten);
    cone.remaps = std::max(cone.remaps, inlined && edge.kind == Edge::Kind::Remap ? remaps_after(id) : part.remaps);
    cone.depth = std::max(cone.depth, part.depth + 1);
    count_divisions(cone, value, edge, part);
    cone.nests = cone.nests || part.nests || (inlined && use.nests);
    cone.costly_to_remap = cone.costly_to_remap || (part.costly_to_remap && detail::is_view(value.op));
    if (!part.products.empty() && !use.nests) cone.products.take_in(part.products, use.sides);
    if (!cone.products.empty() && edge.kind == Edge::Kind::Remap && value.op == Op::View) cone.products.move_with(user);
    if (same_level) cone.stages = std::max(cone.stages, part.stages);
    cone.in_sweep = cone.in_sweep || (same_level && part.in_sweep);
    if (same_level && !use.nests && part.anchor != no_value) {
      cone.anchor = part.anchor;
      cone.phases = std::max(cone.phases, part.phases);
      cone.rigid = cone.rigid || part.rigid;
      cone.crosses = part.crosses;
    }
    cone.crosses = cone.crosses || (inlined && use.crosses);
  }

  static void count_divisions(Cone& cone, const Value& user, const Edge& edge, const Cone& part) {
    const bool closes = edge.kind == Edge::Kind::Remap;
    const int own = user.op == Op::Reshape ? std::max(user.shape.size() - 1, 1) : 0;
    cone.divisions = std::max(cone.divisions, part.divisions + (closes ? part.open_divisions : 0));
    cone.open_divisions = std::max({cone.open_divisions, own, closes ? 0 : part.open_divisions});
  }

  void finish(ValueId id) {
    const Value& value = graph_[id];
    Cone& cone = cones_[id];
    if (value.tiling.is_tiled() || value.op == Op::Attend) cone.products = TiledProducts::of(graph_, id);
    cone.nests = cone.nests || value.tiling.stays_in_thread() || value.op == Op::Attend;
    const bool may_be_swept = value.most_stages >= 0 && cone.anchor == no_value && !cone.nests;
    if (value.batch != 0) {
      cone.anchor = id;
    } else if (value.op == Op::Reduce && (cone.in_sweep || may_be_swept) &&
               locality_of(graph_, value, 0) != Locality::Far) {
      cone.in_sweep = true;
    } else if (value.op == Op::Reduce && graph_.operand(value, 0).op == Op::Reduce &&
               graph_.operand(value, 0).chunk != 0) {
      // Each thread adds up the parts of a total once, so to its users that is as good as stored.
      cone.cost.work = tuning::load_cost;
    } else if (has_frame(value.op) && !value.tiling.stays_in_thread()) {
      if (cone.anchor == no_value || !is_loop_state(graph_[cone.anchor].op)) cone.anchor = id;
      if (value.op == Op::Reduce) ++cone.phases;
    }
    cone.rigid =
        cone.rigid || is_among(value.op, Op::Scan, Op::Order, Op::Loop) || (cone.anchor != no_value && value.output);

    if (value.in_place) {
      cone.forced = Reason::InPlace;
    } else if (value.op == Op::Reduce && (value.chunk != 0 || (cone.in_sweep && value.size() == 1))) {
      cone.forced = Reason::Incomplete;
    } else if (cone.anchor != no_value && value.op == Op::View && is_part_of_walk(value, value.operands[0])) {
      cone.forced = Reason::Looped;
    } else if (value.realigns) {
      cone.forced = Reason::Realigned;
    } else if (readers_[id].overwrites) {
      cone.forced = Reason::Overwritten;
      cone.overwritten = std::max(cone.overwritten, value.size());
    } else if (!value.mode.fused && !value.mode.inner) {
      cone.forced = Reason::Unfused;
    }
    cone.opaque = cone.forced != Reason::NotStored && (cone.forced != Reason::Overwritten || !value.mode.fused);

    if (may_be_swept && cone.anchor == no_value && cone.forced == Reason::NotStored) make_stage(id);
    const int indices = readers_[id].count();
    if (indices > 1 && readers_[id].remapped > 0 && cone.cost.forbids_reading_at(indices) &&
        !is_index_map(graph_, value) && !cone.swept) {
      cone.costly_to_remap = true;
    }
    cone.cheap =
        cone.cost.beats_storing(value) && cone.anchor == no_value && !cone.in_sweep && !must_precede_a_write(id);
    if (!cone.products.empty())
      cone.cheap = cone.products.tiling.repeats && cone.anchor == no_value && !must_precede_a_write(id);
    // What only looks at a stage goes wherever its readers do.
    if (cone.in_sweep && ((*stencils_)[id].in_wall || is_index_map(graph_, value))) cone.cheap = true;
  }

  void make_stage(ValueId id) {
    Cone& cone = cones_[id];
    if (is_index_map(graph_, graph_[id])) {
      cone.in_sweep = cone.in_sweep || is_awkward_shift(graph_, graph_[id]);
      return;
    }
    const StencilUse& use = (*stencils_)[id];
    const bool is_shared = cone.in_sweep || !cone.cost.is_small();
    if (use.shifted && cone.stages == graph_[id].most_stages) {
      cone.ends_sweep = is_shared || use.walled || cone.cost.forbids_reading_at(readers_[id].count());
    } else {
      cone.swept = use.shifted || use.walled || (use.picked && is_shared);
      cone.stages += use.shifted ? 1 : 0;
    }
    cone.in_sweep = cone.in_sweep || cone.swept;
  }

  const Graph& graph_;
  const jit::Target& target_;
  int capacity_;
  const std::vector<bool>& hazards_;
  std::vector<Readers> readers_;
  std::vector<bool> is_term_;
  std::optional<StencilUses> stencils_;  ///< if anything may be swept
  std::vector<Cone> cones_;
  Room room_;
};

}  // namespace

std::vector<Cone> assign_levels(const Graph& graph, const jit::Target& target, int capacity,
                                const std::vector<bool>& hazards) {
  return Levels(graph, target, capacity, hazards).assign();
}

}  // namespace fusemat::plan
