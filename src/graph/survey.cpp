#include "graph/survey.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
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

// The longest stretch up to `last` that is like an earlier one, found as Knuth, Morris and Pratt would, backwards.
std::optional<Survey::Loop> Survey::loop_at(int last) const {
  const auto mark = [&](int back) { return entries_[last - back].mark; };
  std::vector<int> repeated(last + 1);
  int longest = 0;
  for (int back = 1, length = 0; back <= last; ++back) {
    while (length > 0 && mark(back) != mark(length)) length = repeated[length - 1];
    if (mark(back) == mark(length)) ++length;
    repeated[back] = length;
    if (length > repeated[longest]) longest = back;
  }
  Loop loop{last - longest, longest + 1 - repeated[longest], last + 1};
  // A turn may be so long that little of the next has come. Pending work mostly starts with one.
  if (repeated[longest] == 0 || (loop.first > 0 && 4 * repeated[longest] < loop.period)) return {};
  while (loop.end < size() && entries_[loop.end].mark == entries_[loop.end - loop.period].mark) ++loop.end;
  loop.period *= statements_alike(loop);
  loop.first = start_of_turn(loop);
  return loop;
}

/// The updates of several fields can look like so many turns. Each then lasts until its field comes round again.
int Survey::statements_alike(const Loop& loop) const {
  constexpr int most_fields = 9;
  int longest_life = 0;
  for (int at = loop.first; at < loop.first + loop.period; ++at) {
    if (entries_[at].is_state() && entries_[at].last_user < loop.end)
      longest_life = std::max(longest_life, entries_[at].last_user - at);
  }
  const int count = (longest_life + loop.period / 2) / loop.period;
  return count > 1 && count <= most_fields ? count : 1;
}

/// A first turn is often simpler, as where a slice is still empty. Its first statement then tells where turns start.
int Survey::start_of_turn(const Loop& loop) const {
  for (int start = loop.first; loop.first > 0 && start < loop.first + loop.period; ++start) {
    for (int at = 0; at < loop.first && start + at < size() && entries_[at].mark == entries_[start + at].mark; ++at) {
      if (entries_[at].is_state()) return start;
    }
  }
  return loop.first;
}

Survey::Cut Survey::best_cut(int first, int last, int preferred) const {
  struct Crossing {
    std::int64_t price = 0;
    std::int64_t unfinished = 0;  ///< the part of it that an `eval` would not have stored

    void add(const Crossing& other, int sign) {
      price += sign * other.price;
      unfinished += sign * other.unfinished;
    }
  };
  const std::optional<Loop> loop = loop_at(std::min(last + 1, size() - 1));
  std::vector<Crossing> change(size() + 1);
  for (int at = 0; at < size(); ++at) {
    const Entry& entry = entries_[at];
    const bool is_named = entry.held() && entry.node->handles.load(std::memory_order_relaxed) > 0;
    const bool is_finished = entry.is_state() || is_named || (loop && at < loop->first);
    const Crossing own{entry.price, is_finished ? 0 : entry.price};
    change[at].add(own, 1);
    change[entry.held() ? size() : entry.last_user].add(own, -1);
  }

  Cut cut;
  std::optional<std::tuple<bool, bool, int, bool, int, std::int64_t, int>> best;
  Crossing crossing;
  for (int at = 0; at <= last; ++at) {
    crossing.add(change[at], 1);
    const bool ends_a_statement = crossing.unfinished <= crossing.price / 64;
    if (at < (ends_a_statement ? first / 4 : first)) continue;
    const bool is_in_loop = loop && at + 1 >= loop->first;
    const auto [turns, into_turn] = is_in_loop ? std::div(at + 1 - loop->first, loop->period) : std::div_t{0, size()};
    const int roundness = turns == 0 ? 0 : std::countr_zero(static_cast<unsigned>(turns));
    const std::tuple candidate{!ends_a_statement,
                               ends_a_statement && crossing.unfinished > 0,
                               into_turn,
                               at < first,
                               -roundness,
                               crossing.price,
                               std::abs(at - preferred)};
    if (best && *best <= candidate) continue;
    best = candidate;
    cut = {at, ends_a_statement, is_in_loop};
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
