#include "plan/partition/levels.hpp"

#include <map>

#include "graph/window.hpp"
#include "plan/lower/strided.hpp"
#include "plan/partition/readers.hpp"
#include "plan/schedules/split.hpp"

namespace fusemat::plan {
namespace {

// Costs are those of `op_table`. An H100 runs about 40 such instructions in the time that one float takes to read.
constexpr std::int64_t load_cost = 2;
constexpr std::int64_t cheap_cost = 32;
constexpr std::int64_t remap_cost = 64;         // for all the indices at which a value is read
constexpr std::int64_t launch_cost = 1 << 22;   // so much work in all takes less time than another launch
constexpr std::int64_t cost_ceiling = 1 << 20;  // counting shared parts again grows exponentially

constexpr int deepest = 400;       // lowering recurses along a chain of operands
constexpr int nested_length = 32;  // the longest reduction that is unrolled inside a thread
constexpr int most_passes = 6;     // each pass over a long row repeats the work of those before it
constexpr int sweep_halo = 7;      // with the loaded stage that makes 8, of a strip 128 wide
constexpr int sweep_rows = 20;     // of 16 bytes each, that a thread keeps in registers

/// How a user treats one operand.
struct Use {
  Reason barrier = Reason::NotStored;  ///< if set, it loads the operand, and comes a level later
  bool nests = false;                  ///< it repeats the operand's reductions inside each thread
};

class Levels {
 public:
  Levels(const Graph& graph, const jit::Target& target, int capacity)
      : graph_(graph), target_(target), capacity_(capacity), readers_(find_readers(graph)), formulas_(graph.size()) {}

  std::vector<Formula> assign() && {
    for (ValueId id = 0; id < graph_.size(); ++id) {
      const Value& value = graph_[id];
      if (value.op == Op::Data) continue;
      is_routine_result(value.op) ? place_call(id) : place(id);
    }
    return std::move(formulas_);
  }

 private:
  void place(ValueId id) {
    const Value& value = graph_[id];
    Formula& formula = formulas_[id];
    const int count = static_cast<int>(value.operands.size());
    std::vector<Use> uses;
    formula.level = 0;
    for (int k = 0; k < count; ++k) {
      uses.push_back(use_of(value, k));
      const bool loads = uses[k].barrier != Reason::NotStored;
      formula.level = std::max(formula.level, formulas_[value.operands[k]].level + (loads ? 1 : 0));
    }
    if (const Reason conflict = frames_conflict(id, uses); conflict != Reason::NotStored) {
      for (int k = 0; k < count; ++k) {
        if (formulas_[value.operands[k]].level == formula.level && has_schedule(value.operands[k])) {
          uses[k].barrier = conflict;
        }
      }
      ++formula.level;
    }
    const bool crowded = make_room(value, formula.level);

    formula.cost = row(value.op).cost;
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
    Formula& formula = formulas_[id];
    formula = {.level = 0, .forced = Reason::Routine, .opaque = true};
    if (value.op == Op::Result) formula.level = formulas_[value.operands[0]].level;
    for (int k = 0; k < std::ssize(value.operands) && value.op == Op::Routine; ++k) {
      const ValueId source = strided_operand(graph_, value, k).source;
      if (source == no_value) continue;
      force(source, Reason::RoutineOperand);
      formula.level = std::max(formula.level, formulas_[source].level + 1);
    }
  }

  void force(ValueId id, Reason reason) {
    if (formulas_[id].level >= 0 && formulas_[id].forced == Reason::NotStored) formulas_[id].forced = reason;
  }

  [[nodiscard]] bool is_free_to_repeat(ValueId id) const { return formulas_[id].level < 0 || formulas_[id].cheap; }
  [[nodiscard]] bool has_schedule(ValueId id) const {
    return formulas_[id].anchor != no_value || formulas_[id].halo > 0;
  }
  [[nodiscard]] Frame frame(ValueId id) const { return frame_of(graph_, graph_[formulas_[id].anchor]); }

