#include "graph/survey.hpp"

#include <algorithm>
#include <tuple>

namespace fusemat::detail {
namespace {

std::int64_t largest_operand(const Node& node) {
  std::int64_t size = 0;
  for (const Ref& operand : node.operands) size = std::max(size, as_node(operand).size());
  return size;
}

/// Whether a cut does better to store what `node` reads than `node` itself.
bool stays_a_formula(const Node& node) {
  const std::int64_t source = largest_operand(node);
  const bool expands = !is_kept_once_computed(node.op) && node.size() / 2 > source;
  return expands || !node.device || (is_view(node.op) && !node.assigned && !is_small_part(node.size(), source));
}

}  // namespace

/// Tells apart places in a loop body by the nodes just before them. Only state shows its size, as slices may grow.
std::size_t Survey::context(int at) const {
  std::size_t hash = 0;
  for (int back = std::max(0, at - 7); back <= at; ++back) {
    const Node& node = *entries_[back].node;
    const auto size = static_cast<std::uint64_t>(node.assigned ? node.size() : node.shape.size());
    hash = (hash + size * 256 + static_cast<std::uint8_t>(node.op)) * 0x9E3779B97F4A7C15;
  }
  return hash;
}

int Survey::best_cut(int first, int last, int preferred) const {
  struct Crossing {
    std::int64_t price = 0;
    std::int64_t unassigned = 0;  ///< the part of it that is not a loop's state

    void add(const Crossing& other, int sign) {
      price += sign * other.price;
      unassigned += sign * other.unassigned;
    }
  };
  std::vector<Crossing> change(size() + 1);
  for (int at = 0; at < size(); ++at) {
    const Entry& entry = entries_[at];
    const Crossing own{entry.price, entry.node->assigned.load(std::memory_order_relaxed) ? 0 : entry.price};
    change[at].add(own, 1);
    change[entry.held() ? size() : entry.last_user].add(own, -1);
  }

  enum Place : std::uint8_t { EndOfTurn, EarlyEndOfTurn, WithinTurn, Nowhere };
  int cut = 0;
  std::tuple best{Nowhere, std::int64_t{0}, std::size_t{0}, 0};
  Crossing crossing;
  for (int at = 0; at <= last; ++at) {
    crossing.add(change[at], 1);
    const bool ends_a_turn = crossing.unassigned <= crossing.price / 64;
    if (at < (ends_a_turn ? first / 4 : first)) continue;
    const Place end = at < first ? EarlyEndOfTurn : EndOfTurn;
    const Place place = ends_a_turn ? end : WithinTurn;
    if (std::tie(place, crossing.price) > std::tie(std::get<0>(best), std::get<1>(best))) continue;
    if (const std::tuple candidate{place, crossing.price, context(at), std::abs(at - preferred)}; candidate < best) {
      best = candidate;
      cut = at;
    }
  }
  return cut;
}

std::vector<Node*> Survey::frontier(std::vector<int> needed) const {
  std::vector<Node*> nodes;
  for (int previous = -1; !needed.empty();) {  // from the newest, as a formula adds older ones
    const int at = needed.back();
    needed.pop_back();
    if (at == std::exchange(previous, at)) continue;
    Node& node = *entries_[at].node;
    if (!stays_a_formula(node)) {
      nodes.push_back(&node);
      continue;
    }
    for (const Ref& operand : node.operands) {
      if (const int source = position(operand); source >= 0)
        needed.insert(std::ranges::upper_bound(needed, source), source);
    }
  }
  std::ranges::reverse(nodes);
  return nodes;
}

std::vector<Node*> Survey::frontier(int cut) const {
  std::vector<int> needed;
  for (int at = 0; at <= cut; ++at) {
    if (entries_[at].held() || entries_[at].last_user > cut) needed.push_back(at);
  }
  return frontier(std::move(needed));
}

std::vector<Ref> share_all(const std::vector<Node*>& nodes) {
  std::vector<Ref> refs;
  refs.reserve(nodes.size());
  for (Node* node : nodes) {
    if (Ref ref = share(*node)) refs.push_back(std::move(ref));
  }
  return refs;
}

}  // namespace fusemat::detail
