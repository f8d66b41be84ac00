#pragma once

// The graph as the planner sees it: decoded from a key, so it holds nothing that the key omits.

#include <vector>

#include "graph/node.hpp"

namespace fusemat::plan {

using detail::Along;
using detail::Dims;
using detail::DType;
using detail::Fold;
using detail::Op;

/// The position of a value in its graph. Operands come before their users.
using ValueId = int;
inline constexpr ValueId no_value = -1;

/// A `Pick` whose start, and with that its length, may be bound only at launch.
struct Slice {
  int axis = -1;
  std::int64_t step = 1;
  std::int64_t start = 0;  ///< if `word` is -1
  int word = -1;
  int alignment = 1;       ///< divides a late start, or one that is passed
  int length = -1;         ///< the word of a late length, for which the shape of the part has only a capacity
  bool is_passed = false;  ///< a known start is still an argument, so that kernels which differ only in that are one

  friend bool operator==(const Slice&, const Slice&) = default;
};
using Slices = detail::PerAxis<Slice>;

/// For each axis the word of its late length, or -1. It is empty if there is none at all.
using Lengths = detail::PerAxis<int>;

/// The axes of a product's result along which only one of its operands moves, and those for the other.
struct Sides {
  detail::AxisSet rows = 0, columns = 0;

  friend bool operator==(const Sides&, const Sides&) = default;
};

/// How tiles compute a reduction, or an `Op::Attend`.
struct Tiling {
  Sides sides{};
  bool slides = false;  ///< its results share their operands as windows that overlap
  bool attends = false;
  bool sequential = false;  ///< it takes one term after another, and so has the same bits however it is split
  bool is_narrow = false;   ///< but for the matrix units, which may compute it
  bool repeats = false;     ///< each kernel that needs it computes it, which beats storing it

  [[nodiscard]] bool is_tiled() const { return sides.columns != 0; }
  /// With tiles or without, one thread takes all the terms of a result.
  [[nodiscard]] bool stays_in_thread() const { return sequential || is_tiled(); }
  friend bool operator==(const Tiling&, const Tiling&) = default;
};

struct Loop;

/// How a value is computed. Two with equal definitions are one, unless they are stored data or literals.
struct Definition {
  Op op = Op::Data;
  DType type = DType::Float32;
  Dims shape{};
  detail::Mode mode{};
  std::vector<ValueId> operands{};

  int word = -1;             ///< the late-bound bits of a constant
  std::int64_t literal = 0;  ///< a constant that has no word, which a pass made
  bool zero = false;         ///< a late-bound constant is 0; told only beside the result of a routine, or around a pad
  bool unset = false;        ///< a constant that stands for new memory, in which only what is written is ever used
  Slices slices{};
  bool writes = false;    ///< a scatter, or a paste that is an assignment
  bool through = false;   ///< a paste into the user's memory, for which no copy will do
  bool joins = false;     ///< a write that shares no element with such a write under it
  bool realigns = false;  ///< a pad that is stored, for tiles to read its rows in wide pieces
  Along along{};          ///< a sum with a second operand goes on from that, and rounds each term before it adds it
  Lengths lengths{};      ///< of the terms of a reduction, or of a product with a vector
  /// If not 0, a fold begins again after so many elements. A reduction then has a result for each chunk, and a scan
  /// starts each from the next entry of its second operand.
  std::int64_t chunk = 0;
  /// Or else the blocks of such a scan tell each other their totals, and that operand is zeros for them to do it in.
  bool links = false;
  int interleaved = 1;  ///< the lines whose elements take turns along the axis of such a scan
  Tiling tiling{};
  std::int64_t batch = 0;  ///< if not 0, its first axes have so many places, and a thread computes all of one
  const detail::UserFunction* function = nullptr;
  detail::RoutineUse use{};
  std::shared_ptr<const Loop> loop{};
  int result = 0;  ///< which of a routine's, which state of a loop, or which operand an argument stands for

  /// Whether it is a `detail::packing`, whose last operand is its flags.
  [[nodiscard]] bool packs() const { return op == Op::Scan && along.fold == Fold::Replace; }
  friend bool operator==(const Definition&, const Definition&) = default;
};

struct Value : Definition {
  explicit Value(Definition definition) : Definition(std::move(definition)) {}

