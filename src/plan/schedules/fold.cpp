#include "plan/schedules/fold.hpp"

#include <set>

#include "graph/packing.hpp"
#include "plan/lower/lengths.hpp"
#include "plan/schedules/cpu_split.hpp"
#include "plan/schedules/gpu_split.hpp"
#include "plan/schedules/write.hpp"

namespace fusemat::plan {
namespace {

void store_packing(Elements& elements, ValueId id, const Site& site) {
  const Value& packing = elements.graph[id];
  const Position count{Index{{packing.size() - detail::count_room}, {}}};
  Instruction store = elements.store(id, count, elements.element(packing.operands[0], site));
  store.operands.push_back(elements.element(id, site));
  store.axis = elements.builder.kernel.inner_axis();
  store.scatters = true;
  elements.builder.add(std::move(store));
}

}  // namespace

bool FoldSchedule::admits(const Value& value) const {
  if (!lengths.empty() || crosses) return false;
  return value.size() == frame.rows() * frame.length() || (value.size() == frame.rows() && frame.chunk == 0);
}

bool FoldSchedule::stays_in_block(const Frame& frame, const jit::Target& target) {
  if (frame.length() <= tuning::resident_elements || frame.rows() * frame.length() <= tuning::block_elements)
    return true;
  if (!frame.runs.back().folded) return frame.rows() >= tuning::enough_whole_columns(target);
  return frame.length() <= tuning::block_elements || frame.rows() >= tuning::enough_whole_rows(target);
}

/// The word of a late length past which the kernel for `outputs` has nothing to do along its inner axis, or -1.
int FoldSchedule::length_shared_by(const Elements& elements, std::span<const ValueId> outputs) const {
  const Graph& graph = elements.graph;
  const int word = frame.chunk == 0 ? folded_length(graph, graph[anchor]) : -1;
  if (word < 0) return -1;
  std::vector<ValueId> pending;
  for (const ValueId output : outputs) {
    pending.push_back(graph[output].in_place ? graph[output].operands[1] : output);
    if (graph[pending.back()].size() != frame.rows()) return -1;
  }
  for (std::set<ValueId> seen; !pending.empty();) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second || elements.loads(id)) continue;
    const Value& value = graph[id];
    const bool may_share_axis = has_frame(value.op) && frame_of(graph, value).length() == frame.length();
    if (may_share_axis && folded_length(graph, value) != word) return -1;
    pending.insert(pending.end(), value.operands.begin(), value.operands.end());
  }
  return word;
}

void FoldSchedule::lower(Elements& elements, std::span<const ValueId> outputs) const {
  const Graph& graph = elements.graph;
  Builder& builder = elements.builder;
  const Value& fold = graph[anchor];
  const std::int64_t length = frame.length();
  // The chunks of a linked scan are no axis of their own, but the shares of its blocks.
  const std::int64_t chunk = fold.links ? 0 : frame.chunk;
  elements.folds_across = crosses;
  const Position row = add_outer_axes(builder, terms, fold.along.axes);
  const Index piece =
      chunk == 0 ? Index{} : builder.coordinate(builder.add_axis({.extent = {ceil_div(length, chunk)}}));
  const Axis inner{.role = Axis::Role::Inner,
                   .extent = {chunk != 0 ? chunk : length},
                   .period = packs && fold.interleaved > 1 ? fold.interleaved : 0,
                   .share = {frame.chunk - chunk}};
  const Index linear = piece * chunk + builder.coordinate(builder.add_axis(inner));
  end_at_length(builder, linear, length_shared_by(elements, outputs));
  // Rows past a late length are left unwritten, but not every byte is a bool.
  if (std::ranges::none_of(outputs, [&](ValueId output) { return graph[output].type == DType::Bool; })) {
    for (int axis = 0; axis < lengths.size(); ++axis) {
      if (!detail::contains(fold.along.axes, axis)) end_at_length(builder, row[axis], lengths[axis]);
    }
  }

  const Site full{along_axes(builder, row, linear, terms, fold.along.axes), builder.within(no_id, linear, length)};
  const Dims row_shape = folded_shape(terms, fold.along.axes);
  for (const ValueId output : outputs) {
    if (chunk != 0 && graph[output].op == Op::Reduce) {
      elements.store_output(output, {{piece}}, graph[output].shape);
    } else if (graph[output].packs()) {
      store_packing(elements, output, full);
    } else if (graph[output].in_place && !graph[output].through) {
      store_patch(elements, output, reshaped(builder, row, row_shape, graph.operand(graph[output], 1).shape));
    } else if (graph[output].size() == element_count(terms)) {
      elements.store_output(output, full, terms);
    } else {
      elements.store_output(output, {row}, row_shape);
    }
  }
}

Split FoldSchedule::split(const Profile& profile, const jit::Target& target) {
  return target.is_gpu() ? split_for_gpu(profile, target, split_on_gpu) : split_for_cpu(profile, split_on_cpu);
}

}  // namespace fusemat::plan
