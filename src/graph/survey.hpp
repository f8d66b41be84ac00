#pragma once

#include <optional>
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
    std::uint64_t mark;    ///< the same for the same place in each turn of a loop
    [[nodiscard]] bool is_state() const { return node->assigned.load(std::memory_order_relaxed); }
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
    // Only state shows its size, as slices may grow.
    const std::uint64_t extent = node.assigned.load(std::memory_order_relaxed) ? node.size() : node.shape.size();
    const std::uint64_t mark = extent * 256 + static_cast<std::uint8_t>(node.op);
    entries_.push_back({&node, std::min(price, highest_price), node.owners.load(std::memory_order_relaxed), own, mark});
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Entry& operator[](int at) const { return entries_[at]; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] int position(const Ref& ref) const { return as_node(ref).visit == visit_ ? as_node(ref).position : -1; }

  struct Loop {
    int first, period;  ///< in nodes
    int end;            ///< one past its last node
  };
  /// The one that the node at `last` is in.
  [[nodiscard]] std::optional<Loop> loop_at(int last) const;

  struct Cut {
    int after = 0;
    bool ends_a_statement = false;  ///< only state crosses it
    bool ends_a_turn = false;
  };
  /// The best place from `first` to `last`. That is the end of a turn, where an `eval` would be, even if a long turn
  /// has it before `first`. Equal pieces then make few plans. Otherwise it is the cheapest, and the nearest to
  /// `preferred`.
  [[nodiscard]] Cut best_cut(int first, int last, int preferred) const;

  /// The nodes to store so that none of those at the positions `needed`, which ascend, depends on earlier pending work.
  [[nodiscard]] std::vector<Node*> frontier(std::vector<int> needed) const;
  /// Likewise for all that outlive a cut after the node at `cut`.
  [[nodiscard]] std::vector<Node*> frontier(int cut) const;

 private:
  [[nodiscard]] int statements_alike(const Loop& loop) const;
  [[nodiscard]] int start_of_turn(const Loop& loop) const;

  std::vector<Entry> entries_;
  int size_ = 0;
  std::uint64_t visit_ = next_visit();
};

/// Leaves out any that are being destroyed.
std::vector<Ref> share_all(const std::vector<Node*>& nodes);

}  // namespace fusemat::detail
