#pragma once

#include <array>
#include <atomic>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "graph/node.hpp"

namespace fusemat::detail {

class Survey;

/// What a node costs a kernel in code and arguments, apart from reading its operands.
constexpr int weight_of(Op op) { return std::max(1, row(op).cost); }

/// The pending nodes that one thread has recorded or gone on from, oldest first. It keeps their cost and the memory
/// that they pin bounded, so that a loop needs no `eval`. Unless stated, members need `graph_mutex`.
class Window {
 public:
  /// The weight at which pending work is cut. A kernel of this weight takes NVRTC a few hundred milliseconds.
  static constexpr int weight_budget = 2048;
  /// Of a stored array that pending work starts to read. Compilers are slow on kernels with hundreds of inputs.
  static constexpr int input_weight = 16;
  /// How much more memory pending work may keep alive than its results would take.
  static constexpr std::int64_t pinned_budget = std::int64_t{16} << 20;

  /// Needs no lock.
  static Window& of_this_thread() {
    if (current == nullptr) open_for_this_thread();
    return *current;
  }

  /// Lets this thread's pending work grow until the scope ends.
  class Pause {
   public:
    Pause() { ++of_this_thread().pauses_; }
    ~Pause() { --of_this_thread().pauses_; }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
  };

  Window() = default;
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  void add(Node& node) noexcept;
  void remove(Node& node) noexcept;

  /// Whether `overdue` may have something to say. Needs no lock.
  [[nodiscard]] bool needs_attention() const {
    return (weight_.load(std::memory_order_relaxed) >= weight_budget || fresh_bytes_ >= pinned_budget / 4) &&
           pauses_ == 0;
  }

  /// Since it was last empty.
  [[nodiscard]] bool has_been_cut() const { return has_been_cut_; }

  /// The nodes that must be stored now to stay within the budgets, before `newest` is given to an array.
  std::vector<Ref> overdue(const Node* newest);

  /// The pending nodes that read a small part of one of `arrays`.
  std::vector<Node*> small_readers_of(const std::vector<const Node*>& arrays);

  void note(std::uint64_t serial, Node& node) noexcept;
  [[nodiscard]] Node* recall(std::uint64_t serial) const noexcept;

 private:
  struct Formula {
    std::uint64_t serial = 0;
    Node* node = nullptr;
  };

  /// The last cut by weight. A loop soon has the same nodes again, and a survey is a fifth of all that those cost.
  struct Habit {
    int nodes = 0;
    std::uint64_t fingerprint = 0;
    std::vector<int> roots{};  ///< their places among the nodes
  };

  using List = boost::intrusive::list<Node, boost::intrusive::base_hook<WindowLink>>;

  void start_period() noexcept {
    period_ = next_visit();
    fresh_bytes_ = 0;
    has_been_cut_ = false;
  }
  /// Sees to an operand that it does not list, and gives what that adds to the weight of its user.
  int take_in(Node& operand) noexcept;
  /// Takes over the pending work behind `newest` from other threads, so that a loop is bounded whichever run its turns.
  [[gnu::noinline]] void adopt(Node& newest) noexcept;
  /// Its thread has ended, so it lasts only as long as it lists anything. Takes the lock.
  void abandon() noexcept;

  void unlist(Node& node) noexcept;
  void forget(const Node& node) noexcept;

  static void open_for_this_thread();
  static inline constinit thread_local Window* current = nullptr;

  std::optional<std::vector<Ref>> cut_by_habit();
  std::vector<Ref> cut_after(const Node& last, const std::vector<Node*>& roots);
  std::vector<Ref> cut_by_bytes(const Survey& survey, const Node* newest);

  List nodes_;
  std::atomic<int> weight_{0};
  bool is_abandoned_ = false;
  bool has_been_cut_ = false;
  std::uint64_t cut_serial_ = 0;  ///< of the last node that a cut has seen to
  Habit habit_;
  int pauses_ = 0;
  std::int64_t fresh_bytes_ = 0;       ///< of stored operands first seen since pinned memory was last measured
  std::uint64_t period_ = 0;           ///< changes whenever the window starts again from empty
  std::array<Formula, 8> formulas_{};  ///< the latest that were noted, of which `next_formula_` is the oldest
  std::size_t next_formula_ = 0;
};

inline void Window::add(Node& node) noexcept {
  if (nodes_.empty()) start_period();
  int weight = weight_of(node.op);
  for (const Ref& ref : node.operands) {
    Node& operand = as_node(ref);
    if (operand.window == this) continue;
    weight += operand.op == Op::Const ? 1 : take_in(operand);
  }
  node.weight = weight;
  node.window = this;
  node.serial = next_visit();
  nodes_.push_back(node);
  weight_.store(weight_.load(std::memory_order_relaxed) + weight, std::memory_order_relaxed);
}

inline void Window::unlist(Node& node) noexcept {
  nodes_.erase(nodes_.iterator_to(node));
  node.window = nullptr;
  if (node.noted) forget(node);
  weight_.store(weight_.load(std::memory_order_relaxed) - node.weight, std::memory_order_relaxed);
}

inline void Window::remove(Node& node) noexcept {
  unlist(node);
  if (is_abandoned_ && nodes_.empty()) delete this;
}

}  // namespace fusemat::detail
