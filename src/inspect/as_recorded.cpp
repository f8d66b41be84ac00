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
    } else if (!stores_on_the_way(plan, now[id], sources[id])) {
      static_cast<Definition&>(graph[now[id]]) = std::move(definition);
    }
  }
  return graph;
}

}  // namespace fusemat::plan
