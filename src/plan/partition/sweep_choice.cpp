// Whether to sweep, and how many steps at a time. Each choice is partitioned, and the fastest by estimate is taken.

#include <algorithm>
#include <cmath>
#include <limits>

#include "plan/partition/estimates.hpp"
#include "plan/passes/passes.hpp"

namespace fusemat::plan {
namespace {

/// Takes the writes to a computed grid out of place, so that they become selects. Returns those.
std::vector<ValueId> fuse_walls(Graph& graph) {
  std::vector<ValueId> walls;
  std::vector<int> in_a_row(graph.size());
  for (ValueId id = 0; id < graph.size(); ++id) {
    Value& write = graph[id];
    if (write.op != Op::Paste || !write.in_place || write.through) continue;
    const Value& base = graph.operand(write, 0);
    write.in_place = false;  // or it would be far from everything
    const Locality patch = locality_of(graph, write, 1);
    in_a_row[id] = patch == Locality::Here ? 0 : in_a_row[write.operands[0]] + 1;
    const bool is_computed = is_elementwise(base.op) || is_extension(base.op) || base.op == Op::Paste;
    // A step may also go through the channels of a stored array, one after another.
    const bool is_step = is_computed || (base.op == Op::Data && patch == Locality::Here && base.users.size() > 1);
    write.in_place =
        !is_step || base.in_place || !base.mode.fused || patch == Locality::Far || in_a_row[id] > tuning::most_walls;
    if (!write.in_place) walls.push_back(id);
  }
  return walls;
}

/// The values that a sweep might help with, and all that are computed on one grid with those.
std::vector<bool> find_stencils(const Graph& graph, const jit::Target& target) {
  std::vector<bool> found(graph.size());
  const auto moves_elements = [](const Value& value) { return value.op == Op::View || is_extension(value.op); };
  if (std::ranges::none_of(graph.values, moves_elements)) return found;

  const StencilUses uses(graph);
  std::vector<ValueId> pending;
  const auto add = [&](ValueId id) {
    if (!found[id] && !graph[id].operands.empty() && !graph[id].in_place && graph[id].mode.fused) pending.push_back(id);
  };
  const auto is_local = [&](const Value& user, ValueId operand) {
    const auto k = static_cast<int>(std::ranges::find(user.operands, operand) - user.operands.begin());
    return detail::is_among(locality_of(graph, user, k), Locality::Here, Locality::Shifted);
  };
  for (ValueId id = 0; id < graph.size(); ++id) {
    const bool is_computed = (is_elementwise(graph[id].op) || is_draw(graph[id].op) || graph[id].op == Op::Paste) &&
                             !is_index_map(graph, graph[id]);
    const bool is_large = graph[id].bytes() >= tuning::fewest_swept_bytes(target);
    const bool is_shared = is_computed && (uses[id].shifted || uses[id].walled || uses[id].picked);
    if (is_large && (is_shared || is_awkward_shift(graph, graph[id]))) add(id);
  }
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (found[id]) continue;
    found[id] = true;
    for (const ValueId operand : graph[id].operands) {
      if (is_local(graph[id], operand)) add(operand);
    }
    for (const ValueId user : graph[id].users) {
      if (is_local(graph[user], id)) add(user);
    }
  }
  return found;
}

}  // namespace

Graph choose_sweeps(Graph graph, const jit::Target& target) {
  const std::vector<ValueId> walls = fuse_walls(graph);
  const std::vector<bool> is_stencil = find_stencils(graph, target);
  const auto allow = [&](int stages) {
    for (const ValueId wall : walls) graph[wall].in_place = stages < 0 || !is_stencil[wall];
    for (ValueId id = 0; id < graph.size(); ++id) graph[id].most_stages = is_stencil[id] ? stages : -1;
  };

  struct Choice {
    int stages;
    double time, bytes;
  };
  std::vector<Choice> choices;
  // What one turn on its own would move: the fastest of the first few choices, which are all that it has.
  double fastest = std::numeric_limits<double>::infinity();
  double bytes_of_turns = 0;
  Estimates estimates(target);
  for (int stages = -1; stages <= tuning::most_stages && std::ranges::any_of(is_stencil, std::identity{}); ++stages) {
    allow(stages);
    Partition parts = outline_partition(graph, target, tuning::level_capacity);
    const Estimates::Total total = estimates.of(graph, parts);
    const bool fits = !std::isinf(total.microseconds);
    if (fits)
      choices.push_back({stages, total.microseconds * tuning::gain_to_pay_for(total.compile_time), total.bytes});
    if (stages <= tuning::stages_in_a_turn && total.microseconds < fastest) {
      fastest = total.microseconds;
      bytes_of_turns = std::min(total.bytes, choices.front().bytes);
    }
    if ((stages >= 0 && !parts.ends_a_sweep) || (stages > 1 && !fits)) break;
  }

  int best = -1;
  double to_beat = std::numeric_limits<double>::infinity();
  for (const auto& [stages, time, bytes] : choices) {
    if (time < to_beat && bytes <= bytes_of_turns * tuning::most_extra_bytes) {
      best = stages;
      to_beat = time * tuning::gain_worth_compiling;
    }
  }
  allow(best);
  return graph;
}

}  // namespace fusemat::plan
