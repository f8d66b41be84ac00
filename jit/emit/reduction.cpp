#include "jit/emit/reduction.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jit/emit/statements.hpp"

namespace fusemat::jit {

Axis folded_axis(const Kernel& kernel, const Instruction& fold) {
  if (fold.code == Code::Reduce) return kernel.axes[fold.axis];
  const bool is_walked = std::ranges::any_of(kernel.axes, &Axis::looped);
  return {.threads = kernel.block_threads(),
          .looped = is_walked,
          .blocks = Axis::Blocks::Grid,
          .count = kernel.blocks,
          .compensated = is_walked};
}

Reduction::Reduction(Context& context, Id id)
    : c_(context),
      id_(id),
      fold_(context.kernel[id]),
      axis_(folded_axis(context.kernel, fold_)),
      rows_(context.geometry.loops(fold_.varies)),
      folding_(context.geometry.loops(fold_.varies |
                                      (context.geometry.on_gpu() || axis_.in_lines ? 0 : lane_bit(fold_.axis)))),
      name_(context.names.value(id)),
      type_(context.type_of(fold_.operands[0])),
      identity_(fmt::format("{}::identity<{}>()", fold_type(fold_.fold), type_)),
      has_lane_totals_(folding_ != rows_),
      error_(name_ + "_error"),
      sums_floats_(fold_.fold == Fold::Sum && is_inexact(fold_.type)) {
  if (axis_.on_matrix_units) identity_ = "0.f";  // which they take with no register
  if (finds_position(fold_.fold)) {
    identity_ = fmt::format("{}::identity<{}, {}>()", fold_type(fold_.fold), type_, c_.names.index_type());
    type_ = fmt::format("fm::Found<{}, {}>", type_, c_.names.index_type());
  }
  c_.geometry.declare(type_, total(), folding_, identity_);
  if (sums_floats_ && axis_.compensated) c_.geometry.declare(type_, error_, folding_, type_ + "()");
  c_.accumulators[id] = c_.geometry.element(total(), folding_);
  if (fold_.operands.size() == 1) return;
  c_.geometry.open(folding_, true);
  c_.text.line("{} = {};", c_.accumulator(id), c_[fold_.operands[1]]);
  c_.text.close(folding_.size());
}

void Reduction::begin_turn() {
  if (!sums_floats_ || axis_.sequential) return;
  c_.geometry.declare(type_, name_ + "_turn", folding_, identity_);
  c_.accumulators[id_] = c_.geometry.element(name_ + "_turn", folding_);
}

void Reduction::end_turn() {
  if (sums_floats_ && !axis_.sequential) add_to_total(folding_, c_.accumulator(id_), axis_.compensated);
}

void Reduction::add_to_total(const Loops& loops, const Expression& term, bool compensated) {
  const Expression sum = c_.geometry.element(total(), loops);
  c_.geometry.open(loops, true);
  if (compensated) {
    c_.text.line("fm::add_compensated({}, {}, {});", sum, c_.geometry.element(error_, loops), term);
  } else {
    c_.text.line("{} = {};", sum, combined(fold_, sum, term));
  }
  c_.text.close(loops.size());
}

void Reduction::combine_in_block() {
  const Expression result = c_.geometry.element(name_, rows_);
  if (has_lane_totals_) {
    c_.geometry.declare(type_, name_, rows_);
    c_.geometry.open(rows_, false);
    c_.text.line("{} = fm::across_lanes<{}>({});", result, fold_type(fold_.fold), c_.geometry.element(total(), rows_));
    c_.text.close(rows_.size());
    has_lane_totals_ = false;
  }
  if (axis_.threads == 1) return;
  const int in_warp = std::clamp(32 / axis_.thread_stride, 1, axis_.threads);
  const bool spans_warps = axis_.threads > in_warp;
  if (spans_warps) {
    const int bytes = finds_position(fold_.fold) ? 16 : size_of(fold_.type);
    c_.scratch_bytes = std::max(c_.scratch_bytes, c_.kernel.block_threads() / in_warp * bytes);
  }
  c_.geometry.open(rows_, false);
  c_.text.line("{0} = fm::across_{1}<{2}, {3}, {4}>({0}{5});", result, spans_warps ? "block" : "warp",
               fold_type(fold_.fold), axis_.threads, axis_.thread_stride, spans_warps ? ", shared" : "");
  c_.text.close(rows_.size());
}

void Reduction::combine_in_cluster() {
  c_.text.line("{0} = fm::across_cluster<{1}, {2}>({0}, shared.slots[{3}]);", name_, fold_type(fold_.fold),
               axis_.count.literal, c_.cluster_slots++);
}

/// The results of one block lie side by side, in the order of the threads that hold them.
Expression Reduction::partial(const Expression& block) const {
  const int threads = c_.kernel.block_threads() / axis_.threads;
  Expression place = infix(infix(row_block(), "*", c_.names.number(axis_.count)), "+", block);
  for (const Loop loop : rows_) {
    place = infix(infix(place, "*", literal(c_.geometry.extent(loop))), "+", Geometry::variable(loop));
  }
  if (threads > 1) place = infix(infix(place, "*", literal(threads)), "+", row_thread());
  return element_of(spliced("static_cast<{}*>({})", type_, c_.names.parameter(fold_.parameter)), place);
}

void Reduction::publish() {
  Condition is_first;
  c_.geometry.require_owner(is_first, 0);
  const Expression block = fold_.code == Code::Total ? c_.geometry.outer_block() : c_.geometry.block(fold_.axis);
  c_.geometry.open(rows_, true);
  c_.text.line("{}", is_first.guarding(spliced("{} = {};", partial(block), c_.geometry.element(name_, rows_))));
  c_.text.close(rows_.size());
}

void Reduction::begin_gathering() {
  c_.text.line("fm::fill({}, {});", name_, identity_);
  error_ = name_ + "_lost";
  if (sums_floats_) c_.geometry.declare(type_, error_, rows_, type_ + "()");
}

void Reduction::gather() { add_to_total(rows_, partial(variable_named("part")), sums_floats_); }

void Reduction::define_result() {
  c_.define_array(id_, name_, rows_);
  if (finds_position(fold_.fold)) c_.definitions[id_] = {spliced("i64({}.position)", c_[id_])};
}

}  // namespace fusemat::jit