  [[nodiscard]] Use use_of(const Value& user, int k) const {
    const ValueId id = user.operands[k];
    const Value& value = graph_[id];
    const Formula& formula = formulas_[id];
    if (formula.level < 0) return {};
    if (formula.opaque) return {formula.forced};
    // A chain of cheap values is repeated in whichever level uses it, so only its depth bounds it.
    if (formula.depth >= std::min(deepest, capacity_)) return {Reason::TooLarge};
    if (user.op == Op::Reduce && formula.passes >= most_passes) return {Reason::TooLarge};
    if (!user.mode.fused && !value.mode.inner && formula.cost > load_cost && !detail::is_view(value.op)) {
      return {Reason::Unfused};
    }
    if (user.in_place && would_race(user, formula)) return {Reason::Overlap};

    const Edge edge = edge_to(graph_, user, k);
    if (formula.halo > 0 && (!edge.shift || user.in_place)) return {Reason::Stencil};
    if (formula.anchor != no_value && stays_in_frame(user, id, edge)) return {};
    if (formula.anchor != no_value && !can_nest(id)) {
      return {stays_in_block(frame(id), target_) ? Reason::AcrossRows : Reason::Incomplete};
    }

    const std::int64_t evaluations = user.op == Op::Scatter ? graph_.operand(user, 2).size() : user.size();
    const bool repeats = evaluations > value.size() && user.op != Op::Paste;
    if (repeats && formula.cost > cheap_cost && evaluations > launch_cost / formula.cost) return {Reason::Broadcast};
    if (edge.kind == Edge::Kind::Remap && (formula.costly_to_remap || remaps_after(id) > 2)) return {Reason::Reindexed};
    return {.nests = formula.anchor != no_value};
  }

  /// Whether one thread of an in-place write could read what another writes.
  [[nodiscard]] bool would_race(const Value& write, const Formula& operand) const {
    if (operand.overwritten != write.operands[0] && operand.overwritten != Formula::several) return false;
    if (write.op == Op::Scatter) return true;
    if (graph_.operand(write, 1).size() == 1) return false;
    if (operand.window == no_value) return true;
    const Value& window = graph_[operand.window];
    return window.shape != graph_.operand(write, 1).shape ||
           (operand.window == write.operands[0] ? !write.through : window.slices != write.slices);
  }

  [[nodiscard]] bool stays_in_frame(const Value& user, ValueId id, const Edge& edge) const {
    const Frame own = frame(id);
    const bool is_row_result = graph_[id].size() == own.rows();
    if (user.op == Op::Reduce || user.op == Op::Scan) {
      return edge.kind == Edge::Kind::Same && !is_row_result && own.chunk == 0 && frame_of(graph_, user) == own;
    }
    if (user.op == Op::Gather || user.op == Op::Scatter || (user.op == Op::Paste && !user.through)) return false;
    if (edge.kind == Edge::Kind::Same) return true;
    return edge.kind == Edge::Kind::Broadcast && is_row_result && Frame(user.shape, edge.new_axes) == own &&
           stays_in_block(own, target_);
  }

  /// A short reduction can run inside a thread, wherever its user is.
  [[nodiscard]] bool can_nest(ValueId id) const {
    const Formula& formula = formulas_[id];
    const Frame own = frame(id);
    if (formula.rigid || formula.nests || own.length() > nested_length) return false;
    // Each element of a row then repeats the whole row, which pays only against storing a broadcast.
    return graph_[id].size() == own.rows() || own.length() <= 4 || formula.reads < graph_[id].bytes() / 8;
  }

  [[nodiscard]] int remaps_after(ValueId id) const {
    const Formula& formula = formulas_[id];
    const bool costly = formula.cost > cheap_cost && formula.halo == 0 && !is_index_map(graph_, graph_[id]);
    return formula.remaps + (costly ? 1 : 0);
  }

