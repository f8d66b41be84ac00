#pragma once

// Making nodes. Every operation that a program writes passes through here, so the common path is inline.

#include "graph/window.hpp"

namespace fusemat::detail {

[[noreturn]] void refuse_devices(const Node& node, Device other);

/// A node that the caller goes on to fill in.
inline std::unique_ptr<Node> make_node(Op op, DType type, std::span<const std::int64_t> shape, Mode mode = {}) {
  return std::make_unique<Node>(op, type, shape, mode);
}

/// Adds an operand, whose device and borrowing `node` inherits. Throws DeviceError if devices differ.
inline void add_operand(Node& node, Ref&& operand) {
  if (!node.device) {
    node.device = operand->device;
  } else if (operand->device && *operand->device != *node.device) {
    refuse_devices(node, *operand->device);
  }
  node.borrows = node.borrows || operand->borrows;
  node.loop_depth = std::max(node.loop_depth, operand->loop_depth);
  node.operands.push_back(std::move(operand));
}

/// Makes a node with no elements a stored one, so that the planner never meets it.
void store_empty(Node& node);

/// Finishes `node` and lists it in this thread's window.
inline Ref record(std::unique_ptr<Node>&& node) {
  if (node->size() == 0) store_empty(*node);
  if (!node->operands.empty() && !node->borrows && node->loop_depth == 0) {
    Window& window = Window::of_this_thread();
    const std::lock_guard lock(graph_mutex);
    window.add(*node);
  }
  return Ref(node.release());
}

/// A new pending node with the value of `node`, on its device or else the current one. Only placed nodes are ever
/// stored.
Ref placed(Ref node);

/// As `placed`, but not borrowing even if `node` does, so the caller must evaluate it at once.
Ref snapshot(Ref node);

}  // namespace fusemat::detail
