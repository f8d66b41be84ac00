#pragma once

// The vocabulary of the generator: adds well-formed statements to a program, and finds or makes operands for them.

#include "dice.hpp"
#include "program.hpp"

namespace differential {

/// A part of an array, as a view or a paste takes it.
struct Part {
  Dims shape;
  Picks picks;
  std::uint64_t seed = 0;  ///< parts with the same seed move together; with none, it stays where it is
};

Part whole_of(const Dims& shape);

class Writer {
 public:
  Dice dice{0};
  Program program;
  std::vector<Id> visible;  ///< the values that later statements may use, newest last
  int unfused_percent = 0;

  [[nodiscard]] Dims shape(Id id) const { return program[id].shape; }
  [[nodiscard]] DType type(Id id) const { return program[id].type; }
  [[nodiscard]] int rank(Id id) const { return program[id].shape.size(); }
  [[nodiscard]] std::int64_t size(Id id) const { return element_count(program[id].shape); }
  [[nodiscard]] bool borrows(Id id) const { return facts_[id].borrows; }

  void note_growth(Id id) { facts_[id].small = false; }

  Id add(Statement statement);
  Id hold(Id id, Hold how);

  Id input(DType type, const Dims& shape);
  Id constant(DType type, const Dims& shape = {});
  Id number(DType type, std::int64_t value);
  Id draw(const Dims& shape);
  Id cast(Id id, DType to);
  /// Converts the operands as the front end would.
  Id map(Op op, std::vector<Id> operands);
  Id view(Id id, const Part& part);
  Id reshape(Id id, const Dims& shape);
  Id paste(Action action, Id base, Id patch, const Part& box);
  Id reduce(Fold fold, Id id, AxisSet axes, bool keeps_rank = true);

  DType any_type();
  Op any_op(DType type);
  /// A binary operation that every element of both operands matters to.
  Op mixing_op(DType type);
  AxisSet any_axes(int rank);

  /// Slices and single indices of `shape`. With `reorder`, the axes may be transposed.
  Part any_part(const Dims& shape, bool reorder);
  /// A random way to read an array of shape `whole` as one of `shape`, broadcasting where it is too small.
  Part fit(const Dims& whole, const Dims& shape);

  /// A value, old or new, that broadcasts to `shape`.
  Id partner(DType type, const Dims& shape);
  /// Likewise, with just that shape.
  Id filling(DType type, const Dims& shape);
  Id indices(const Dims& shape, std::int64_t extent);
  /// `id` in a type that `fold` takes and, most often, with values that it folds exactly.
  Id foldable(Id id, Fold fold);

 private:
  struct Facts {
    bool small = true;  ///< probably holds small whole numbers
    bool borrows = false;
  };

  Dims thinned(const Dims& shape);
  Pick place(int axis, std::int64_t whole, std::int64_t count, std::int64_t step);

  std::vector<Facts> facts_;
};

}  // namespace differential
