#include "graph/record.hpp"

#include <fmt/format.h>

#include "fusemat/error.hpp"

namespace fusemat::detail {
namespace {

std::unique_ptr<Node> copy_of(Ref source) {
  auto copy = make_node(Op::Reshape, source->type, source->shape);
  copy->device = device_of(source);
  add_operand(*copy, std::move(source));
  return copy;
}

}  // namespace

void refuse_devices(const Node& node, Device other) {
  std::string_view what = node.op == Op::Paste ? "assignment" : row(node.op).name;
  if (const auto* call = std::get_if<RoutineNode>(&node.attribute)) what = call->use.routine->name;
  throw DeviceError(fmt::format("{}: one operand is on {} and another on {}; move one with to_device", what,
                                to_string(*node.device), to_string(other)));
}

[[gnu::noinline]] void store_empty(Node& node) {
  node.operands.clear();
  node.op = Op::Data;
  node.attribute.emplace<Storage>();
  node.borrows = false;
  node.loop_depth = 0;
}

Ref placed(Ref node) { return record(copy_of(std::move(node))); }

Ref snapshot(Ref node) {
  auto copy = copy_of(std::move(node));
  copy->borrows = false;
  return copy->size() == 0 ? record(std::move(copy)) : Ref(copy.release());  // no window may run it later
}

}  // namespace fusemat::detail
