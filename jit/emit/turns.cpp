#include "jit/emit/turns.hpp"

#include <algorithm>

namespace fusemat::jit {
namespace {

/// Whether `test` is a range check that holds throughout a turn of `axis` if it holds at both ends. An index that wraps
/// counts as one, and stays as it is where that holds.
bool is_settled_by_ends(const Kernel& kernel, const Instruction& test, int axis, Varies closed) {
  const bool wraps_lanes = test.code == Code::Extend && (test.varies & lane_bit(axis)) != 0;
  if ((test.code != Code::InRange && !wraps_lanes) || (test.varies & closed) != 0) return false;
  return std::ranges::all_of(test.index.terms, [&](const Index::Term& term) {
    const Instruction& value = kernel[term.value];
    return is_coordinate(value.code) && (value.axis < 0 || value.axis == axis || kernel.axes[value.axis].tile() == 1);
  });
}

/// `test` at the first or the last point of a turn.
Expression at_end(Context& context, const Instruction& test, int axis, bool last) {
  const Axis& own = context.kernel.axes[axis];
  const auto outside = context.definitions;
  for (const Index::Term& term : test.index.terms) {
    const Instruction& value = context.kernel[term.value];
    if (value.axis != axis || value.code == Code::Row) continue;
    Expression place = value.code == Code::Lane ? literal(last ? own.lanes - 1 : 0) : Geometry::variable(axis);
    if (value.code == Code::Coord && last && own.repeat > 1) place = infix(place, "+", literal(own.tile() - own.lanes));
    context.definitions[term.value] = {place};
  }
  const Expression result = context.with_bound("in_range", test);
  context.definitions = outside;
  return result;
}

}  // namespace

void write_turn(Context& context, int axis, Varies closed, const std::function<void()>& write) {
  const Kernel& kernel = context.kernel;
  if (!kernel.axes[axis].peeled) return write();

  std::vector<Id> tests;
  for (Id id = 0; id < kernel.size() && !context.geometry.on_gpu(); ++id) {
    if (is_settled_by_ends(kernel, kernel[id], axis, closed)) tests.push_back(id);
  }
  const auto masks_lanes = [&](Id test) { return (kernel[test].varies & lane_bit(axis)) != 0; };
  if (std::ranges::none_of(tests, masks_lanes)) tests.clear();  // the others cost little

  Condition is_whole = context.geometry.is_whole_turn(axis);
  for (const Id test : tests) {
    is_whole.require(at_end(context, kernel[test], axis, false));
    is_whole.require(at_end(context, kernel[test], axis, true));
  }
  if (is_whole.always()) return write();

  const auto outside = context.definitions;
  context.text.open("if ({})", is_whole.expression());
  for (const Id test : tests)
    context.definitions[test] = {kernel[test].code == Code::Extend ? context.index(kernel[test].index) : always_true()};
  context.geometry.whole_axes |= axis_bits(axis);
  write();
  context.geometry.whole_axes &= ~axis_bits(axis);
  context.definitions = outside;
  context.text.close();
  context.text.open("else");
  write();
  context.text.close();
}

}  // namespace fusemat::jit
