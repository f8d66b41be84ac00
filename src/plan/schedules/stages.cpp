#include "plan/schedules/stages.hpp"

namespace fusemat::plan {
namespace {

/// How far around the stored part of a strip a value has to be right.
struct Margins {
  std::int64_t above = 0, left = 0, right = 0;

  void cover(const Margins& other) {
    *this = {std::max(above, other.above), std::max(left, other.left), std::max(right, other.right)};
  }
  /// The narrowest strip has 32 columns.
  [[nodiscard]] bool fit() const { return above <= 48 && left + right <= 16; }
};

using Requests = std::map<Offset, Margins>;

/// The one request that serves all of `requests`.
std::pair<Offset, Margins> merge(const Requests& requests, bool is_load) {
  // Loading a row early hides its latency behind a whole turn of arithmetic.
  Offset offset{requests.rbegin()->first.rows + (is_load ? 1 : 0), requests.begin()->first.columns};
  std::int64_t last_column = offset.columns;
  for (const auto& [at, margins] : requests) {
    offset.columns = std::min(offset.columns, at.columns);
    last_column = std::max(last_column, at.columns);
  }
  offset.columns = std::clamp<std::int64_t>(0, offset.columns, last_column);  // 0 keeps accesses aligned

  Margins needed;
  for (const auto& [at, margins] : requests) {
    const std::int64_t shift = at.columns - offset.columns;
    needed.cover({margins.above + offset.rows - at.rows, margins.left - shift, margins.right + shift});
  }
  return {offset, needed};
}

}  // namespace

Stages find_stages(const Graph& graph, const Partition& partition, const Group& group) {
  Stages stages;
  Margins total;
  std::map<ValueId, Requests, std::greater<>> pending;  // users first
  for (const ValueId output : group.outputs) pending[output][{}] = {};

  while (!pending.empty()) {
    auto entry = pending.extract(pending.begin());
    const ValueId id = entry.key();
    Requests& requests = entry.mapped();
    const Value& value = graph[id];
    const bool is_load = partition.loads(group, id);

    if (is_load || (requests.size() > 1 && !value.operands.empty() && !is_index_map(graph, value))) {
      if (const auto merged = merge(requests, is_load); merged.second.fit()) {
        Margins widened = total;
        widened.cover(merged.second);
        if (widened.fit()) {
          total = widened;
          stages.offsets[id] = merged.first;
          requests = {merged};
        }
      }
    }
    for (int k = 0; k < std::ssize(value.operands) && !is_load; ++k) {
      const std::optional<Offset> shift = edge_to(graph, value, k).shift;
      if (!shift) continue;
      for (const auto& [at, margins] : requests) pending[value.operands[k]][at + *shift].cover(margins);
    }
  }
  stages.above = static_cast<int>(total.above);
  stages.left = static_cast<int>(total.left);
  stages.right = static_cast<int>(total.right);
  return stages;
}

}  // namespace fusemat::plan
