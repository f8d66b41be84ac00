#pragma once

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// The axis that `fold` runs over. For a total, all the threads and blocks of the kernel count as one.
Axis folded_axis(const Kernel& kernel, const Instruction& fold);

/// Writes the steps of one reduction. A thread folds its own elements; then lanes, threads and blocks combine theirs,
/// in a fixed order.
class Reduction {
 public:
  /// Declares the accumulators.
  Reduction(Context& context, Id id);

  /// Around each turn of a looped axis. A floating-point sum totals each turn apart, which keeps its error near that of
  /// pairwise summation.
  void begin_turn();
  void end_turn();

  /// Leaves the block's result in all its threads.
  void combine_in_block();
  void combine_in_cluster();
  /// For a grid: every block publishes its result, and the last to finish gathers them, in a loop over `part`.
  void publish();
  void begin_gathering();
  void gather();

  void define_result();

  /// For a grid: the variables that number the blocks that fold other rows, and the rows of one block.
  [[nodiscard]] static Expression row_block() { return variable_named("row_block"); }
  [[nodiscard]] static Expression row_thread() { return variable_named("row_thread"); }

 private:
  [[nodiscard]] Expression partial(const Expression& block) const;
  [[nodiscard]] std::string total() const { return has_lane_totals_ ? name_ + "_lanes" : name_; }
  void add_to_total(const Loops& loops, const Expression& term, bool compensated);

  Context& c_;
  Id id_;
  const Instruction& fold_;
  Axis axis_;
  Loops rows_;     ///< one result for each point of these
  Loops folding_;  ///< and one accumulator: on the CPU each lane has its own, so that the loop vectorises
  std::string name_, type_, identity_;
  bool has_lane_totals_;  ///< until `combine_in_block` has folded them
  std::string error_;
  bool sums_floats_;
};

}  // namespace fusemat::jit
