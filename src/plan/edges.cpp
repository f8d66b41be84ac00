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

bool Frame::holds(const Graph& graph, const Value& fold) const {
  Frame own = frame_of(graph, fold);
  if (walk == Walk::Forwards && fold.op == Op::Reduce && fold.lengths.empty()) own.walk = walk;
  return own == *this;
}

Frame frame_of(const Graph& graph, const Value& fold) {
  if (fold.batch != 0) {
    Frame members({fold.batch}, 0);
    members.walk = Frame::Walk::Matrices;
    return members;
  }
  if (!is_loop_state(fold.op)) return {graph.operand(fold, 0).shape, fold.along.axes, fold.chunk};
  const Loop& loop = loop_of(graph, fold);
  Frame frame(fold.shape, loop.axis < 0 ? 0 : 1U << loop.axis);
  frame.walk = loop.backwards ? Frame::Walk::Backwards : Frame::Walk::Forwards;
  if (loop.axis < 0) frame.walk = Frame::Walk::Repeats;
  return frame;
}

bool reads_in_step(const Loop& loop, int k) {
  const Graph& body = loop.body;
  std::vector<bool> in_step(body.size());
  for (ValueId id = body.size() - 1; id >= 0; --id) {
    in_step[id] = std::ranges::all_of(body[id].users,
                                      [&](ValueId user) { return in_step[user] && is_elementwise(body[user].op); });
    if (body[id].op == Op::Argument && body[id].result == k) return in_step[id] || k < std::ssize(loop.next);
  }
  return true;
}

int walked_axis(const Loop& loop, int k) {
  const auto found = std::ranges::find_if(
      loop.body.values, [&](const Value& value) { return value.op == Op::Argument && value.result == k; });
  return found == loop.body.values.end() || found->along.axes == 0 ? -1 : found->axis();
}

Edge edge_to(const Graph& graph, const Value& user, int operand) {
  const Dims& shape = graph.operand(user, operand).shape;
  switch (user.op) {
    case Op::View: return viewing(user, shape);
    case Op::State:
    case Op::Reshape: return {Edge::Kind::Same};
    case Op::Loop: {
      const Loop& loop = *user.loop;
      const bool is_paired = shape == user.shape && walked_axis(loop, operand) == loop.axis;
      if (!reads_in_step(loop, operand)) return {};
      return {is_paired ? Edge::Kind::Same : Edge::Kind::Broadcast};
    }
    case Op::Reduce:
    case Op::Scan: return {operand != 1 ? Edge::Kind::Same : Edge::Kind::Remap};
    case Op::Slide:
    case Op::Wrap:
    case Op::Clamp:
    case Op::Mirror:
    case Op::Symmetric:
    case Op::Attend:
    case Op::Routine:
    case Op::Solve:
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