  /// One kernel has one loop nest.
  [[nodiscard]] Reason frames_conflict(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = graph_[id];
    std::optional<Frame> shared;
    bool sweeps = false;
    for (std::size_t k = 0; k < uses.size(); ++k) {
      const ValueId operand = value.operands[k];
      if (formulas_[operand].level != formulas_[id].level || uses[k].nests) continue;
      sweeps = sweeps || formulas_[operand].halo > 0;
      if (formulas_[operand].anchor == no_value) continue;
      if (shared && *shared != frame(operand)) return Reason::AcrossRows;
      shared = frame(operand);
    }
    return shared && sweeps ? Reason::Stencil : Reason::NotStored;
  }

  /// Moves `level` past those that are full, and says whether it had to.
  bool make_room(const Value& value, int& level) {
    const int first = level;
    while (weights_[level] >= capacity_) ++level;
    weights_[level] += detail::weight_of(value.op) + (value.output ? 1 : 0);
    for (const ValueId operand : value.operands) weights_[level] += formulas_[operand].level < level ? 1 : 0;
    return level != first;
  }

  /// Whether a value of an earlier level is computed in the later kernel that uses it.
  bool moves_to(int level, ValueId id) {
    const Value& value = graph_[id];
    const Formula& formula = formulas_[id];
    if (value.output || formula.forced != Reason::NotStored) return false;
    if (formula.cheap) return true;
    // State stays early, or all the turns of a loop would gather in its last kernel and keep their inputs until then.
    const bool can_wait = value.users.size() == 1 && !value.assigned && formula.anchor == no_value &&
                          !must_precede_a_write(id) && weights_[level] + formula.cost <= capacity_;
    if (can_wait) weights_[level] += formula.cost;
    return can_wait;
  }

  /// Reading part of an array after it is overwritten in place would cost a copy of all of it.
  [[nodiscard]] bool must_precede_a_write(ValueId id) const {
    const ValueId overwritten = formulas_[id].overwritten;
    return overwritten == Formula::several ||
           (overwritten != no_value && graph_[id].size() <= graph_[overwritten].size());
  }

  void absorb(ValueId user, int k, const Use& use) {
    const Value& value = graph_[user];
    const ValueId id = value.operands[k];
    const Formula& operand = formulas_[id];
    Formula& formula = formulas_[user];
    const Edge edge = edge_to(graph_, value, k);

    const bool same_level = operand.level == formula.level;
    const bool inlined =
        same_level || (operand.level >= 0 && use.barrier == Reason::NotStored && moves_to(formula.level, id));
    Formula part = operand;
    if (!inlined) {
      force(id, use.barrier != Reason::NotStored ? use.barrier : Reason::NeededLater);
      part = {.cost = load_cost, .reads = graph_[id].bytes()};
      if (readers_[id].overwrites) part.overwritten = part.window = id;
    }

    if (graph_[id].size() == 1 && value.size() > 1) part.cost = std::min(part.cost, load_cost);  // once for a thread
    const std::int64_t turns = value.op == Op::Reduce ? graph_[id].size() / value.size() : 1;
    const std::int64_t shrinks = edge.kind == Edge::Kind::Remap ? std::max(graph_[id].size() / value.size(), 1L) : 1;
    formula.cost = std::min(formula.cost + part.cost * std::min(turns, cost_ceiling), cost_ceiling);
    formula.reads = std::min(formula.reads + part.reads / shrinks, std::int64_t{1} << 60);
    formula.remaps =
        std::max(formula.remaps, inlined && edge.kind == Edge::Kind::Remap ? remaps_after(id) : part.remaps);
    formula.depth = std::max(formula.depth, part.depth + 1);
    formula.nests = formula.nests || part.nests || (inlined && use.nests);
    formula.costly_to_remap = formula.costly_to_remap || (part.costly_to_remap && detail::is_view(value.op));
    if (same_level) formula.halo = std::max(formula.halo, part.halo);
    if (same_level && !use.nests && part.anchor != no_value) {
      formula.anchor = part.anchor;
      formula.passes = std::max(formula.passes, part.passes);
      formula.rigid = formula.rigid || part.rigid;
    }
    note_overwritten(user, id, part, edge);
  }

