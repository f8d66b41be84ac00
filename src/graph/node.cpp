#include "graph/node.hpp"

#include "graph/window.hpp"

namespace fusemat::detail {
namespace {

/// Whether that was the last reference. Under `graph_mutex` a sole owner has no rivals, and can spare the atomic
/// update.
bool drop_owner(const Node& node) {
  return node.owners.load(std::memory_order_acquire) == 1 || node.owners.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

/// Takes a node that is no longer pending off the lists that point to it.
void unlist(Node& node) {
  if (node.window != nullptr) node.window->remove(node);
  if (Node** link = link_to(node)) *link = nullptr;
}

Node& released(Ref& ref) {
  Node& node = as_node(ref);
  (void)ref.release();
  return node;
}

}  // namespace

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

[[gnu::flatten]] void Graveyard::bury(Node& node) noexcept {
  for (Node* dying = &node; dying != nullptr;) {
    Node& current = *std::exchange(dying, dying->next_dead);
    unlist(current);
    for (auto& operands = current.operands; !operands.empty(); operands.pop_back()) {
      Node& operand = released(operands.back());
      if (drop_owner(operand)) operand.next_dead = std::exchange(dying, &operand);
    }
    if (current.is_stored()) {
      current.next_dead = std::exchange(dead_, &current);
    } else {
      delete &current;  // while it is in the cache
    }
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
  unlist(node);
  for (Ref& operand : node.operands) graveyard.release(std::move(operand));
  node.operands.clear();
  node.op = Op::Data;
  node.attribute.emplace<Storage>(std::move(storage));
}

}  // namespace fusemat::detail
