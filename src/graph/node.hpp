#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list_hook.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "devices/deferred_check.hpp"
#include "fusemat/detail/graph.hpp"
#include "graph/graph_mutex.hpp"
#include "routines/routine.hpp"

namespace fusemat::detail {

class Window;
struct Node;

/// Enough of an evaluation to plan it again, and so to show it.
struct Origin {
  std::shared_ptr<const std::vector<std::int64_t>> key;
  std::vector<std::pair<int, std::shared_ptr<const std::string>>> names;  ///< by position on its tape
};

/// The attribute of `Op::Data`.
struct Storage {
  Buffer buffer;
  std::optional<Dims> foreign_strides;  ///< only for other people's memory; the library's own is row-major
  devices::DeferredChecks checks;
  std::shared_ptr<const Origin> origin;
  std::uint64_t counted_in = 0;  ///< the window period that last counted these bytes
};

/// The attribute of reductions, scans, gathers, checks and scatters.
struct Along {
  AxisSet axes = 0;
  Fold fold = Fold::Sum;
  const Indexing* operation = nullptr;  ///< named by its error; null if the indices are trusted

  friend auto operator<=>(const Along&, const Along&) = default;
};

struct RoutineUse {
  const routines::Routine* routine = nullptr;
  routines::Options options{};

  friend bool operator==(const RoutineUse&, const RoutineUse&) = default;
};

/// The attribute of `Op::Routine`.
struct RoutineNode {
  RoutineUse use;
  std::array<Node*, routines::Routine::most_results> later_results{};  ///< those that are alive and pending
};

/// The attribute of `Op::Result`, from 1, and of `Op::State`.
struct ResultNumber {
  int number;
};

/// The attribute of `Op::Loop`. Its operands are the start of each state, and then all else that its body reads.
struct LoopNode {
  std::vector<std::int64_t> key;       ///< of the loop and its body
  std::vector<Bits> words;             ///< which that key leaves out
  std::vector<Node*> later_results{};  ///< for each state, its node if that is another, alive and pending
};

/// The attribute of `Op::Argument`.
struct LoopArgument {
  static constexpr int turn = -1;

  int operand = turn;
  AxisSet along = 0;  ///< the axis of which each turn takes one place, if any
};

/// The part of a node that only the library sees. Walks over a window are bound by the cache lines that they touch, so
/// the fields that they read lie together, between the mostly unused tails of the attribute and the shape.
struct NodeState {
  NodeState(Op op, Mode mode) : op(op), mode(mode) {}

  static constexpr std::uint64_t never_listed = 0;

  std::variant<std::monostate, Storage, Bits, Picks, Along, const UserFunction*, RoutineNode, ResultNumber, LoopNode,
               LoopArgument>
      attribute;
  std::shared_ptr<const std::string> name;

  Window* window = nullptr;             ///< that lists it as pending
  std::uint64_t serial = never_listed;  ///< rises in the order in which windows list nodes
  int weight = 0;                       ///< in that window

  // Scratch for a walk over the graph; `position` is valid if `visit` is that walk's number.
  int position = 0;
  std::uint64_t visit = 0;
  Node* next_dead = nullptr;

  Op op;
  Mode mode;
  bool writes = false;                ///< a scatter, or a paste that is an assignment
  bool through = false;               ///< a paste that must write to the memory of its base
  std::atomic<bool> assigned{false};  ///< state, which the kernel that computes it stores
  bool computed_before = false;       ///< an earlier evaluation computed it without storing it
  bool claimed = false;               ///< a running evaluation will store or overwrite it
  bool noted = false;                 ///< its window may recall it as a formula's node
  std::int64_t count = 1;             ///< of elements
  boost::container::small_vector<Ref, 3> operands;
};

using WindowLink = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

/// A value in the graph. Evaluation turns a pending node into `Op::Data` and drops its operands. That, and every other
/// change after a node is recorded, happens under `graph_mutex`.
struct Node : NodeState, WindowLink, NodeInfo {
  Node(Op op, DType type, std::span<const std::int64_t> extents, Mode mode) : NodeState(op, mode), NodeInfo(type) {
    for (const std::int64_t extent : extents) {
      shape.push_back(extent);
      count *= extent;
    }
  }

  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory) noexcept;

  [[nodiscard]] bool is_stored() const { return op == Op::Data; }
  [[nodiscard]] std::int64_t size() const { return count; }
  [[nodiscard]] std::int64_t bytes() const { return size() * size_of(type); }
  [[nodiscard]] const Storage& storage() const { return std::get<Storage>(attribute); }
  [[nodiscard]] Dims strides() const { return storage().foreign_strides.value_or(row_major_strides(shape)); }
};

constexpr bool is_view(Op op) { return is_among(op, Op::View, Op::Reshape, Op::Slide); }

/// Whether `part` elements are so few of `whole` that copying them beats keeping, or rewriting, all of it.
constexpr bool is_small_part(std::int64_t part, std::int64_t whole) { return part <= whole / 4; }

/// A scatter adds so many floating-point terms one after another, as a reduction does too.
inline constexpr std::int64_t most_plain_terms = 16;

/// Whether a scatter or an assignment of `patch` elements touches so little of its array that it is best done in place.
constexpr bool is_local_write(Op op, std::int64_t patch, std::int64_t whole) {
  return op == Op::Scatter || patch <= whole / 2;
}

inline bool is_dense(const Dims& shape, const Dims& strides) {
  const Dims dense = row_major_strides(shape);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

inline Node& as_node(const Ref& ref) { return const_cast<Node&>(static_cast<const Node&>(*ref.get())); }

/// The results that a pending routine or loop has besides its own, by their numbers. Needs `graph_mutex`.
inline std::span<Node*> later_results_of(Node& node) {
  if (auto* const call = std::get_if<RoutineNode>(&node.attribute)) return call->later_results;
  if (auto* const loop = std::get_if<LoopNode>(&node.attribute)) return loop->later_results;
  return {};
}

/// Where `node` is listed among those, if it is. Needs `graph_mutex`.
inline Node** link_to(const Node& node) {
  if (!is_among(node.op, Op::Result, Op::State)) return nullptr;
  const std::span<Node*> results = later_results_of(as_node(node.operands[0]));
  return results.empty() ? nullptr : &results[std::get_if<ResultNumber>(&node.attribute)->number];
}

/// Another reference to `node`, or null if its last owner is already destroying it.
Ref share(Node& node);

/// A number that is larger than any before. Needs `graph_mutex`.
inline std::uint64_t next_visit() {
  static constinit std::uint64_t visits = 0;
  return ++visits;
}

/// Collects the stored nodes that die under `graph_mutex` and frees them later, because freeing a buffer can run users'
/// code. Declare it before the lock. It works without recursion, however long a chain is.
class Graveyard {
 public:
  Graveyard() = default;
  Graveyard(const Graveyard&) = delete;
  Graveyard& operator=(const Graveyard&) = delete;
  ~Graveyard();

  /// Gives up `ref`. Needs `graph_mutex`.
  void release(Ref ref) noexcept;
  /// Takes a node with no owners. Needs `graph_mutex`.
  void bury(Node& node) noexcept;

 private:
  Node* dead_ = nullptr;
};

/// Turns a pending node into a stored one. Needs `graph_mutex`.
void commit(Node& node, Storage storage, Graveyard& graveyard) noexcept;

}  // namespace fusemat::detail
