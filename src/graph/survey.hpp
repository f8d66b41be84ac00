#pragma once

#include <vector>

#include "graph/node.hpp"

namespace fusemat::detail {

/// Pending nodes in the order in which they were recorded, with who uses each, for choosing which to store first. It
/// needs `graph_mutex`, and ends any earlier walk.
class Survey {
 public:
  struct Entry {
    Node* node;
    std::int64_t price;    ///< of a cut that it crosses
    std::uint32_t owners;  ///< other than the nodes that were surveyed
    int last_user;         ///< or itself
    [[nodiscard]] bool held() const { return owners > 0; }
  };

  explicit Survey(std::size_t most_nodes) { entries_.reserve(most_nodes); }

  void add(Node& node, std::int64_t price) {
    constexpr std::int64_t highest_price = std::int64_t{1} << 40;  // lazy arrays can be of any size
    const int own = size_++;
    node.visit = visit_;
    node.position = own;
    for (const Ref& ref : node.operands) {
      const Node& operand = as_node(ref);
      if (operand.visit != visit_) continue;
      --entries_[operand.position].owners;
      entries_[operand.position].last_user = own;
    }
    price = std::min(price, highest_price);
    // A wall is best kept with the step before it.
    if (const int base = node.writes ? position(node.operands[0]) : -1; base >= 0) entries_[base].price += price / 16;
    entries_.push_back({&node, price, node.owners.load(std::memory_order_relaxed), own});
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Entry& operator[](int at) const { return entries_[at]; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] int position(const Ref& ref) const { return as_node(ref).visit == visit_ ? as_node(ref).position : -1; }

  /// The node from `first` to `last` after which a cut costs least. In a loop that is the same place in the body
  /// every time, so that cuts make few plans; of those places it is the nearest to `preferred`. Where only
  /// a loop's state crosses, a turn ends. That is the best place, even if a long turn has it before `first`.
  [[nodiscard]] int best_cut(int first, int last, int preferred) const;

  /// The nodes to store so that none of those at the positions `needed`, which ascend, depends on earlier pending work.
  [[nodiscard]] std::vector<Node*> frontier(std::vector<int> needed) const;
  /// Likewise for all that outlive a cut after the node at `cut`.
  [[nodiscard]] std::vector<Node*> frontier(int cut) const;

 private:
  [[nodiscard]] std::size_t context(int at) const;

  std::vector<Entry> entries_;
  int size_ = 0;
  std::uint64_t visit_ = next_visit();
};

/// Leaves out any that are being destroyed.
std::vector<Ref> share_all(const std::vector<Node*>& nodes);

}  // namespace fusemat::detail
