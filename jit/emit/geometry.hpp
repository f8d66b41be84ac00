#pragma once

// The loop nest as text: where a thread is along each axis, its loops, and which of its points are in range.

#include <optional>

#include "jit/emit/expression.hpp"
#include "jit/emit/names.hpp"
#include "jit/emit/text.hpp"

namespace fusemat::jit {

/// A short loop inside a thread, over the repeats or the lanes of an axis.
struct Loop {
  int axis;
  bool over_lanes;
  friend bool operator==(const Loop&, const Loop&) = default;
};
using Loops = std::vector<Loop>;

/// Conditions that must all hold.
class Condition {
 public:
  void require(const Expression& part);
  [[nodiscard]] bool always() const { return parts_.empty(); }
  [[nodiscard]] Expression expression() const;
  /// `if (...) statement`, or the statement alone.
  [[nodiscard]] Expression guarding(const Expression& statement) const;
  /// `... ? value : otherwise`, or the value alone.
  [[nodiscard]] Expression choosing(const Expression& value, const Expression& otherwise) const;

 private:
  std::vector<Expression> parts_;
};

class Geometry {
 public:
  Geometry(const Kernel& kernel, const Names& names, Text& text) : kernel_(kernel), names_(names), text_(text) {}

  std::string_view block_index = "blockIdx";  ///< on a GPU

  /// Defines this thread's place along every axis that it does not loop over.
  void locate_thread();
  /// Likewise along a staging axis, for the next turn of `ahead` if that is an axis.
  void locate_in_tile(int axis, int ahead);
  /// Around the turns of a looped axis. One that `fetches_tiles` starts a turn early, and alternates between buffers.
  void open_turns(int axis, bool fetches_tiles = false);
  void close_turns(int axis) { text_.close(kernel_.axes[axis].row_length.is(0) ? 1 : 2); }
  /// That no point of the current turn is past the end.
  [[nodiscard]] Condition is_whole_turn(int axis) const;
  Varies whole_axes = 0;  ///< for which that is known
  Varies open_axes = 0;   ///< whose short loops are open around all that is written now

  /// The short loops that a value with `varies` sits in, outermost first, but for those.
  [[nodiscard]] Loops loops(Varies varies) const;
  void open(const Loops& loops, bool independent);
  [[nodiscard]] int extent(Loop loop) const;
  /// The current element of what `declare` made.
  [[nodiscard]] Expression element(const std::string& name, const Loops& loops) const;
  /// Declares `name` with an element for each point of `loops`. A last loop over lanes makes it a `Pack`.
  void declare(std::string_view type, std::string_view name, const Loops& loops, std::string_view initial = {});

  [[nodiscard]] static Expression variable(int axis, std::string_view suffix = {});
  [[nodiscard]] static Expression variable(Loop loop);
  /// Of the first lane of the current group.
  [[nodiscard]] Expression coordinate(int axis) const;
  /// Of the current point.
  [[nodiscard]] Expression position(int axis) const;
  /// Of the block's first point in this turn, and how far past that the current point is.
  [[nodiscard]] Expression origin(int axis) const;
  [[nodiscard]] Expression past_origin(int axis, bool with_lane = true) const;
  /// How far the current point is past the thread's first.
  [[nodiscard]] Expression past_first(int axis, bool with_lane) const;
  [[nodiscard]] Expression thread(int axis) const;
  [[nodiscard]] Expression block(int axis) const;
  /// Numbers the blocks that share the inner axis's block, and so fold other rows.
  [[nodiscard]] Expression outer_block() const;

  /// That the current point is in range along the axes in `varies`.
  [[nodiscard]] Condition in_range(Varies varies) const;
  /// How many lanes of the current group are in range, if that can be some but not all.
  [[nodiscard]] std::optional<Expression> lanes_left(int axis) const;
  /// That this thread is the one to store a value with `varies`.
  void require_owner(Condition& condition, Varies varies) const;

  /// The statement with which a block that has nothing more to do ends.
  [[nodiscard]] std::string_view leave() const { return on_gpu() ? "return;" : "continue;"; }
  [[nodiscard]] bool on_gpu() const { return kernel_.dialect == Dialect::Cuda; }

 private:
  [[nodiscard]] bool is_whole(int axis) const { return (whole_axes & axis_bits(axis)) != 0; }
  [[nodiscard]] bool leaves_early(int axis) const;
  [[nodiscard]] Expression grid_position(int axis) const;
  [[nodiscard]] Expression is_full_repeat(int axis) const;
  [[nodiscard]] Expression end_of_turns(int axis) const;
  void define_thread(int axis);
  void locate_along(int axis, const std::optional<Expression>& start);

  const Kernel& kernel_;
  const Names& names_;
  Text& text_;
};

}  // namespace fusemat::jit
