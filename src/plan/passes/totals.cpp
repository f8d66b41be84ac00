#include "base/rounding.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// Whether each value is a single element that an output is made of, which would then need a kernel of its own.
std::vector<bool> behind_scalar_outputs(const Graph& graph) {
  std::vector<bool> behind(graph.size());
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    const Value& value = graph[id];
    behind[id] = value.size() == 1 &&
                 (value.output || std::ranges::any_of(value.users, [&](ValueId user) { return behind[user]; }));
  }
  return behind;
}

/// Whether each value reads an array that is overwritten in place. No node can keep parts if a launch fails, so what
/// they are made from has to outlive them, and such an array would need a copy.
std::vector<bool> reading_overwritten(const Graph& graph) {
  std::vector<bool> reads(graph.size());
  for (const Value& value : graph.values) {
    if (value.in_place) reads[value.operands[0]] = true;
  }
  for (ValueId id = 0; id < graph.size(); ++id) {
    if (graph[id].in_place) continue;
    reads[id] = reads[id] || std::ranges::any_of(graph[id].operands, [&](ValueId operand) { return reads[operand]; });
  }
  return reads;
}

bool is_small_total(const Graph& graph, const Value& value) {
  if (value.op != Op::Reduce || value.size() != 1 || !value.mode.fused || finds_position(value.along.fold))
    return false;
  const std::int64_t length = graph.operand(value, 0).size();
  return length > tuning::block_elements && length <= tuning::longest_total_in_parts;
}

ValueId total_of_parts(Rewriter& graph, const Value& total) {
  const std::int64_t length = graph[total.operands[0]].size();
  Definition parts = total;
  parts.chunk = round_up(ceil_div(length, tuning::total_parts), 4);  // in whole groups of lanes
  parts.shape = {ceil_div(length, parts.chunk)};
  Definition whole = total;
  whole.operands = {graph.step(std::move(parts))};
  whole.along.axes = 1;
  whole.lengths = {};
  return graph.step(std::move(whole));
}

}  // namespace

Graph leave_totals_in_parts(Graph graph, const jit::Target& target) {
  if (!target.is_gpu()) return graph;
  const std::vector<bool> is_shown = behind_scalar_outputs(graph);
  const std::vector<bool> is_exposed = reading_overwritten(graph);
  const auto gains = [&](const Graph& old, ValueId id) {
    return is_small_total(old, old[id]) && !is_shown[id] && !is_exposed[id] && old.operand(old[id], 0).most_stages < 0;
  };
  return Rewriter::rewrite(std::move(graph), gains, total_of_parts);
}

}  // namespace fusemat::plan
