#include "plan/partition/order.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "plan/edges.hpp"

namespace fusemat::plan {
namespace {

/// How many assignments, one upon another, each value waits for.
std::vector<int> statement_numbers(const Graph& graph) {
  std::vector<int> after(graph.size());
  for (ValueId id = 0; id < graph.size(); ++id) {
    for (const ValueId operand : graph[id].operands)
      after[id] = std::max(after[id], after[operand] + (graph[operand].assigned ? 1 : 0));
  }
  // What waits for none comes just before its first use.
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    if (after[id] > 0 || graph[id].assigned || graph[id].users.empty()) continue;
    after[id] = after[std::ranges::min(graph[id].users, {}, [&](ValueId user) { return after[user]; })];
  }
  return after;
}

class Order {
 public:
  explicit Order(const Graph& graph) : graph_(graph), states_(graph.size()) {}

  /// Its operands are listed already.
  void list(ValueId id, std::vector<ValueId>& values) {
    if (states_[id] == State::Listed) return;
    states_[id] = State::Waiting;
    for (const ValueId reader : readers_of_base(graph_, id)) {
      for (const ValueId needed : still_needed_for(reader)) list(needed, values);
    }
    states_[id] = State::Listed;
    values.push_back(id);
  }

 private:
  enum class State : std::uint8_t { Unlisted, Waiting, Listed };

  /// With `id` itself. Nothing, if that would take a write that is waiting.
  [[nodiscard]] std::set<ValueId> still_needed_for(ValueId id) const {
    std::set<ValueId> needed;
    for (std::vector pending{id}; !pending.empty();) {
      const ValueId next = pending.back();
      pending.pop_back();
      if (states_[next] == State::Waiting) return {};
      if (states_[next] == State::Unlisted && needed.insert(next).second)
        pending.insert(pending.end(), graph_[next].operands.begin(), graph_[next].operands.end());
    }
    return needed;
  }

  const Graph& graph_;
  std::vector<State> states_;
};

}  // namespace

std::vector<ValueId> readers_of_base(const Graph& graph, ValueId write) {
  if (!graph[write].in_place || !graph.operand(graph[write], 0).is_expendable()) return {};
  const auto& direct = graph.operand(graph[write], 0).users;
  std::set<ValueId> readers(direct.begin(), direct.end());
  readers.erase(write);
  for (const ValueId reader : readers) {  // which grows meanwhile
    const Value& value = graph[reader];
    // A large formula that is left half done has to be stored.
    const bool is_unfinished = is_elementwise(value.op) && !value.assigned && !value.output &&
                               !detail::is_small_part(value.size(), graph[write].size());
    if (is_unfinished || is_index_map(graph, value)) readers.insert(value.users.begin(), value.users.end());
  }
  readers.erase(write);
  return {readers.begin(), readers.end()};
}

std::vector<std::vector<ValueId>> by_statement(const Graph& graph) {
  const std::vector<int> numbers = statement_numbers(graph);
  std::vector<std::vector<ValueId>> statements(std::ranges::max(numbers) + 1);
  for (ValueId id = 0; id < graph.size(); ++id) statements[numbers[id]].push_back(id);
  Order order(graph);
  for (std::vector<ValueId>& statement : statements) {
    for (const ValueId id : std::exchange(statement, {})) order.list(id, statement);
  }
  return statements;
}

}  // namespace fusemat::plan
