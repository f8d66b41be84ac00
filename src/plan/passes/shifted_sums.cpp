// A filter that is written as a long sum of shifted slices becomes a reduction over sliding windows, which tiles can
// compute. It rounds each product and each sum in the order in which they were written, and so keeps its bits.

#include <map>
#include <optional>

#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// One step of such a sum: `earlier + weight * slice`.
struct Tap {
  ValueId sum, earlier;
  ValueId slice;
  ValueId weight = no_value;
};

/// Taps whose slices start at each place of a box in turn.
struct Filter {
  int count = 1;
  std::vector<std::pair<int, std::int64_t>> box{};  ///< its axes and extents, slowest first
};

/// `Values` is the graph before or after the rewriting.
template <class Values>
std::optional<Tap> parts_of_term(const Values& graph, Tap tap, ValueId term) {
  if (graph[term].op == Op::Multiply) {
    const int k = graph[graph[term].operands[0]].size() == 1 ? 0 : 1;
    tap.weight = graph[term].operands[k];
    term = graph[term].operands[1 - k];
    if (graph[tap.weight].size() != 1) return {};
  }
  tap.slice = graph[term].op == Op::Cast ? graph[term].operands[0] : term;
  const Value& slice = graph[tap.slice];
  if (slice.op != Op::View || slice.shape != graph[tap.sum].shape || slice.slices.size() != slice.shape.size())
    return {};
  for (int axis = 0; axis < slice.shape.size(); ++axis) {
    if (slice.slices[axis] != Slice{.axis = axis, .start = slice.slices[axis].start}) return {};
  }
  return tap;
}

/// The taps that lead to `sum`, in order, as far back as `is_step` holds for the sums between them.
template <class Values, class IsStep>
std::vector<Tap> taps_before(const Values& graph, ValueId sum, const IsStep& is_step) {
  std::vector<Tap> taps;
  for (;;) {
    const Value& value = graph[sum];
    if (value.op != Op::Add || !value.mode.fused || kind_of(value.type) != detail::Kind::Float) break;
    std::optional<Tap> tap = parts_of_term(graph, {sum, value.operands[0], no_value}, value.operands[1]);
    if (!tap) tap = parts_of_term(graph, {sum, value.operands[1], no_value}, value.operands[0]);
    if (!tap) break;
    taps.push_back(*tap);
    sum = tap->earlier;
    if (!is_step(sum)) break;
  }
  if (!taps.empty()) {  // the first term may have no sum of its own
    const Tap first{taps.back().sum, no_value, no_value};
    if (const std::optional<Tap> tap = parts_of_term(graph, first, taps.back().earlier)) taps.push_back(*tap);
  }
  std::ranges::reverse(taps);
  return taps;
}

/// The largest filter that starts with tap `first`.
Filter filter_from(const Graph& graph, const std::vector<Tap>& taps, int first) {
  Filter filter;
  // Whether the next `count` taps are the first ones again, `distance` further along `axis`.
  const auto repeats = [&](int axis, int distance) {
    for (int k = first; k < first + filter.count; ++k) {
      const int later = k + distance * filter.count;
      if (later >= std::ssize(taps) || (taps[later].weight == no_value) != (taps[k].weight == no_value)) return false;
      Definition moved = graph[taps[k].slice];
      moved.slices[axis].start += distance;
      const Value& found = graph[taps[later].slice];
      if (found.operands != moved.operands || found.slices != moved.slices) return false;
    }
    return true;
  };
  const int rank = graph[taps[first].sum].shape.size();
  for (int axis = 0; axis < rank && rank + std::ssize(filter.box) < Dims::capacity; ++axis) {
    int extent = 1;
    while ((extent + 1) * filter.count <= tuning::longest_sequential_sum && repeats(axis, extent)) ++extent;
    if (extent == 1 || std::ranges::count(filter.box, axis, &std::pair<int, std::int64_t>::first) > 0) continue;
    filter.box.insert(filter.box.begin(), {axis, extent});
    filter.count *= extent;
    axis = -1;
  }
  return filter;
}

ValueId windows_of(Rewriter& graph, const Value& first, const Filter& filter) {
  Definition covered = first;
  for (const auto& [axis, extent] : filter.box) covered.shape[axis] += extent - 1;
  ValueId windows = graph.add(std::move(covered));
  for (const auto& [axis, extent] : filter.box) {
    Dims shape = replace_axis(graph[windows].shape, axis, {first.shape[axis]});
    shape.push_back(extent);
    windows = graph.add({.op = Op::Slide, .type = first.type, .shape = shape, .operands = {windows}});
  }
  return windows;
}

ValueId as_reduction(Rewriter& graph, const Value& sum, std::span<const Tap> taps, const Filter& filter) {
  ValueId terms = graph.cast(windows_of(graph, graph[taps[0].slice], filter), sum.type);
  const int rank = sum.shape.size();
  if (taps[0].weight != no_value) {
    ValueId weights = graph.literal(0, sum.type, {filter.count});
    for (int k = 0; k < filter.count; ++k) {
      weights = graph.step({.op = Op::Paste,
                            .type = sum.type,
                            .shape = {filter.count},
                            .operands = {weights, graph.reshape(taps[k].weight, {1})},
                            .slices = {Slice{.axis = 0, .start = k}}});
    }
    Dims shape = graph[terms].shape;
    std::fill_n(shape.begin(), rank, 1);
    terms = graph.apply(Op::Multiply, {terms, graph.reshape(weights, shape)});
  }
  const ValueId start =
      taps[0].earlier != no_value ? taps[0].earlier : graph.apply(Op::Negate, {graph.literal(0, sum.type)});
  return graph.step({.op = Op::Reduce,
                     .type = sum.type,
                     .shape = sum.shape,
                     .operands = {terms, start},
                     .along = {((1U << filter.box.size()) - 1) << rank, Fold::Sum},
                     .tiling = {.sequential = true}});
}

}  // namespace

Graph slide_shifted_sums(Graph graph, const jit::Target& /*target*/) {
  std::map<ValueId, Filter> filters;  // by their last sums
  std::vector<bool> is_seen(graph.size());
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    if (is_seen[id] || graph[id].size() < tuning::fewest_filtered) continue;
    const std::vector<Tap> taps =
        taps_before(graph, id, [&](ValueId sum) { return !graph[sum].output && graph[sum].users.size() == 1; });
    for (const Tap& tap : taps) is_seen[tap.sum] = true;
    for (int first = 0; first + tuning::fewest_taps <= std::ssize(taps);) {
      const Filter filter = filter_from(graph, taps, first);
      const bool is_long = filter.count >= tuning::fewest_taps;
      if (is_long) filters[taps[first + filter.count - 1].sum] = filter;
      first += is_long ? filter.count : 1;
    }
  }
  auto next = filters.begin();  // they are replaced in order
  return Rewriter::rewrite(
      std::move(graph), [&](const Graph&, ValueId id) { return filters.contains(id); },
      [&](Rewriter& rewriter, const Value& sum) {
        const Filter& filter = next++->second;
        const std::vector<Tap> taps =
            taps_before(rewriter, rewriter.add(Definition(sum)), [](ValueId) { return true; });
        return as_reduction(rewriter, sum, std::span(taps).last(filter.count), filter);
      });
}

}  // namespace fusemat::plan