  Dims strides = row_major_strides(shape);  ///< once it is stored
  int alignment = 16;                       ///< likewise, in bytes
  bool foreign = false;                     ///< stored data in other people's memory, which has no padding

  bool recorded = false;  ///< a node has this value, and can keep it if a later launch fails
  bool output = false;    ///< the evaluation must store it
  bool wanted = false;    ///< an output that was asked for, rather than kept for later
  bool assigned = false;  ///< the state of a loop
  bool dying = false;     ///< stored data that nothing will read after this evaluation
  bool in_place = false;  ///< it is computed in the memory of its first operand, and a write only where it writes

  /// A write has the number of those views of its base that share no element with it, if there are any.
  int apart = -1;

  int most_stages = -1;        ///< if it may be computed in a sweep: how many stencils that may chain up to it
  std::vector<ValueId> users;  ///< once for each use

  [[nodiscard]] std::int64_t size() const { return element_count(shape); }
  [[nodiscard]] std::int64_t bytes() const { return size() * size_of(type); }
  /// Whether its memory is free once the plan has last read it.
  [[nodiscard]] bool is_expendable() const { return op == Op::Data ? dying : !output; }
  [[nodiscard]] int axis() const { return std::countr_zero(along.axes); }
};

inline bool has_late_length(const Slices& slices) {
  return std::ranges::any_of(slices, [](const Slice& slice) { return slice.length >= 0; });
}

/// The axis that `extension` rolls or pads, if its source has the shape `whole`.
inline int extended_axis(const Definition& extension, const Dims& whole) {
  int axis = whole.size() - 1;
  while (axis > 0 && extension.slices[axis] == Slice{.axis = axis} && extension.shape[axis] == whole[axis]) --axis;
  return axis;
}

/// The axis that `slide` moves along, which is the one that it shortens, if its source has the shape `whole`.
inline int slid_axis(const Definition& slide, const Dims& whole) {
  int axis = 0;
  while (slide.shape[axis] == whole[axis]) ++axis;
  return axis;
}

/// About how many machine instructions `op` takes for an element of `type`. The table has those for a float.
constexpr int cost_of(Op op, DType type) {
  const int for_float = row(op).cost;
  if (!is_elementwise(op) && !is_draw(op)) return for_float;
  return for_float * (for_float > 2 && size_of(type) >= 8 ? 3 : 1) * (is_complex(type) ? 4 : 1);
}

/// Why a `matmul` runs where it does. The times are in microseconds, with all that could fuse with it.
struct ProductChoice {
  Dims left, right;
  double in_tiles, in_library;
  bool uses_tiles;
};

/// An output depends on every value.
struct Graph {
  std::vector<Value> values;
  std::vector<ValueId> of_node;  ///< for each position on the tape; `no_value` if no value has its layout
  std::vector<ProductChoice> choices{};

  [[nodiscard]] const Value& operator[](ValueId id) const { return values[id]; }
  [[nodiscard]] Value& operator[](ValueId id) { return values[id]; }
  [[nodiscard]] ValueId size() const { return static_cast<ValueId>(values.size()); }
  [[nodiscard]] const Value& operand(const Definition& user, int k) const { return values[user.operands[k]]; }
};

/// The values in bodies are numbered from here on, where a plan has to tell them from those of its graph.
inline constexpr ValueId first_hidden_value = 1 << 30;

/// What an `Op::Loop` runs. Its arguments stand for the states, and then for the other operands of that.
struct Loop {
  std::int64_t turns = 0;
  int axis = -1;  ///< of the result, along which it has every state; -1 if it has only the last
  bool backwards = false;
  std::vector<ValueId> next{};   ///< of each state, or `no_value` if it is left out
  ValueId condition = no_value;  ///< which a turn must meet for an element to go on
  Graph body{};
  ValueId first_hidden = 0;
};

/// The loop that gives `state`, as its first or a later one.
inline const Loop& loop_of(const Graph& graph, const Value& state) {
  return *(state.op == Op::State ? graph.operand(state, 0).loop : state.loop);
}

/// The shape of the array that a gather or a scatter indexes, as its indices see it.
inline Dims indexed_shape(const Graph& graph, const Value& value) {
  return merged_to_rank(graph[value.operands[0]].shape, value.axis(), graph[value.operands[1]].shape.size());
}

}  // namespace fusemat::plan
