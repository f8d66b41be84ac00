#include "plan/small_matrices.hpp"

#include "plan/edges.hpp"

namespace fusemat::plan {
namespace {

/// Of a view of `whole`, or a paste into it.
bool keeps_members(const Slices& slices, const Dims& whole, const Dims& part, std::int64_t batch) {
  const int own_axes = batch_axes(part, batch);
  int previous = -1;
  for (int axis = 0; axis < whole.size(); ++axis) {
    const Slice& slice = slices[axis];
    if (whole[axis] == 1) continue;
    if (slice.word >= 0) return false;
    if (axis >= batch_axes(whole, batch)) {
      if (slice.axis >= 0 && slice.axis < own_axes && part[slice.axis] > 1) return false;
    } else if (slice.axis <= std::exchange(previous, slice.axis) || slice.axis >= own_axes || slice.step != 1 ||
               part[slice.axis] != whole[axis]) {
      return false;
    }
  }
  return true;
}

}  // namespace

int batch_axes(const Dims& shape, std::int64_t batch) {
  int axes = 0;
  std::int64_t places = 1;
  while (places < batch && axes < shape.size()) places *= shape[axes++];
  return places == batch ? axes : -1;
}

bool stays_in_member(const Graph& graph, const Value& user, int k, std::int64_t batch) {
  const Dims& shape = graph.operand(user, k).shape;
  const int axes = batch_axes(shape, batch);
  const int own_axes = batch_axes(user.shape, batch);
  if (axes < 0 || own_axes < 0) return false;
  switch (user.op) {
    case Op::View: return keeps_members(user.slices, shape, user.shape, batch);
    case Op::Paste: return k == 0 || keeps_members(user.slices, user.shape, shape, batch);
    case Op::Reduce: return user.along.axes >> axes << axes == user.along.axes;
    case Op::Routine:
    case Op::Result:
    case Op::Solve: {
      const bool has_same_axes =
          std::equal(shape.begin(), shape.begin() + axes, user.shape.begin(), user.shape.begin() + own_axes);
      return has_same_axes && (user.op == Op::Result || axes <= shape.size() - (k == 0 ? 1 : 2));
    }
    default: {
      const Edge edge = edge_to(graph, user, k);
      return edge.kind != Edge::Kind::Remap && edge.new_axes >> own_axes << own_axes == edge.new_axes;
    }
  }
}

}  // namespace fusemat::plan
