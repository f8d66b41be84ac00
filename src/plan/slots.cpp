#include <map>
#include <utility>

#include "plan/plan.hpp"

namespace fusemat::plan {
namespace {

constexpr std::int64_t scratch_alignment = 256;

/// Lays temporaries out in one block, giving a freed place to the next of the same size.
class Scratch {
 public:
  std::size_t take(std::size_t bytes) {
    if (const auto found = free_.find(rounded(bytes)); found != free_.end()) return free_.extract(found).mapped();
    return std::exchange(size_, size_ + rounded(bytes));
  }
  void give_back(std::size_t offset, std::size_t bytes) { free_.emplace(rounded(bytes), offset); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  static std::size_t rounded(std::size_t bytes) {
    return round_up(static_cast<std::int64_t>(bytes), scratch_alignment);
  }

  std::multimap<std::size_t, std::size_t> free_;
  std::size_t size_ = 0;
};

/// The value whose memory task `at` may write `written` to, if there is one. It has the same type, because a compiler
/// may move a load past a store of another type.
ValueId donor(const Plan& plan, int at, ValueId written, const std::vector<ValueId>& taken) {
  const Graph& graph = plan.graph;
  const Task& task = plan.tasks[at];
  if (task.copies) return no_value;
  if (graph[written].in_place) return graph.operand(graph[written], 0).unset ? no_value : graph[written].operands[0];
  const auto* call = std::get_if<KernelCall>(&task.call);
  if (call == nullptr) return no_value;
  // In a replayed plan, every launch that touches memory other than the scratch has to be updated for each run.
  const bool stays_in_scratch = plan.replayable && graph[written].bytes() <= tuning::scratch_state_bytes;
  if (stays_in_scratch && graph[written].output) return no_value;
  for (const auto& [output, input] : call->may_overwrite) {
    const Value& value = graph[input];
    const bool dies =
        plan.last_read[input] == at && value.is_expendable() && (!stays_in_scratch || value.op != Op::Data);
    if (output == written && dies && value.size() == graph[written].size() && value.type == graph[written].type &&
        std::ranges::find(taken, input) == taken.end()) {
      return input;
    }
  }
  return no_value;
}

/// Gives each stored value a slot: that of an input which it overwrites, or else of an equally large value that is
/// dead.
class SlotSharing {
 public:
  explicit SlotSharing(Plan& plan) : plan_(plan), graph_(plan.graph) {}

  void run() {
    plan_.slot_of.assign(graph_.size(), -1);
    for (ValueId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].op == Op::Data) occupy(new_slot(id, Slot::Place::Given), id);
    }
    for (int at = 0; at < std::ssize(plan_.tasks); ++at) {
      std::vector<ValueId> taken;
      for (const ValueId written : plan_.tasks[at].writes) {
        if (plan_.slot_of[written] >= 0) continue;  // a copy has made its slot
        const ValueId from = donor(plan_, at, written, taken);
        taken.push_back(from);
        const int slot = from != no_value ? plan_.slot_of[from] : vacant_slot(at, written);
        occupy(slot, written);
        Slot& chosen = plan_.slots[slot];
        chosen.overwritten = chosen.place == Slot::Place::Given;
        if (graph_[written].output && chosen.place == Slot::Place::Scratch) chosen.place = Slot::Place::Own;
      }
    }
  }

 private:
  int new_slot(ValueId id, Slot::Place place) {
    plan_.slots.push_back({place, static_cast<std::size_t>(graph_[id].bytes())});
    occupants_.push_back(id);
    const int slot = static_cast<int>(plan_.slots.size()) - 1;
    if (!plan_.replayable || graph_[id].bytes() > tuning::shared_slot_bytes) shared_.push_back(slot);
    return slot;
  }

  void occupy(int slot, ValueId id) {
    plan_.slot_of[id] = slot;
    occupants_[slot] = id;
  }

  int vacant_slot(int at, ValueId written) {
    const auto found = std::ranges::find_if(shared_, [&](int slot) {
      const ValueId id = occupants_[slot];
      return graph_[id].bytes() == graph_[written].bytes() && graph_[id].is_expendable() &&
             std::max(plan_.last_read[id], plan_.written_by[id]) < at;
    });
    return found != shared_.end() ? *found : new_slot(written, Slot::Place::Scratch);
  }

  Plan& plan_;
  const Graph& graph_;
  std::vector<ValueId> occupants_;  ///< the latest in each slot
  std::vector<int> shared_;
};

}  // namespace

void assign_slots(Plan& plan) {
  SlotSharing(plan).run();

  std::vector<int> first_task(plan.slots.size(), -1);
  std::vector<int> last_task(plan.slots.size(), -1);
  for (int at = 0; at < std::ssize(plan.tasks); ++at) {
    for (const ValueId written : plan.tasks[at].writes) {
      const int slot = plan.slot_of[written];
      if (first_task[slot] < 0) first_task[slot] = at;
      last_task[slot] = std::max({last_task[slot], at, plan.last_read[written]});
    }
  }
  std::multimap<int, Slot*> starting;
  std::multimap<int, Slot*> ending;
  for (int slot = 0; slot < std::ssize(plan.slots); ++slot) {
    if (plan.slots[slot].place != Slot::Place::Scratch) continue;
    starting.emplace(first_task[slot], &plan.slots[slot]);
    ending.emplace(last_task[slot], &plan.slots[slot]);
  }

  Scratch scratch;
  for (int at = 0; at < std::ssize(plan.tasks); ++at) {
    for (auto [it, end] = starting.equal_range(at); it != end; ++it)
      it->second->offset = scratch.take(it->second->bytes);
    Task& task = plan.tasks[at];
    if (const auto* call = std::get_if<KernelCall>(&task.call)) {
      std::vector<std::size_t> sizes;
      for (const Binding& binding : call->bindings) {
        if (binding.parameter.role == jit::Parameter::Role::Partials) sizes.push_back(binding.source);
      }
      for (const std::size_t bytes : sizes) task.partials.push_back(scratch.take(bytes));
      for (std::size_t k = 0; k < sizes.size(); ++k) scratch.give_back(task.partials[k], sizes[k]);
    }
    for (auto [it, end] = ending.equal_range(at); it != end; ++it)
      scratch.give_back(it->second->offset, it->second->bytes);
  }
  plan.scratch_bytes = scratch.size();
}

}  // namespace fusemat::plan
