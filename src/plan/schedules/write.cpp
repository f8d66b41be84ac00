#include "plan/schedules/write.hpp"

#include "plan/lower/lengths.hpp"
#include "plan/schedules/scatter_gpu.hpp"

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
  const Dims& shape = elements.graph.operand(scatter, 2).shape;
  Site site{add_outer_axes(builder, shape)};
  const std::int64_t count = shape[scatter.axis()];
  if (scatter.along.fold == Fold::Sum && is_inexact(scatter.type) && count > 1 && count <= detail::most_plain_terms)
    builder.kernel.axes[builder.kernel[site.at[scatter.axis()].terms[0].value].axis].in_order = true;
  const Dims indexed = indexed_shape(elements.graph, scatter);
  Site place = elements.follow_indices(id, site, indexed);
  if (indexed != scatter.shape) place.at = reshaped(builder, place.at, indexed, scatter.shape);
  if (scatter.operands.size() > 3) place.guard = builder.both(place.guard, elements.broadcast(scatter, 3, site));
  // Whole rows that a pass leaves out need not be read.
  const int last = shape.size() - 1;
  const bool moves_rows = shape[last] > elements.graph.operand(scatter, 1).shape[last];
  if (moves_rows && scatter.along.operation == nullptr) site.guard = place.guard;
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

Split WriteSchedule::split(const Profile& profile, const jit::Target& target) {
  const bool folds = profile.scatters && profile.instructions().back().fold != Fold::Replace && !profile.outer.empty();
  if (folds && target.is_gpu()) return split_for_gpu(profile, target, split_scatter);
  Split split = MapSchedule::split(profile, target);
  // The CPU updates one place at a time, so lanes pay only for what is computed before that.
  if (folds && profile.outer.size() == 1 && !profile.is_contiguous(profile.instructions().back(), split.vector_axis) &&
      profile.weight <= tuning::scalar_scatter_weight)
    split.axes[split.vector_axis].lanes = 1;
  return split;
}

void CopySchedule::lower(Elements& elements, std::span<const ValueId> outputs) {
  const Value& copy = elements.graph[outputs[0]];
  const Position at = add_outer_axes(elements.builder, copy.shape);
  elements.builder.add(elements.store(outputs[0], at, elements.element(copy.operands[0], {at})));
}

}  // namespace fusemat::plan
