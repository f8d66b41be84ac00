#include "plan/partition/room.hpp"

#include <algorithm>
#include <utility>

#include "plan/tuning.hpp"

namespace fusemat::plan {

Room::Code& Room::code_for(const Value& value, int level) {
  return code_[{level, value.op == Op::Reduce ? graph_.operand(value, 0).size() : value.size()}];
}

int Room::first_for(const Value& value, int level) {
  while (weights_[level] >= capacity_ || code_for(value, level).milliseconds >= tuning::longest_compile) ++level;
  return level;
}

void Room::take(const Value& value, int level, const std::vector<ValueId>& earlier) {
  weights_[level] += detail::weight_of(value.op) + (value.output ? 1 : 0) + std::ssize(earlier);

  Code& code = code_for(value, level);
  int accesses = value.output ? 1 : 0;
  for (const ValueId operand : earlier) {
    const bool is_another_place = value.op == Op::View || is_extension(value.op) || value.op == Op::Gather;
    if (graph_[operand].op != Op::Const && (is_another_place || code.loaded.insert(operand).second)) ++accesses;
  }
  if (value.size() > 1 || value.op == Op::Reduce)
    code.milliseconds += tuning::compile_time(value.op, accesses, target_);
  if (2 * code.milliseconds >= tuning::longest_compile) nearly_full_.push_back(&code);
}

void Room::end_statement() {
  for (Code* code : std::exchange(nearly_full_, {})) code->milliseconds = tuning::longest_compile;
}

bool Room::take_if_free(std::int64_t weight, int level) {
  const bool is_free = weights_[level] + weight <= capacity_;
  if (is_free) weights_[level] += weight;
  return is_free;
}

std::vector<std::vector<ValueId>> by_statement(const Graph& graph) {
  std::vector<int> after(graph.size());  // so many assignments, one upon another
  for (ValueId id = 0; id < graph.size(); ++id) {
    for (const ValueId operand : graph[id].operands)
      after[id] = std::max(after[id], after[operand] + (graph[operand].assigned ? 1 : 0));
  }
  // What waits for none comes just before its first use.
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    if (after[id] > 0 || graph[id].assigned || graph[id].users.empty()) continue;
    after[id] = after[std::ranges::min(graph[id].users, {}, [&](ValueId user) { return after[user]; })];
  }
  std::vector<std::vector<ValueId>> statements(std::ranges::max(after) + 1);
  for (ValueId id = 0; id < graph.size(); ++id) statements[after[id]].push_back(id);
  return statements;
}

}  // namespace fusemat::plan
