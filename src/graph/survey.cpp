#include "graph/survey.hpp"

#include <algorithm>
#include <limits>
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

/// Tells apart places in a loop body by the nodes just before them.
std::size_t Survey::context(int at) const {
  std::size_t hash = 0;
  for (int back = std::max(0, at - 7); back <= at; ++back) {
    const Node& node = *entries_[back].node;
    hash = (hash + static_cast<std::uint64_t>(node.size()) * 256 + static_cast<std::uint8_t>(node.op)) *
           0x9E3779B97F4A7C15;
  }
  return hash;
}

int Survey::best_cut(int first, int last, int preferred) const {
  std::vector<std::int64_t> change(size() + 1);
  for (int at = 0; at < size(); ++at) {
    const Entry& entry = entries_[at];
    const std::int64_t price = std::min(entry.price, std::int64_t{1} << 40);  // lazy arrays can be of any size
    change[at] += price;
    change[entry.held() ? size() : std::max(at, entry.last_user)] -= price;
  }

  int cut = 0;
  std::tuple best{std::numeric_limits<std::int64_t>::max(), std::size_t{0}, 0};
  std::int64_t crossing = 0;
  for (int at = 0; at <= last; ++at) {
    crossing += change[at];
    if (at < first || crossing > std::get<0>(best)) continue;
    if (const std::tuple candidate{crossing, context(at), std::abs(at - preferred)}; candidate < best) {
      best = candidate;
      cut = at;
    }
  }
  return cut;
}

std::vector<Node*> Survey::frontier(std::vector<bool> needed) const {
  std::vector<Node*> nodes;
  for (int at = static_cast<int>(needed.size()) - 1; at >= 0; --at) {
    Node& node = *entries_[at].node;
    if (!needed[at]) continue;
    if (!stays_a_formula(node)) {
      nodes.push_back(&node);
      continue;
    }
    for (const Ref& operand : node.operands) {
      if (const int source = position(operand); source >= 0) needed[source] = true;
    }
  }
  std::ranges::reverse(nodes);
  return nodes;
}

std::vector<Node*> Survey::frontier(int cut) const {
  std::vector<bool> needed(cut + 1);
  for (int at = 0; at <= cut; ++at) needed[at] = entries_[at].held() || entries_[at].last_user > cut;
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
