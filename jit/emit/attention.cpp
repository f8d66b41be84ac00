#include "jit/emit/attention.hpp"

#include <algorithm>

#include "jit/emit/tiles.hpp"

namespace fusemat::jit {

Attention::Attention(Context& context, Id id)
    : c_(context),
      id_(id),
      rows_(context.kernel.axis_along(Axis::Side::Rows)),
      columns_(context.kernel[id].axis),
      values_(context.kernel.axis_along(Axis::Side::Values)),
      name_(context.names.value(id)) {
  const auto each = [&](int axis) { return c_.kernel.axes[axis].lanes * c_.kernel.axes[axis].repeat; };
  c_.text.paragraph();
  const std::vector<Id>& inputs = c_.inputs[id];
  c_.text.line("fm::Attention<{}, {}, {}, {}, {}> {}{};", c_.type_of(id), each(rows_), each(columns_), each(values_),
               c_.kernel.axes[columns_].threads, name_,
               inputs.size() > 2 ? spliced("({})", c_[inputs[2]]) : Expression{});
}

Expression Attention::in_thread(int axis) const {
  const Axis& own = c_.kernel.axes[axis];
  Expression repeat = own.repeat > 1 ? Geometry::variable(Loop{axis, false}) : literal(0);
  const Expression lane = Geometry::variable(Loop{axis, true});
  if (own.lanes == 1) return repeat;
  return own.repeat == 1 ? lane : infix(infix(literal(own.lanes), "*", repeat), "+", lane);
}

/// Only a turn that passes the end, or the last column of the block's first row, has to look at each score.
void Attention::hide_unseen(const Loops& loops, const Expression& score) {
  const Axis& columns = c_.kernel.axes[columns_];
  if (columns.exact && !columns.causal) return;
  const auto end_for = [&](const Expression& row) {
    Expression end = c_.names.number(columns.extent);
    if (!columns.causal) return end;
    const Expression rows_after =
        infix(infix(c_.names.number(c_.kernel.axes[rows_].extent), "-", literal(1)), "-", row);
    return infix(end, "-", rows_after);
  };
  c_.text.open("if ({} + {} > {})", c_.geometry.origin(columns_), columns.tile(), end_for(c_.geometry.origin(rows_)));
  c_.geometry.open(loops, true);
  c_.text.line("{0} = {1} < {2} ? {0} : fm::lowest<{3}>();", score, c_.geometry.position(columns_),
               end_for(c_.geometry.position(rows_)), c_.type_of(id_));
  c_.text.close(loops.size() + 1);
}

void Attention::take_turn() {
  const Instruction& attend = c_.kernel[id_];
  const Axis& columns = c_.kernel.axes[columns_];
  const Loops loops = c_.geometry.loops(axis_bits(rows_) | axis_bits(columns_));
  const Expression score = spliced("{}.score({}, {})", name_, in_thread(rows_), in_thread(columns_));
  c_.geometry.open(loops, true);
  c_.text.line("{} = {};", score, c_[c_.inputs[id_][0]]);
  c_.text.close(loops.size());
  if (c_.inputs[id_].size() > 2) c_.text.line("{}.apply_awkward_scale();", name_);
  hide_unseen(loops, score);
  c_.text.line("{}.weigh();", name_);

  const Expression values = view_of(c_, attend.operands[1], columns_);
  if (columns.on_matrix_units || !c_.geometry.on_gpu()) return c_.text.line("{}.add({});", name_, values);
  c_.scratch_bytes = std::max(c_.scratch_bytes, bytes_of_weights(c_.kernel.axes[rows_], columns, size_of(attend.type)));
  c_.text.line("{}.add<{}>({}, shared);", name_, columns.lanes, values);
}

void Attention::define_result() {
  c_.text.line("{}.finish();", name_);
  c_.text.paragraph();
  c_.definitions[id_] = {spliced("{}.result({}, {})", name_, in_thread(rows_), in_thread(values_))};
}

}  // namespace fusemat::jit
