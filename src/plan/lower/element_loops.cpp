// The elements of loops with a body.

#include "plan/lower/elements.hpp"

namespace fusemat::plan {
namespace {

const Loads loads_nothing = [](ValueId) { return false; };

}  // namespace

Elements::Elements(const Loop& loop, Elements& outer)
    : graph(loop.body),
      loads(loads_nothing),
      builder(outer.builder),
      first_hidden_(loop.first_hidden),
      running_(outer.running_) {}

bool Elements::is_elementwise_in_state(const Loop& loop, const Dims& shape) {
  Elements body(loop.body, loads_nothing);
  const Position place = add_outer_axes(body.builder, shape);
  bool holds = true;
  body.intercept = [&](ValueId id, const Site& site) {
    const Value& value = loop.body[id];
    if (value.op != Op::Argument) return no_id;
    if (value.result >= 0 && value.result < std::ssize(loop.next))
      holds = holds && loop.next[value.result] != no_value && site.at == broadcast_from(place, value.shape);
    return body.builder.add({.code = Code::Scalar, .type = value.type, .parameter = id});
  };
  std::vector<ValueId> results = loop.next;
  results.push_back(loop.condition);
  for (const ValueId id : results) {
    if (id != no_value) body.element(id, {broadcast_from(place, loop.body[id].shape)});
  }
  return holds;
}

/// The partition keeps a loop in its own frame, where any axis that it walks is the inner one.
Id Elements::state(ValueId id, const Site& site) {
  const ValueId loop = graph[id].op == Op::State ? graph[id].operands[0] : id;
  std::vector<Id>& states = together_[{loop, site}];
  if (states.empty()) states = run_loop(graph[loop], site);
  return states[graph[id].result];
}

std::vector<Id> Elements::run_loop(const Value& value, Site site) {
  const Loop& loop = *value.loop;
  const bool walks = loop.axis >= 0;
  const int axis = builder.add_axis({.role = Axis::Role::Nested,
                                     .extent = {walks ? 1 : loop.turns},
                                     .turns = walks ? Axis::Turns::Each : Axis::Turns::All});
  const Index turn = builder.coordinate(walks ? builder.kernel.inner_axis() : axis);
  const Index time = loop.backwards ? turn * -1 + (loop.turns - 1) : turn;
  if (walks) site.at.erase(site.at.begin() + loop.axis);
  const auto paired_with = [&](const Value& other) { return Site{broadcast_from(site.at, other.shape), site.guard}; };

  const int count = static_cast<int>(loop.next.size());
  const auto carry_from = [&](Id start, int number) {
    Instruction carry{.code = Code::Carry, .type = builder.kernel[start].type, .operands = {start}, .axis = axis};
    carry.state = number;
    if (carry_ != no_id) carry.operands.push_back(carry_);
    return builder.add(std::move(carry));
  };
  Elements body(loop, *this);
  std::vector<Id> carries(count, no_id);
  for (int k = 0; k < count; ++k) {
    if (loop.next[k] == no_value) continue;
    body.carry_ = carries[k] = carry_from(element(value.operands[k], paired_with(graph.operand(value, k))), k);
  }
  body.intercept = [&](ValueId id, const Site& wanted) {
    const Value& argument = loop.body[id];
    if (argument.op != Op::Argument) return no_id;
    if (argument.result < 0) return builder.apply(Op::Cast, argument.type, {builder.affine(turn)});
    if (argument.result < count) return carries[argument.result];
    Site outside = wanted;
    if (argument.along.axes != 0) outside.at.insert(outside.at.begin() + argument.axis(), time);
    return element(value.operands[argument.result], outside);
  };

  Instruction recur{.code = Code::Recur, .axis = axis};
  if (loop.condition != no_value) {
    const Id at_first =
        running_ != no_id ? running_ : builder.apply(Op::Cast, DType::Bool, {builder.affine({{1}, {}})});
    const Id so_far = body.running_ = carry_from(at_first, count);
    const Id holds = body.element(loop.condition, paired_with(loop.body[loop.condition]));
    recur.guard = body.running_ = builder.both(builder.both(so_far, site.guard), holds);
    recur.operands = {so_far, recur.guard};
  }
  for (int k = 0; k < count; ++k) {
    if (carries[k] == no_id) continue;
    const Id next = body.element(loop.next[k], paired_with(loop.body[loop.next[k]]));
    recur.operands.insert(recur.operands.end(), {carries[k], next});
  }
  const Id turns = builder.add(std::move(recur));
  for (Id& carry : carries) {
    if (carry != no_id)
      carry = builder.add({.code = Code::State, .type = builder.kernel[carry].type, .operands = {turns, carry}});
  }
  return carries;
}

}  // namespace fusemat::plan
