#include "jit/emit/recurrence.hpp"

namespace fusemat::jit {

Recurrence::Recurrence(Context& context, Id id)
    : c_(context),
      id_(id),
      recur_(context.kernel[id]),
      walked_(walks() ? axis_bits(context.kernel.inner_axis()) : 0),
      points_(context.geometry.loops(recur_.varies)) {
  for (std::size_t k = 0; k < recur_.operands.size(); k += 2) carries_.push_back(recur_.operands[k]);
}

std::vector<Id> Recurrence::next_values() const {
  std::vector<Id> values;
  for (std::size_t k = 1; k < recur_.operands.size(); k += 2) values.push_back(recur_.operands[k]);
  return values;
}

void Recurrence::declare_carries() {
  c_.text.paragraph();
  const Loops loops = lines();
  for (const Id carry : carries_) c_.geometry.declare(c_.type_of(carry), c_.names.value(carry), loops);
  c_.geometry.open(loops, true);
  for (const Id carry : carries_)
    c_.text.line("{} = {};", c_.geometry.element(c_.names.value(carry), loops), c_[c_.kernel[carry].operands[0]]);
  c_.text.close(loops.size());
}

void Recurrence::open() {
  if (!walks()) {
    declare_carries();
    return c_.geometry.open_turns(recur_.axis);
  }
  for (const Id state : c_.users[id_]) c_.geometry.declare(c_.type_of(state), c_.names.value(state), points_);
  const Loops turns = c_.geometry.loops(walked_);
  c_.geometry.open(turns, false);
  c_.geometry.open_axes |= walked_;
}

void Recurrence::begin_turn() {
  for (const Id carry : carries_) c_.define_array(carry, c_.names.value(carry), lines());
}

void Recurrence::leave_if_all_have_stopped() {
  Condition goes_on = c_.geometry.in_range(recur_.varies);
  goes_on.require(c_[recur_.guard]);
  if (lines().empty()) return c_.text.line("if ({}) break;", prefix('!', goes_on.expression()));
  const std::string running = c_.names.fresh("running");
  c_.geometry.declare("bool", running, lines());
  c_.geometry.open(lines(), true);
  c_.text.line("{} = {};", c_.geometry.element(running, lines()), goes_on.expression());
  c_.text.close(lines().size());
  c_.text.line("if (!fm::any_lane({})) break;", running);
}

void Recurrence::end_turn() {
  const Loops loops = lines();
  const std::vector<Id> next = next_values();
  c_.geometry.open(loops, true);
  std::vector<Expression> values;
  for (const Id id : next) {
    values.push_back(c_[id]);
    if (std::ranges::count(carries_, id) == 0) continue;
    values.back() = variable_named(c_.names.fresh("before"));
    c_.text.line("const {} {} = {};", c_.type_of(id), values.back(), c_[id]);
  }
  for (std::size_t k = 0; k < carries_.size(); ++k) {
    const Expression carry = c_.geometry.element(c_.names.value(carries_[k]), loops);
    const bool may_have_stopped = recur_.guard != no_id && next[k] != recur_.guard && !loops.empty();
    c_.text.line("{} = {};", carry,
                 may_have_stopped ? choice(c_[recur_.guard], values[k], c_[carries_[k]]) : values[k]);
  }
  for (const Id state : walks() ? c_.users[id_] : std::vector<Id>{})
    c_.text.line("{} = {};", c_.geometry.element(c_.names.value(state), points_), c_[c_.kernel[state].operands[1]]);
  c_.text.close(loops.size());
}

void Recurrence::close() {
  c_.geometry.open_axes &= ~walked_;
  walks() ? c_.text.close(c_.geometry.loops(walked_).size()) : c_.geometry.close_turns(recur_.axis);
  c_.text.paragraph();
  c_.definitions[id_] = Context::Definition{};
  for (const Id state : c_.users[id_])
    c_.define_array(state, c_.names.value(walks() ? state : c_.kernel[state].operands[1]), points_);
}

}  // namespace fusemat::jit
