#include "graph/window.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <unordered_map>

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

/// Who uses each pending node, by position in the window.
struct Window::Survey {
  struct Entry {
    Node* node;
    std::uint32_t uses = 0;
    int last_user = -1;
    [[nodiscard]] bool held() const { return node->owners.load(std::memory_order_relaxed) > uses; }
  };

  std::vector<Entry> entries;
  std::uint64_t visit = next_visit();

  /// Of the oldest nodes, up to `weight`. One that a later node uses counts as held.
  Survey(Window& window, int weight) {
    entries.reserve(window.nodes_.size());
    for (Node& node : window.nodes_) {
      if (weight < 0) break;
      weight -= node.weight;
      node.visit = visit;
      node.position = size();
      for (const Ref& operand : node.operands) {
        if (const int at = position(operand); at >= 0) {
          ++entries[at].uses;
          entries[at].last_user = node.position;
        }
      }
      entries.push_back({&node});
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(entries.size()); }
  [[nodiscard]] int position(const Ref& ref) const { return as_node(ref).visit == visit ? as_node(ref).position : -1; }

  /// The nodes to store so that every `needed` one no longer depends on earlier pending work.
  [[nodiscard]] std::vector<Node*> frontier(std::vector<bool> needed) const {
    std::vector<Node*> nodes;
    for (int at = static_cast<int>(needed.size()) - 1; at >= 0; --at) {
      Node& node = *entries[at].node;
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

  /// Tells apart places in a loop body by the nodes just before them.
  [[nodiscard]] std::size_t context(int at) const {
    std::size_t hash = 0;
    for (int back = std::max(0, at - 7); back <= at; ++back) {
      const Node& node = *entries[back].node;
      hash = (hash + static_cast<std::uint64_t>(node.size()) * 256 + static_cast<std::uint8_t>(node.op)) *
             0x9E3779B97F4A7C15;
    }
    return hash;
  }
};

namespace {

std::vector<Ref> share_all(const std::vector<Node*>& nodes) {
  std::vector<Ref> refs;
  refs.reserve(nodes.size());
  for (Node* node : nodes) {
    if (Ref ref = share(*node)) refs.push_back(std::move(ref));
  }
  return refs;
}

}  // namespace

void Window::open_for_this_thread() {
  // Destructors of static and thread-local objects may record work after the thread's own window has gone.
  struct Owner {
    ~Owner() { delete std::exchange(current, nullptr); }
  };
  thread_local const Owner owner;
  current = new Window;
}

Window::~Window() {
  const std::lock_guard lock(graph_mutex);
  while (!nodes_.empty()) remove(nodes_.front());
}

std::vector<Ref> Window::overdue() {
  if (weight_.load(std::memory_order_relaxed) < weight_budget) return cut_by_bytes(Survey(*this, weight_budget));
  return cut_by_weight(Survey(*this, weight_budget * 3 / 4));
}

// A cut made at the newest node would drift through a loop body, and each place would be a new plan. So cut in the
// past, where the fewest bytes cross: that is the same place in the body every time.
std::vector<Ref> Window::cut_by_weight(const Survey& survey) {
  std::vector<std::int64_t> change(survey.size() + 1);
  for (int at = 0; at < survey.size(); ++at) {
    const Survey::Entry& entry = survey.entries[at];
    const std::int64_t bytes = std::min(entry.node->bytes(), std::int64_t{1} << 40);  // lazy arrays can be of any size
    change[at] += bytes;
    change[entry.held() ? survey.size() : std::max(at, entry.last_user)] -= bytes;
  }

  int cut = 0;
  std::tuple best{std::numeric_limits<std::int64_t>::max(), std::size_t{0}};
  std::int64_t crossing = 0;
  for (int at = 0, weight = 0; at < survey.size(); ++at) {
    weight += survey.entries[at].node->weight;
    crossing += change[at];
    if (weight < weight_budget / 2 || crossing > std::get<0>(best)) continue;
    if (const std::tuple candidate{crossing, survey.context(at)}; candidate <= best) {
      best = candidate;
      cut = at;
    }
  }

  std::vector<bool> needed(cut + 1);
  for (int at = 0; at <= cut; ++at) needed[at] = survey.entries[at].held() || survey.entries[at].last_user > cut;
  std::vector<Ref> roots = share_all(survey.frontier(std::move(needed)));
  for (int at = 0; at <= cut; ++at) remove(*survey.entries[at].node);
  return roots;
}

std::vector<Ref> Window::cut_by_bytes(const Survey& survey) {
  fresh_bytes_ = 0;
  std::unordered_map<const Node*, std::uint32_t> reads;
  for (const Survey::Entry& entry : survey.entries) {
    for (const Ref& operand : entry.node->operands) {
      if (as_node(operand).is_stored()) ++reads[&as_node(operand)];
    }
  }
  std::erase_if(reads,
                [](const auto& read) { return read.first->owners.load(std::memory_order_relaxed) > read.second; });

  std::int64_t excess = 0;
  std::int64_t largest = 0;
  for (const auto& [pinned, count] : reads) {
    excess += pinned->bytes();
    largest = std::max(largest, pinned->bytes());
  }
  // Allowing a couple of the largest lets a few statements on huge arrays still fuse.
  const std::int64_t allowed = std::max(pinned_budget, 2 * largest);
  if (excess <= allowed) return {};

  std::vector<bool> pins(survey.size());
  std::vector<bool> needed(survey.size());
  for (int at = 0; at < survey.size(); ++at) {
    pins[at] = std::ranges::any_of(survey.entries[at].node->operands, [&](const Ref& operand) {
      const int source = survey.position(operand);
      return source >= 0 ? pins[source] : reads.contains(&as_node(operand));
    });
    needed[at] = pins[at] && survey.entries[at].held();
  }
  const std::vector<Node*> results = survey.frontier(std::move(needed));
  for (const Node* result : results) {
    excess -= result->bytes();
    if (excess <= allowed) return {};
  }
  return share_all(results);
}

std::vector<Node*> Window::small_readers_of(const std::vector<const Node*>& arrays) {
  std::vector<Node*> readers;
  for (Node& node : nodes_) {
    const bool reads_a_part = std::ranges::any_of(node.operands, [&](const Ref& ref) {
      const Node& operand = as_node(ref);
      return is_small_part(node.size(), operand.size()) && std::ranges::find(arrays, &operand) != arrays.end();
    });
    if (reads_a_part) readers.push_back(&node);
  }
  return readers;
}

void Window::note(std::uint64_t serial, Node& node) noexcept {
  if (node.window != this) return;
  node.noted = true;
  formulas_[next_formula_++ % formulas_.size()] = {serial, &node};
}

Node* Window::recall(std::uint64_t serial) const noexcept {
  const auto found = std::ranges::find(formulas_, serial, &Formula::serial);
  return found == formulas_.end() ? nullptr : found->node;
}

void Window::forget(const Node& node) noexcept {
  for (Formula& formula : formulas_) {
    if (formula.node == &node) formula = {};
  }
}

Ref recall_formula(std::uint64_t serial) {
  const Window& window = Window::of_this_thread();
  const std::lock_guard lock(graph_mutex);
  Node* const node = window.recall(serial);
  return node == nullptr ? Ref{} : share(*node);
}

void note_formula(std::uint64_t serial, const Ref& node) {
  Window& window = Window::of_this_thread();
  const std::lock_guard lock(graph_mutex);
  window.note(serial, as_node(node));
}

}  // namespace fusemat::detail
