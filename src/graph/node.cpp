#include "graph/node.hpp"

#include <fmt/core.h>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/error.hpp"
#include "graph/window.hpp"

namespace fusemat::detail {
namespace {

/// Whether that was the last reference. Under `graph_mutex` a sole owner has no rivals, and can spare the atomic
/// update.
bool drop_owner(const Node& node) {
  return node.owners.load(std::memory_order_acquire) == 1 || node.owners.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

Node& released(Ref& ref) {
  Node& node = as_node(ref);
  (void)ref.release();
  return node;
}

[[noreturn]] void refuse_devices(Op op, Device a, Device b) {
  throw DeviceError(fmt::format("{}: one operand is on {} and another on {}; move one with to_device",
                                op == Op::Paste ? "assignment" : row(op).name, to_string(a), to_string(b)));
}

std::unique_ptr<Node> copy_of(Ref source) {
  auto copy = make_node(Op::Reshape, source->type, source->shape);
  copy->device = device_of(source);
  add_operand(*copy, std::move(source));
  return copy;
}

}  // namespace

std::uint64_t next_visit() {
  static std::uint64_t visits = 0;
  return ++visits;
}

Ref share(Node& node) {
  std::uint32_t owners = node.owners.load(std::memory_order_relaxed);
  while (owners != 0) {
    if (node.owners.compare_exchange_weak(owners, owners + 1, std::memory_order_relaxed)) return Ref(&node);
  }
  return {};
}

Graveyard::~Graveyard() {
  while (dead_ != nullptr) delete std::exchange(dead_, dead_->next_dead);
}

void Graveyard::release(Ref ref) noexcept {
  if (!ref) return;
  Node& node = released(ref);
  if (drop_owner(node)) bury(node);
}

void Graveyard::bury(Node& node) noexcept {
  for (Node* dying = &node; dying != nullptr;) {
    Node& current = *std::exchange(dying, dying->next_dead);
    if (current.window != nullptr) current.window->remove(current);
    for (Ref& ref : current.operands) {
      Node& operand = released(ref);
      if (drop_owner(operand)) operand.next_dead = std::exchange(dying, &operand);
    }
    current.next_dead = std::exchange(dead_, &current);
  }
}

void destroy(const NodeInfo* info) noexcept {
  Node& node = const_cast<Node&>(static_cast<const Node&>(*info));
  if (node.operands.empty()) {  // and so in no window
    delete &node;
    return;
  }
  Graveyard graveyard;
  const std::lock_guard lock(graph_mutex);
  graveyard.bury(node);
}

void commit(Node& node, Storage storage, Graveyard& graveyard) noexcept {
  if (node.window != nullptr) node.window->remove(node);
  for (Ref& operand : node.operands) graveyard.release(std::move(operand));
  node.operands.clear();
  node.op = Op::Data;
  node.attribute.emplace<Storage>(std::move(storage));
}

std::unique_ptr<Node> make_node(Op op, DType type, const Dims& shape, Mode mode) {
  auto node = std::make_unique_for_overwrite<Node>();
  node->op = op;
  node->type = type;
  node->shape = shape;
  node->count = element_count(shape);
  node->mode = mode;
  return node;
}

void add_operand(Node& node, Ref operand) {
  if (operand->device) {
    if (node.device && node.device != operand->device) refuse_devices(node.op, *node.device, *operand->device);
    node.device = operand->device;
  }
  node.borrows = node.borrows || operand->borrows;
  node.operands.push_back(std::move(operand));
}

Ref record(std::unique_ptr<Node> node) {
  if (node->size() == 0) {  // so the planner never meets an empty array
    node->operands.clear();
    node->op = Op::Data;
    node->attribute.emplace<Storage>();
    node->borrows = false;
  }
  if (!node->operands.empty() && !node->borrows) {
    Window& window = Window::of_this_thread();
    const std::lock_guard lock(graph_mutex);
    window.add(*node);
  }
  return Ref(node.release());
}

Ref placed(Ref node) { return record(copy_of(std::move(node))); }

Ref snapshot(Ref node) {
  auto copy = copy_of(std::move(node));
  copy->borrows = false;
  return copy->size() == 0 ? record(std::move(copy)) : Ref(copy.release());  // no window may run it later
}

}  // namespace fusemat::detail
