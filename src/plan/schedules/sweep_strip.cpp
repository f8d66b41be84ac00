#include "plan/schedules/sweep_strip.hpp"

#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// How far around the stored part of a strip a value has to be right.
struct Margins {
  std::int64_t above = 0, left = 0, right = 0;

  void cover(const Margins& other) {
    *this = {std::max(above, other.above), std::max(left, other.left), std::max(right, other.right)};
  }
  /// The narrowest strip has a column for each thread of a warp.
  [[nodiscard]] bool fit() const { return above <= tuning::sweep_lead_rows && left + right <= tuning::warp / 2; }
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

Strip lay_out_strip(const Elements& elements, std::span<const ValueId> outputs) {
  const Graph& graph = elements.graph;
  Strip strip;
  Margins total;
  std::map<ValueId, Requests, std::greater<>> pending;  // users first
  for (const ValueId output : outputs) pending[output][{}] = {};

  while (!pending.empty()) {
    auto entry = pending.extract(pending.begin());
    const ValueId id = entry.key();
    Requests& requests = entry.mapped();
    const Value& value = graph[id];
    const bool is_load = elements.loads(id);

    if (is_load || (requests.size() > 1 && !value.operands.empty() && !is_index_map(graph, value))) {
      if (const auto merged = merge(requests, is_load); merged.second.fit()) {
        Margins widened = total;
        widened.cover(merged.second);
        if (widened.fit()) {
          total = widened;
          strip.offsets[id] = merged.first;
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
  strip.above = static_cast<int>(total.above);
  strip.left = static_cast<int>(total.left);
  strip.right = static_cast<int>(total.right);
  return strip;
}

}  // namespace fusemat::plan
