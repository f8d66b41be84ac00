#include "plan/edges.hpp"

namespace fusemat::plan {
namespace {

Edge broadcasting(const Dims& operand, const Dims& user) {
  Edge edge;
  const int missing = user.size() - operand.size();
  for (int axis = 0; axis < user.size(); ++axis) {
    if (user[axis] != (axis < missing ? 1 : operand[axis - missing])) edge.new_axes |= 1U << axis;
  }
  edge.kind = edge.new_axes == 0 ? Edge::Kind::Same : Edge::Kind::Broadcast;
  return edge;
}

Edge viewing(const Value& view, const Dims& source) {
  Edge edge;
  detail::AxisSet named = 0;
  int previous = -1;
  for (int axis = 0; axis < source.size(); ++axis) {
    if (source[axis] == 1) continue;
    const Slice& slice = view.slices[axis];
    if (slice.axis <= previous || slice.step != 1 || view.shape[slice.axis] != source[axis]) return edge;
    previous = slice.axis;
    named |= 1U << slice.axis;
  }
  for (int axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] != 1 && !detail::contains(named, axis)) edge.new_axes |= 1U << axis;
  }
  edge.kind = edge.new_axes == 0 ? Edge::Kind::Same : Edge::Kind::Broadcast;
  return edge;
}

}  // namespace

Frame::Frame(const Dims& shape, detail::AxisSet folded, std::int64_t chunk) : chunk(chunk) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (runs.empty() || runs.back().folded != detail::contains(folded, axis)) {
      runs.push_back({1, detail::contains(folded, axis)});
    }
    runs.back().extent *= shape[axis];
  }
}

std::int64_t Frame::product(bool folded) const {
  std::int64_t product = 1;
  for (const Run& run : runs) product *= run.folded == folded ? run.extent : 1;
  return product;
}

Frame frame_of(const Graph& graph, const Value& fold) {
  return {graph.operand(fold, 0).shape, fold.along.axes, fold.chunk};
}

Edge edge_to(const Graph& graph, const Value& user, int operand) {
  const Dims& shape = graph.operand(user, operand).shape;
  switch (user.op) {
    case Op::View: return viewing(user, shape);
    case Op::Reshape: return {Edge::Kind::Same};
    case Op::Reduce:
    case Op::Scan: return {operand != 1 ? Edge::Kind::Same : Edge::Kind::Remap};
    case Op::Slide:
    case Op::Wrap:
    case Op::Clamp:
    case Op::Mirror:
    case Op::Symmetric:
    case Op::Attend:
    case Op::Routine:
    case Op::Result: return {};
    case Op::Gather: return operand == 0 ? Edge{} : Edge{broadcasting(shape, user.shape).kind};
    case Op::Scatter: return {operand == 0 || operand == 2 ? Edge::Kind::Same : Edge::Kind::Remap};
    case Op::Paste: return operand == 0 || user.in_place ? Edge{Edge::Kind::Same} : Edge{};
    default: return broadcasting(shape, user.shape);
  }
}

bool is_index_map(const Graph& graph, const Value& value) {
  return detail::is_view(value.op) || is_extension(value.op) ||
         (value.op == Op::Paste && !value.in_place && graph.operand(value, 0).op == Op::Const);
}

}  // namespace fusemat::plan
