#include "graph/window.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "graph/survey.hpp"

namespace fusemat::detail {
namespace {

/// It tells what each node does and how often it is used, and no sizes.
std::uint64_t with_node(std::uint64_t fingerprint, const Node& node) {
  const std::uint64_t uses = node.owners.load(std::memory_order_relaxed);
  return (fingerprint + (uses << 8) + static_cast<std::uint8_t>(node.op)) * 0x9E3779B97F4A7C15;
}

}  // namespace

void Window::open_for_this_thread() {
  // Destructors of static and thread-local objects may record work after the thread's own window has gone.
  struct Owner {
    ~Owner() { std::exchange(current, nullptr)->abandon(); }
  };
  thread_local const Owner owner;
  current = new Window;
}

void Window::abandon() noexcept {
  const std::lock_guard lock(graph_mutex);
  is_abandoned_ = true;
  if (nodes_.empty()) delete this;
}

[[gnu::noinline]] int Window::take_in(Node& operand) noexcept {
  if (operand.window != nullptr) {
    adopt(operand);
    return 0;
  }
  auto* const storage = std::get_if<Storage>(&operand.attribute);
  if (storage == nullptr || std::exchange(storage->counted_in, period_) == period_) return 1;
  fresh_bytes_ += operand.bytes();
  return input_weight;
}

void Window::adopt(Node& newest) noexcept {
  List adopted;
  // Nobody else will see to the rest of the work of a thread that has ended.
  const auto take = [&](Node& first) {
    Window& other = *first.window;
    const bool takes_all = other.is_abandoned_;
    for (std::size_t left = takes_all ? other.nodes_.size() : 1; left > 0; --left) {
      has_been_cut_ = has_been_cut_ || (takes_all && other.has_been_cut_);
      Node& node = takes_all ? other.nodes_.front() : first;
      other.remove(node);
      node.window = this;
      adopted.push_back(node);
      weight_.store(weight_.load(std::memory_order_relaxed) + node.weight, std::memory_order_relaxed);
    }
  };
  take(newest);
  for (const Node& node : adopted) {  // which grows meanwhile
    for (const Ref& ref : node.operands) {
      Node& operand = as_node(ref);
      if (operand.is_stored()) fresh_bytes_ += operand.bytes();
      if (operand.window != nullptr && operand.window != this) take(operand);
    }
  }
  const auto is_older = [](const Node& a, const Node& b) noexcept { return a.serial < b.serial; };
  adopted.sort(is_older);
  cut_serial_ = std::min(cut_serial_, adopted.front().serial - 1);
  nodes_.merge(adopted, is_older);
}

std::vector<Ref> Window::overdue(const Node* newest) {
  // Storing what outlived the last cut has done away with most of this, which spared the cut a walk.
  while (!nodes_.empty() && nodes_.front().serial <= cut_serial_) unlist(nodes_.front());

  const bool is_heavy = weight_.load(std::memory_order_relaxed) >= weight_budget;
  if (is_heavy) {
    if (std::optional<std::vector<Ref>> roots = cut_by_habit()) return std::move(*roots);
  } else if (fresh_bytes_ < pinned_budget / 4) {
    return {};
  }
  Survey survey(nodes_.size());
  int light = 0;  // how many of the oldest nodes weigh less than half the budget
  int weight = 0;
  for (Node& node : nodes_) {
    if (weight > (is_heavy ? weight_budget * 3 / 4 : weight_budget)) break;
    weight += node.weight;
    light += weight < weight_budget / 2 ? 1 : 0;
    survey.add(node, node.bytes());
  }
  if (!is_heavy) return cut_by_bytes(survey, newest);

  // A cut made at the newest node would drift through a loop body, and each place would be a new plan.
  const int last = survey.best_cut(light, survey.size() - 1, survey.size()).after;
  const std::vector<Node*> roots = survey.frontier(last);
  habit_ = {.nodes = last + 1};
  for (int at = 0; at <= last; ++at) habit_.fingerprint = with_node(habit_.fingerprint, *survey[at].node);
  for (const Node* root : roots) habit_.roots.push_back(root->position);
  return cut_after(*survey[last].node, roots);
}

std::optional<std::vector<Ref>> Window::cut_by_habit() {
  if (habit_.nodes == 0 || std::cmp_less(nodes_.size(), habit_.nodes)) return {};
  std::vector<Node*> roots;
  std::uint64_t fingerprint = 0;
  auto node = nodes_.begin();
  for (int at = 0; at < habit_.nodes; ++at, ++node) {
    fingerprint = with_node(fingerprint, *node);
    if (roots.size() < habit_.roots.size() && habit_.roots[roots.size()] == at) roots.push_back(&*node);
  }
  if (fingerprint != habit_.fingerprint) return {};
  return cut_after(*std::prev(node), roots);
}

std::vector<Ref> Window::cut_after(const Node& last, const std::vector<Node*>& roots) {
  has_been_cut_ = true;
  cut_serial_ = last.serial;
  return share_all(roots);
}

std::vector<Ref> Window::cut_by_bytes(const Survey& survey, const Node* newest) {
  const std::int64_t fresh_bytes = std::exchange(fresh_bytes_, 0);
  std::unordered_map<const Node*, std::uint32_t> reads;
  for (const Survey::Entry& entry : survey.entries()) {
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
  // Allowing one of the largest lets a few statements on huge arrays still fuse.
  const std::int64_t allowed = std::max(pinned_budget, largest + largest / 2);
  if (excess <= allowed) return {};

  std::vector<bool> pins(survey.size());
  std::vector<int> needed;
  for (int at = 0; at < survey.size(); ++at) {
    pins[at] = std::ranges::any_of(survey[at].node->operands, [&](const Ref& operand) {
      const int source = survey.position(operand);
      return source >= 0 ? pins[source] : reads.contains(&as_node(operand));
    });
    if (pins[at] && survey[at].held()) needed.push_back(at);
  }
  // Its array still holds the value that it is about to replace, and both would be stored.
  if (needed.size() > 1 && survey[needed.back()].node == newest) needed.pop_back();
  const std::vector<Node*> results = survey.frontier(std::move(needed));
  for (const Node* result : results) {
    excess -= result->bytes();
    if (excess <= allowed) return {};
  }
  const Survey::Cut cut = survey.best_cut(0, survey.size() - 2, survey.size());
  if (!cut.ends_a_turn) return share_all(results);
  fresh_bytes_ = fresh_bytes;  // what is left may still be too much
  return cut_after(*survey[cut.after].node, survey.frontier(cut.after));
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
