#include "plan/schedules/fold.hpp"

#include "plan/schedules/cpu_split.hpp"
#include "plan/schedules/gpu_split.hpp"

namespace fusemat::plan {

bool FoldSchedule::admits(const Value& value) const {
  return value.size() == frame.rows() * frame.length() || (value.size() == frame.rows() && frame.chunk == 0);
}

bool FoldSchedule::stays_in_block(const Frame& frame, const jit::Target& target) {
  if (frame.length() <= tuning::resident_elements || frame.rows() * frame.length() <= tuning::block_elements)
    return true;
  if (!frame.runs.back().folded) return frame.rows() >= tuning::enough_whole_columns(target);
  return frame.length() <= tuning::block_elements || frame.rows() >= tuning::enough_whole_rows(target);
}

void FoldSchedule::lower(Elements& elements, std::span<const ValueId> outputs) const {
  const Graph& graph = elements.graph;
  Builder& builder = elements.builder;
  const Value& fold = graph[anchor];
  const Dims& shape = graph.operand(fold, 0).shape;
  const std::int64_t length = frame.length();
  const std::int64_t chunk = frame.chunk;
  const Position row = add_outer_axes(builder, shape, fold.along.axes);
  const Index piece =
      chunk == 0 ? Index{} : builder.coordinate(builder.add_axis({.extent = {ceil_div(length, chunk)}}));
  const Index linear =
      piece * chunk + builder.coordinate(builder.add_axis({Axis::Role::Inner, {chunk != 0 ? chunk : length}}));

  const Site full{along_axes(builder, row, linear, shape, fold.along.axes), builder.within(no_id, linear, length)};
  const Dims row_shape = folded_shape(shape, fold.along.axes);
  for (const ValueId output : outputs) {
    if (chunk != 0 && graph[output].op == Op::Reduce) {
      elements.store_output(output, {{piece}}, graph[output].shape);
    } else if (graph[output].size() == element_count(shape)) {
      elements.store_output(output, full, shape);
    } else {
      elements.store_output(output, {row}, row_shape);
    }
  }
}

Split FoldSchedule::split(const Profile& profile, const jit::Target& target) {
  return target.is_gpu() ? split_for_gpu(profile, target, split_on_gpu) : split_for_cpu(profile, split_on_cpu);
}

}  // namespace fusemat::plan
