#pragma once

// How a value reads its operands, and the loop nest that a reduction needs.

#include "plan/graph.hpp"

namespace fusemat::plan {

/// The iteration space of a reduction, scan or loop, without unit axes and with like neighbours merged. Values with
/// equal frames can share a kernel, whatever their shapes.
struct Frame {
  struct Run {
    std::int64_t extent;
    bool folded;
    friend auto operator<=>(const Run&, const Run&) = default;
  };
  /// How a loop with a body goes through it. One that only repeats has no folded run, and nor have small matrices.
  enum class Walk : std::uint8_t { None, Repeats, Forwards, Backwards, Matrices };

  std::vector<Run> runs;
  std::int64_t chunk = 0;
  Walk walk = Walk::None;

  Frame(const Dims& shape, detail::AxisSet folded, std::int64_t chunk = 0);

  /// How many elements each result folds.
  [[nodiscard]] std::int64_t length() const { return product(true); }
  /// How many results there are.
  [[nodiscard]] std::int64_t rows() const { return product(false); }

  /// Whether a kernel with this frame can compute `fold`. A reduction can follow a loop that goes forwards.
  [[nodiscard]] bool holds(const Graph& graph, const Value& fold) const;

  friend auto operator<=>(const Frame&, const Frame&) = default;

 private:
  [[nodiscard]] std::int64_t product(bool folded) const;
};

Frame frame_of(const Graph& graph, const Value& fold);

/// Which element of an operand each element of its user reads.
struct Edge {
  enum class Kind : std::uint8_t {
    Same,       ///< the one at its own row-major position
    Broadcast,  ///< likewise, but for `new_axes` of the user
    Remap,      ///< any other
  };
  Kind kind = Kind::Remap;
  detail::AxisSet new_axes = 0;
};

Edge edge_to(const Graph& graph, const Value& user, int operand);

/// Whether each element of `loop` reads only what broadcasting pairs with it, of its operand `k`.
bool reads_in_step(const Loop& loop, int k);

/// The axis of that operand of which each turn takes one place, or -1.
int walked_axis(const Loop& loop, int k);

/// Whether `value` only rearranges one operand: a view, a reshape or a padding.
bool is_index_map(const Graph& graph, const Value& value);

}  // namespace fusemat::plan
