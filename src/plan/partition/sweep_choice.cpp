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

/// The choice for the stencils on one grid.
struct Depth {
  Dims grid;
  int trying = -1;
  int best = -1;
  double to_beat = std::numeric_limits<double>::infinity();
  double share = 1;  ///< of the time without sweeps, and so of the time for compiling
  bool is_settled = false;
};

/// Adds a depth for each grid, and gives each value that of its own grid or else of the last stencil behind it, or -1.
std::vector<int> sort_by_grid(const Graph& graph, const std::vector<bool>& is_stencil, std::vector<Depth>& depths) {
  std::vector<int> owners(graph.size(), -1);
  for (ValueId id = 0; id < graph.size(); ++id) {
    if (!is_stencil[id]) {
      for (const ValueId operand : graph[id].operands) owners[id] = owners[operand] >= 0 ? owners[operand] : owners[id];
      continue;
    }
    const Dims grid = grid_of(graph[id].shape);
    const auto known = std::ranges::find_if(depths, [&](const Depth& depth) { return are_alike(depth.grid, grid); });
    owners[id] = static_cast<int>(known - depths.begin());
    if (known == depths.end()) depths.push_back({grid});
  }
  return owners;
}

}  // namespace

Graph choose_sweeps(Graph graph, const jit::Target& target) {
  const std::vector<ValueId> walls = fuse_walls(graph);
  const std::vector<bool> is_stencil = find_stencils(graph, target);
  std::vector<Depth> depths;
  const std::vector<int> owners = sort_by_grid(graph, is_stencil, depths);
  const auto allow = [&](int Depth::* stages) {
    for (ValueId id = 0; id < graph.size(); ++id)
      graph[id].most_stages = is_stencil[id] ? depths[owners[id]].*stages : -1;
    for (const ValueId wall : walls) graph[wall].in_place = graph[wall].most_stages < 0;
  };

  // Grids share no kernels, so one partition tries a depth for each.
  Estimates estimates(target);
  while (!std::ranges::all_of(depths, &Depth::is_settled)) {
    allow(&Depth::trying);
    Partition parts = outline_partition(graph, target, tuning::level_capacity);
    const std::vector<Estimate> of_groups = estimates.of(graph, parts);
    double whole = 0;
    for (const Estimate& estimate : of_groups) whole += estimate.microseconds;
    for (int owner = 0; owner < std::ssize(depths); ++owner) {
      Depth& depth = depths[owner];
      if (depth.is_settled) continue;
      Estimate total;
      for (std::size_t k = 0; k < of_groups.size(); ++k) {
        if (owners[parts.groups[k].outputs[0]] != owner) continue;
        total.microseconds += of_groups[k].microseconds;
        total.compile_time += of_groups[k].compile_time;
      }
      if (depth.trying < 0) depth.share = std::max(total.microseconds / whole, 0.01);
      const double time = total.microseconds * tuning::gain_to_pay_for(total.compile_time / depth.share);
      if (time < depth.to_beat) {
        depth.best = depth.trying;
        depth.to_beat = time * tuning::gain_worth_compiling;
      }
      const bool could_go_deeper =
          std::ranges::any_of(parts.sweep_ends, [&](ValueId id) { return owners[id] == owner; });
      depth.is_settled = (depth.trying >= 0 && !could_go_deeper) || (depth.trying > 1 && std::isinf(time)) ||
                         depth.trying == tuning::most_stages;
      depth.trying = depth.is_settled ? -1 : depth.trying + 1;
    }
  }
  allow(&Depth::best);
  return graph;
}

}  // namespace fusemat::plan
