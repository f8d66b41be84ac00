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

/// The position of a value on the tape. Operands come before their users.
using ValueId = int;
inline constexpr ValueId no_value = -1;

/// A `Pick` whose start may be bound only at launch.
struct Slice {
  int axis = -1;
  std::int64_t step = 1;
  std::int64_t start = 0;  ///< if `word` is -1
  int word = -1;
  int alignment = 1;  ///< divides a late start

  friend bool operator==(const Slice&, const Slice&) = default;
};

struct Value {
  Op op = Op::Data;
  DType type = DType::Float32;
  Dims shape;
  detail::Mode mode;
  std::vector<ValueId> operands;

  bool output = false;    ///< the evaluation must store it
  bool wanted = false;    ///< an output that was asked for, rather than kept for later
  bool assigned = false;  ///< the state of a loop
  bool dying = false;     ///< a stored value that nothing will read after this evaluation
  bool writes = false;    ///< a scatter, or a paste that is an assignment
  bool in_place = false;  ///< a paste or scatter that runs over its patch alone, in the memory of its base
  bool through = false;   ///< that memory is the user's, and no copy will do

  Dims strides;          ///< of stored data
  int alignment = 16;    ///< of stored data, in bytes
  bool foreign = false;  ///< stored data in other people's memory, which has no padding
  int word = -1;         ///< the late-bound bits of a constant, or the scale of a matmul
  bool zero = false;     ///< a constant that is 0; told only where it scales a matmul
  detail::PerAxis<Slice> slices;
  Along along;
  const detail::UserFunction* function = nullptr;

  /// Above 1, a reduction that is stored as this many partial results, each of `along.chunk` elements.
  int parts = 1;

  ValueId same_as = no_value;  ///< the earlier equal value that stands for this one
  std::vector<ValueId> users;  ///< those that an output depends on, once for each use

  [[nodiscard]] std::int64_t size() const { return element_count(shape); }
  [[nodiscard]] std::int64_t bytes() const { return size() * parts * size_of(type); }
  [[nodiscard]] bool live() const { return output || !users.empty(); }
  /// Whether its memory is free once the plan has last read it.
  [[nodiscard]] bool is_expendable() const { return op == Op::Data ? dying : !output; }
  [[nodiscard]] int axis() const { return std::countr_zero(along.axes); }
};

struct Graph {
  std::vector<Value> values;

  [[nodiscard]] const Value& operator[](ValueId id) const { return values[id]; }
  [[nodiscard]] Value& operator[](ValueId id) { return values[id]; }
  [[nodiscard]] ValueId size() const { return static_cast<ValueId>(values.size()); }
  [[nodiscard]] const Value& operand(const Value& user, int k) const { return values[user.operands[k]]; }
  [[nodiscard]] ValueId canonical(ValueId id) const { return values[id].same_as == no_value ? id : values[id].same_as; }
};

/// Fills in `users`, and folds scales and addends into matrix products.
void simplify(Graph& graph);

/// Has the kernels that use a small total add up its parts themselves. A kernel whose last block does that takes 3.2 us
/// on an H100, which is most of the time of a small iterative solver.
void leave_totals_in_parts(Graph& graph);

}  // namespace fusemat::plan
