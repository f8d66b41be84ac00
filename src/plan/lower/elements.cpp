#include "plan/lower/elements.hpp"

#include "plan/lower/lengths.hpp"

namespace fusemat::plan {
namespace {

using Role = jit::Parameter::Role;

}  // namespace

int Elements::bind_pointer(Role role, ValueId id, const Value& memory) {
  return builder.bind({{role, memory.type}, id, false, memory.alignment, memory.foreign ? 0 : memory.size()});
}

Id Elements::load(ValueId id, const Site& site) {
  const Value& value = graph[id];
  const Index index = place_in(builder, value, site.at);
  return load_at(id, index, index.terms.empty() && value.size() == 1 ? no_id : site.guard);
}

Id Elements::load_at(ValueId id, const Index& index, Id guard) {
  const int parameter = bind_pointer(Role::Input, id, graph[id]);
  return builder.add(
      {.code = Code::Load, .type = graph[id].type, .guard = guard, .index = index, .parameter = parameter});
}

Instruction Elements::store(ValueId id, const Position& at, Id element, Id guard) {
  const Value& value = graph[id];
  const Value& memory = value.through ? graph.operand(value, 0) : value;
  return {.code = Code::Store,
          .type = value.type,
          .operands = {element},
          .guard = guard,
          .index = place_in(builder, memory, at),
          .parameter = bind_pointer(Role::Output, id, memory)};
}

void Elements::store_output(ValueId id, Site site, const Dims& shape) {
  const Value& value = graph[id];
  if (value.shape != shape) site.at = reshaped(builder, site.at, shape, value.shape);
  const Id result = element(value.through ? value.operands[1] : id, site);
  builder.add(store(id, site.at, result, site.guard));
}

Id Elements::element(ValueId id, const Site& site) {
  if (const Id answer = intercept ? intercept(id, site) : no_id; answer != no_id) return answer;
  // A single value is in range wherever its user is, so one copy of it serves every guard.
  return graph[id].size() == 1 ? own_element(id, {Position(graph[id].shape.size())}) : own_element(id, site);
}

Id Elements::own_element(ValueId id, const Site& site) {
  if (const auto found = memo_.find({id, site}); found != memo_.end()) return found->second;
  const Id result = loads(id) ? load(id, site) : compute(id, site);
  if (builder.facts[result].origin == no_value && first_hidden_ == 0) builder.facts[result].origin = id;
  return memo_[{id, site}] = result;
}

Id Elements::compute(ValueId id, const Site& site) {
  const Value& value = graph[id];
  switch (value.op) {
    case Op::Const: return constant(value);
    case Op::Iota: return builder.apply(Op::Cast, DType::Int64, {builder.affine(site.at[0])});
    case Op::View:
    case Op::Slide:
    case Op::Reshape: {
      Site within = site;
      within.guard = within_lengths(builder, site.guard, site.at, value.slices, value.shape);
      return operand(value, 0, within, viewed(builder, site.at, value, graph.operand(value, 0).shape));
    }
    case Op::Wrap:
    case Op::Clamp:
    case Op::Mirror:
    case Op::Symmetric:
      return operand(value, 0, site, extended(builder, site.at, value, graph.operand(value, 0).shape));
    case Op::Paste: return paste(value, site);
    case Op::Gather: return element(value.operands[0], follow_indices(id, site, graph.operand(value, 0).shape));
    case Op::Check: return check(id, site);
    case Op::Solve: return solution(id, site);
    case Op::Reduce:
      if (value.batch != 0) return fold_in_registers(value, site);
      return value.tiling.stays_in_thread() ? product(value, site) : reduce(value, site);
    case Op::Attend: return attend(value, site);
    case Op::Scan: return scan(value, site);
    case Op::Order: return order(value, site);
    case Op::Loop:
    case Op::State: return state(id, site);
    default: return is_draw(value.op) ? draw(value, site) : apply(value, site);
  }
}

Id Elements::constant(const Value& value) {
  if (value.word < 0) return builder.apply(Op::Cast, value.type, {builder.affine({{value.literal}, {}})});
  const int parameter = builder.bind({{Role::Scalar, value.type}, value.word});
  return builder.add({.code = Code::Scalar, .type = value.type, .parameter = parameter});
}

Id Elements::operand(const Value& user, int k, const Site& site, Position at) {
  return element(user.operands[k], {std::move(at), site.guard, site.known});
}

Id Elements::broadcast(const Value& user, int k, const Site& site) {
  return operand(user, k, site, broadcast_from(site.at, graph.operand(user, k).shape));
}

Id Elements::apply(const Value& value, const Site& site) {
  std::vector<Id> operands;
  operands.reserve(value.operands.size());
  for (int k = 0; k < std::ssize(value.operands); ++k) operands.push_back(broadcast(value, k, site));
  if (value.op != Op::Call) return builder.apply(value.op, value.type, std::move(operands), value.mode.fast);
  return builder.add({.type = value.type,
                      .op = Op::Call,
                      .operands = operands,
                      .guard = builder.both(site.guard, running_),
                      .function = value.function});
}

Id Elements::draw(const Value& value, const Site& site) {
  const int per_block = 16 / size_of(value.type);
  const Index linear = place_in(builder, value, site.at);
  const Id blocks = builder.apply(Op::Cast, DType::UInt64, {builder.affine(builder.quotient(linear, per_block))});
  const Id block = builder.apply(Op::Add, DType::UInt64, {element(value.operands[1], {}), blocks});
  const Id place = builder.apply(Op::Cast, DType::Int32, {builder.remainder(linear, per_block)});
  return builder.apply(value.op, value.type, {element(value.operands[0], {}), block, place});
}

Id Elements::paste(const Value& value, const Site& site) {
  const std::optional<Meeting> box = meet(builder, site, value.shape, value.slices, graph.operand(value, 1).shape);
  if (!box) return element(value.operands[0], site);
  const Id patch = element(value.operands[1], box->inside);
  // A guarded load gives zeros by itself, and the hardware can then copy it to a tile.
  const bool pads_with_zeros = uses_tiles && !value.writes && graph.operand(value, 0).zero &&
                               builder.kernel[patch].code == Code::Load &&
                               builder.kernel[patch].guard == box->inside.guard;
  if (box->is_inside == no_id || pads_with_zeros) return patch;
  return builder.apply(Op::Where, value.type, {box->is_inside, patch, element(value.operands[0], box->outside)});
}

Id Elements::check(ValueId id, const Site& site) {
  const Id failed = builder.add({.code = Code::Checked,
                                 .op = Op::Check,
                                 .operands = {broadcast(graph[id], 0, site)},
                                 .guard = site.guard,
                                 .parameter = builder.bind({{Role::Flag, DType::UInt32}, first_hidden_ + id})},
                                {0, 1});
  return builder.apply(Op::Cast, DType::Bool, {failed});
}

Site Elements::follow_indices(ValueId id, const Site& site, const Dims& shape) {
  const Value& value = graph[id];
  const std::int64_t extent = shape[value.axis()];
  const bool checked = value.along.operation != nullptr;
  const Id place =
      builder.add({.code = Code::Checked,
                   .operands = {broadcast(value, 1, site)},
                   .guard = checked ? builder.both(site.guard, running_) : no_id,
                   .bound = {extent},
                   .parameter = checked ? builder.bind({{Role::Flag, DType::UInt32}, first_hidden_ + id}) : -1},
                  {-1, extent - 1});
  Site result{broadcast_from(site.at, shape), builder.within(site.guard, index_of(place), extent)};
  result.at[value.axis()] = index_of(place);
  return result;
}

}  // namespace fusemat::plan
