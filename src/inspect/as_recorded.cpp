#include "inspect/as_recorded.hpp"

#include <set>

namespace fusemat::plan {
namespace {

/// Whether computing `id` from the values `given` goes through any other that is stored.
bool stores_on_the_way(const Plan& plan, ValueId id, std::set<ValueId> given) {
  for (std::vector<ValueId> pending = plan.graph[id].operands; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (!given.insert(next).second) continue;
    if (plan.slot_of[next] >= 0) return true;
    pending.insert(pending.end(), plan.graph[next].operands.begin(), plan.graph[next].operands.end());
  }
  return false;
}

/// Appends the body of a loop. Its values then read the loop's operands, and an argument has what it stands for.
void open_up(Graph& graph, ValueId id) {
  Loop loop = *graph[id].loop;
  const std::vector<ValueId> operands = graph[id].operands;
  std::vector<ValueId> now;
  for (Value value : loop.body.values) {
    const bool has_source = value.op == Op::Argument && value.result >= 0;
    const bool is_captured = has_source && value.result >= std::ssize(loop.next) && value.along.axes == 0;
    now.push_back(is_captured ? operands[value.result] : graph.size());
    if (is_captured) continue;
    for (ValueId& operand : value.operands) operand = now[operand];
    if (has_source) value.operands = {operands[value.result]};
    graph.values.push_back(std::move(value));
  }
  const auto renumber = [&](ValueId& own) { own = own == no_value ? no_value : now[own]; };
  std::ranges::for_each(loop.next, renumber);
  renumber(loop.condition);
  loop.body.of_node = std::move(now);
  graph[id].loop = std::make_shared<const Loop>(std::move(loop));
}

}  // namespace

Graph as_recorded(const Plan& plan, Key key) {
  const Graph recorded = decode(key).graph;
  std::vector<ValueId> now(recorded.size(), no_value);
  for (std::size_t position = 0; position < recorded.of_node.size(); ++position) {
    if (recorded.of_node[position] != no_value) now[recorded.of_node[position]] = plan.graph.of_node[position];
  }

  Graph graph = plan.graph;
  std::vector<std::set<ValueId>> sources(recorded.size());  // the nearest values of the plan that each is made from
  for (ValueId id = 0; id < recorded.size(); ++id) {
    Definition definition = recorded[id];
    for (ValueId& operand : definition.operands) {
      if (now[operand] < plan.graph.size()) {
        sources[id].insert(now[operand]);
      } else {
        sources[id].insert(sources[operand].begin(), sources[operand].end());
      }
      operand = now[operand];
    }
    if (now[id] == no_value) {
      now[id] = graph.size();
      graph.values.emplace_back(std::move(definition));
    } else if (graph[now[id]].op == Op::Solve || !stores_on_the_way(plan, now[id], sources[id])) {
      static_cast<Definition&>(graph[now[id]]) = std::move(definition);
    }
  }
  for (ValueId id = 0; id < graph.size(); ++id) {  // which grows meanwhile
    if (graph[id].loop) open_up(graph, id);
  }
  return graph;
}

}  // namespace fusemat::plan
