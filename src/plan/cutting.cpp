#include "plan/cutting.hpp"

#include <algorithm>
#include <map>

#include "plan/compile_time.hpp"

namespace fusemat::plan {
namespace {

struct Price {
  Price() = default;
  Price(const Plan& plan, int turns) : bytes(plan.bytes_moved()) {
    std::map<jit::Kernel, int> uses;
    for (const Task& task : plan.tasks) {
      if (const auto* call = std::get_if<KernelCall>(&task.call)) ++uses[call->kernel];
    }
    for (const auto& [kernel, count] : uses) {
      const double time = compile_time(kernel);
      all_compiles += time;
      const bool is_in_every_turn = count > 1 && count >= turns - 1;  // and so in every part
      compiles_of_loop += time * (is_in_every_turn ? 1 : tuning::plans_of_loop);
      longest_compile = std::max(longest_compile, time);
    }
  }

  std::int64_t bytes = 0;
  double all_compiles = 0, longest_compile = 0;
  double compiles_of_loop = 0;  ///< if this is one part of it
};

/// Whether it holds several statements, and far more memory than one after another would.
bool hoards(const Plan& plan) {
  const Graph& graph = plan.graph;
  bool has_turns = false;
  std::int64_t lasting = 0;
  std::int64_t largest = 0;
  std::int64_t largest_temporary = 0;
  for (ValueId id = 0; id < graph.size(); ++id) {
    const Value& value = graph[id];
    has_turns = has_turns || (value.assigned && !value.output);
    if (plan.slot_of[id] < 0) continue;
    if (!value.is_expendable()) lasting += value.bytes();
    if (value.op == Op::Data) continue;
    largest = std::max(largest, value.bytes());
    if (!value.output && !value.assigned) largest_temporary = std::max(largest_temporary, value.bytes());
  }
  std::int64_t given = 0;
  auto allocated = static_cast<std::int64_t>(plan.scratch_bytes);
  for (const Slot& slot : plan.slots) {
    if (slot.place == Slot::Place::Given) given += static_cast<std::int64_t>(slot.bytes);
    if (slot.place == Slot::Place::Own) allocated += static_cast<std::int64_t>(slot.bytes);
  }
  // No part could do with less than one of the largest values.
  return has_turns && allocated > largest + tuning::negligible_scratch &&
         given + allocated > tuning::allowed_memory(lasting, largest_temporary);
}

}  // namespace

bool is_better_cut(const Plan& plan, Cutting cutting, Key first_turn, int turns, const jit::Target& target) {
  if (cutting == Cutting::None) return false;
  if (hoards(plan)) return true;
  if (turns < 2) return false;
  const auto is_too_dear = [&, price = Price(plan, turns)](const Price& turn) {
    const bool compiles_too_long = cutting == Cutting::OfPart
                                       ? price.all_compiles > turn.all_compiles &&
                                             price.compiles_of_loop > turn.all_compiles + tuning::extra_compiles_of_loop
                                       : price.all_compiles > turn.all_compiles + tuning::extra_compiles_of_plan;
    return price.bytes > tuning::allowed_traffic(turns, turn.bytes) || compiles_too_long ||
           price.longest_compile > std::max(turn.longest_compile, tuning::longest_compile_of_turns);
  };
  // Most plans would do even if a turn cost nothing.
  return is_too_dear({}) && is_too_dear(Price(make_plan(first_turn, target), 1));
}

}  // namespace fusemat::plan