  void note_overwritten(ValueId user, ValueId operand, const Formula& part, const Edge& edge) {
    if (part.overwritten == no_value) return;
    const Value& value = graph_[user];
    Formula& formula = formulas_[user];
    const bool keeps_index = is_elementwise(value.op) && edge.kind == Edge::Kind::Same;
    const bool is_window = value.op == Op::View && operand == part.overwritten;
    const ValueId window = is_window ? user : (keeps_index ? part.window : no_value);
    if (formula.overwritten == no_value) {
      formula.overwritten = part.overwritten;
      formula.window = window;
    }
    if (formula.overwritten != part.overwritten) formula.overwritten = Formula::several;
    if (formula.window != window || formula.overwritten == Formula::several) formula.window = no_value;
  }

  void finish(ValueId id) {
    const Value& value = graph_[id];
    Formula& formula = formulas_[id];
    if (value.op == Op::Reduce && graph_.operand(value, 0).op == Op::Reduce && graph_.operand(value, 0).chunk != 0) {
      // Each thread adds up the parts of a total once, so to its users that is as good as stored.
      formula.cost = load_cost;
    } else if (value.op == Op::Reduce || value.op == Op::Scan) {
      formula.anchor = id;
      if (value.op == Op::Reduce) ++formula.passes;
    }
    formula.rigid = formula.rigid || value.op == Op::Scan || (formula.anchor != no_value && value.output);

    if (value.in_place) {
      formula.forced = Reason::InPlace;
    } else if (value.op == Op::Reduce && value.chunk != 0) {
      formula.forced = Reason::Incomplete;
    } else if (readers_[id].overwrites) {
      formula.forced = Reason::Overwritten;
    } else if (!value.mode.fused && !value.mode.inner) {
      formula.forced = Reason::Unfused;
    }
    formula.opaque = formula.forced != Reason::NotStored;

    const int indices = readers_[id].count();
    if (indices > 1 && readers_[id].remapped > 0 && formula.cost * indices > remap_cost &&
        !is_index_map(graph_, value) && !becomes_stage(id)) {
      formula.costly_to_remap = true;
    }
    formula.cheap = formula.cost <= cheap_cost && formula.reads <= value.bytes() / 2 * 3 + 4096 &&
                    formula.anchor == no_value && formula.halo == 0 && !must_precede_a_write(id);
  }

  /// A stage of a sweep is computed once, and its readers take their neighbours' values.
  bool becomes_stage(ValueId id) {
    const Readers& readers = readers_[id];
    Formula& formula = formulas_[id];
    const bool fits = readers.only_shifts && formula.anchor == no_value && !formula.nests && !formula.opaque &&
                      suits_sweep(graph_[id].shape, target_) && formula.halo + readers.reach() <= sweep_halo &&
                      stage_rows_[formula.level] + readers.rows() <= sweep_rows;
    if (!fits) return false;
    formula.is_stage = true;
    formula.halo += std::max(1, readers.reach());
    stage_rows_[formula.level] += readers.rows();
    return true;
  }

  const Graph& graph_;
  const jit::Target& target_;
  int capacity_;
  std::vector<Readers> readers_;
  std::vector<Formula> formulas_;
  std::map<int, std::int64_t> weights_;  ///< of each level
  std::map<int, int> stage_rows_;        ///< of each level
};

}  // namespace

std::vector<Formula> assign_levels(const Graph& graph, const jit::Target& target, int capacity) {
  return Levels(graph, target, capacity).assign();
}

}  // namespace fusemat::plan
