#include "plan/schedules/write.hpp"

#include "plan/lower/lengths.hpp"

namespace fusemat::plan {
namespace {

void lower_paste(Elements& elements, ValueId id) {
  Builder& builder = elements.builder;
  const Value& paste = elements.graph[id];
  const Dims& part = elements.graph.operand(paste, 1).shape;
  const Position at = add_outer_axes(builder, part);
  for (const Slice& slice : paste.slices) {
    if (slice.length >= 0) end_at_length(builder, at[slice.axis], slice.length);
  }
  store_patch(elements, id, at);
}

void lower_scatter(Elements& elements, ValueId id) {
  Builder& builder = elements.builder;
  const Value& scatter = elements.graph[id];
  const Site site{add_outer_axes(builder, elements.graph.operand(scatter, 2).shape)};
  const Dims indexed = indexed_shape(elements.graph, scatter);
  Site place = elements.follow_indices(id, site, indexed);
  if (indexed != scatter.shape) place.at = reshaped(builder, place.at, indexed, scatter.shape);
  if (scatter.operands.size() > 3) place.guard = builder.both(place.guard, elements.broadcast(scatter, 3, site));
  Instruction store = elements.store(id, place.at, elements.broadcast(scatter, 2, site), place.guard);
  store.fold = scatter.along.fold;
  store.scatters = true;
  builder.add(std::move(store));
}

}  // namespace

void store_patch(Elements& elements, ValueId id, const Position& at) {
  Builder& builder = elements.builder;
  const Value& paste = elements.graph[id];
  const Dims& part = elements.graph.operand(paste, 1).shape;
  const Id patch = elements.element(paste.operands[1], {at});
  const Position place = sliced(builder, at, part, paste.slices, paste.shape);
  builder.add(elements.store(id, place, patch, within_lengths(builder, no_id, at, paste.slices, part)));
}

void WriteSchedule::lower(Elements& elements, std::span<const ValueId> /*outputs*/) const {
  elements.graph[write].op == Op::Scatter ? lower_scatter(elements, write) : lower_paste(elements, write);
}

void CopySchedule::lower(Elements& elements, std::span<const ValueId> outputs) {
  const Value& copy = elements.graph[outputs[0]];
  const Position at = add_outer_axes(elements.builder, copy.shape);
  elements.builder.add(elements.store(outputs[0], at, elements.element(copy.operands[0], {at})));
}

}  // namespace fusemat::plan
