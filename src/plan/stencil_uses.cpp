#include "plan/stencil_uses.hpp"

#include <algorithm>

#include "plan/edges.hpp"

namespace fusemat::plan {
namespace {

/// The slices of the long axes, with their lengths.
std::vector<std::pair<Slice, std::int64_t>> box_on_grid(const Slices& slices, const Dims& whole, const Dims& part) {
  std::vector<std::pair<Slice, std::int64_t>> box;
  for (int axis = 0; axis < whole.size(); ++axis) {
    if (is_long(whole[axis])) box.emplace_back(slices[axis], slices[axis].axis < 0 ? 1 : part[slices[axis].axis]);
  }
  return box;
}

/// How far the box that `view` reads lies from the one that `paste` writes, if the key tells.
std::optional<std::int64_t> distance_between(const Graph& graph, const Value& view, const Value& paste) {
  const Dims& whole = graph.operand(view, 0).shape;
  if (!are_alike(grid_of(whole), grid_of(paste.shape))) return {};
  const auto has_late_channel = [&](const Slice& slice) {
    return slice.word >= 0 && std::ranges::count(paste.slices, slice.word, &Slice::word) == 0;
  };
  if (std::ranges::any_of(view.slices, has_late_channel)) return {};

  const auto read = box_on_grid(view.slices, whole, view.shape);
  const auto written = box_on_grid(paste.slices, paste.shape, graph.operand(paste, 1).shape);
  std::int64_t distance = 0;
  for (std::size_t axis = 0; axis < read.size(); ++axis) {
    const auto& [from, count] = read[axis];
    const Slice& to = written[axis].first;
    if (count != written[axis].second || from.word != to.word || from.step != 1 || to.step != 1) return {};
    distance = std::max(distance, std::abs(from.start - to.start));
  }
  return distance;
}

}  // namespace

StencilUses::StencilUses(const Graph& graph) : uses_(graph.size()) {
  for (ValueId id = graph.size() - 1; id >= 0; --id) note_readers(graph, id);
  for (ValueId id = 0; id < graph.size(); ++id) {
    const auto is_in_wall = [&](ValueId operand) { return uses_[operand].in_wall; };
    if (uses_[id].patch_of != no_value && std::ranges::any_of(graph[id].operands, is_in_wall)) uses_[id].in_wall = true;
  }
}

/// The write to a box in whose patch operand `k` of `user` keeps its place.
ValueId StencilUses::write_behind(const Graph& graph, ValueId user, int k) const {
  const Value& value = graph[user];
  if (value.op == Op::Paste) return k == 1 && locality_of(graph, value, 1) == Locality::Part ? user : no_value;
  const bool is_pointwise = is_elementwise(value.op) || detail::is_view(value.op);
  return is_pointwise && edge_to(graph, value, k).kind != Edge::Kind::Remap ? uses_[user].patch_of : no_value;
}

bool StencilUses::is_beside_write(const Graph& graph, ValueId user, int k) const {
  const ValueId write = write_behind(graph, user, k);
  if (write == no_value) return false;
  const std::optional<std::int64_t> distance = distance_between(graph, graph.operand(graph[user], k), graph[write]);
  return distance && *distance <= 2 * tuning::wall_depth;
}

void StencilUses::note_readers(const Graph& graph, ValueId id) {
  const Value& value = graph[id];
  const bool is_box = is_part(graph, value);
  StencilUse& use = uses_[id];
  use.only_totals = !value.output;
  std::optional<ValueId> write;
  for (const ValueId reader : value.users) {
    const Value& user = graph[reader];
    for (int k = 0; k < std::ssize(user.operands); ++k) {
      if (user.operands[k] != id) continue;
      const ValueId behind = write_behind(graph, reader, k);
      write = value.output || write.value_or(behind) != behind ? no_value : behind;
      if (is_box && graph.operand(value, 0).op != Op::Data && is_beside_write(graph, reader, k)) {
        use.in_wall = true;
        if (distance_between(graph, value, graph[behind]) != 0) uses_[behind].displaces = true;
      }

      const Locality locality = locality_of(graph, user, k);
      const StencilUse& next = uses_[reader];
      use.only_totals =
          use.only_totals && (locality == Locality::Total || (locality == Locality::Here && next.only_totals));
      if (locality == Locality::Part && user.op == Op::View) {
        (next.in_wall ? use.walled : use.picked) = true;
      } else if (locality != Locality::Far && is_index_map(graph, user)) {
        use.shifted = use.shifted || next.shifted || locality == Locality::Shifted;
        use.walled = use.walled || next.walled;
        use.picked = use.picked || next.picked || user.size() < value.size();
      }
    }
  }
  use.patch_of = write.value_or(no_value);
}

bool StencilUses::can_follow(const Graph& graph, ValueId user, int k) const {
  const ValueId id = graph[user].operands[k];
  if (is_part(graph, graph[id])) return is_beside_write(graph, user, k);
  if (uses_[id].in_wall) return true;
  const Locality locality = locality_of(graph, graph[user], k);
  if (locality != Locality::Part) return locality != Locality::Far;
  const bool is_small_probe = graph[user].size() <= graph[id].size() / tuning::probe_share;
  return graph[user].op == Op::View && (is_small_probe || uses_[user].in_wall);
}

}  // namespace fusemat::plan
