// Loops with a body, which is a small program of its own.

#include "moves.hpp"

namespace differential {

/// As in `take(table, state)`.
Id Moves::looked_up(Id state) {
  const std::int64_t extent = dice.one_of({3, 17, 100});
  const Id whole = cast(state, dice.one_of({DType::Int32, DType::Int64}));
  const Id places = reshape(map(Op::Mod, {whole, number(type(whole), extent)}), {size(state)});
  const Id table = input(type(state), {extent});
  return reshape(add({Action::Gather, type(state), {size(state)}, {table, places}}), shape(state));
}

/// The first values of this program stand for the operands of `form`.
void Moves::write_body(Loop& form, int states) {
  for (Id id = states; id < program.size(); ++id) visible.push_back(id);
  std::vector<Id> results;
  for (Id state = 0; state < states; ++state) {
    Id next = dice.below(states);
    if (dice.percent(85)) next = elementwise(dice.percent(75) ? state : next);
    if (dice.percent(50)) next = map(mixing_op(type(next)), {next, cast(dice.below(states), type(next))});
    if (dice.percent(20)) next = looked_up(next);
    if (dice.percent(25)) next = map(mixing_op(type(next)), {next, cast(draw(shape(state)), type(next))});
    if (states < form.given && dice.percent(80))
      next = map(mixing_op(type(next)), {next, filling(type(next), shape(state))});
    results.push_back(cast(next, type(state)));
  }
  if (form.stops) {
    const Id tested = cast(dice.below(states), DType::Float64);
    const Id other =
        dice.percent(30) ? cast(draw(shape(tested)), DType::Float64) : partner(DType::Float64, shape(tested));
    results.push_back(map(dice.one_of({Op::Less, Op::Greater, Op::NotEqual}), {tested, other}));
  }
  add({.action = Action::Eval, .operands = results});
  form.body = std::make_shared<const Program>(std::move(program));
}

Id Moves::loop_with_body(Id x) {
  Loop form;
  Dims each = shape(x);
  std::vector<Id> inputs;
  if (rank(x) > 0 && dice.percent(65)) {
    const int axis = dice.percent(50) ? rank(x) - 1 : dice.below(rank(x));
    Part part = whole_of(shape(x));
    form = {.turns = part.shape[axis] = std::min(part.shape[axis], dice.one_of<std::int64_t>({7, 32, 64, 70})),
            .axis = axis,
            .backwards = dice.percent(35)};
    each = replace_axis(part.shape, axis, {});
    inputs.push_back(view(x, part));
    if (dice.percent(40)) inputs.push_back(filling(any_type(), part.shape));
    if (dice.percent(20)) inputs.push_back(input(any_type(), {form.turns}));
  } else {
    form = {.turns = dice.one_of({0, 1, 2, 3, 9, 20}), .stops = dice.percent(50)};
  }

  std::vector<Id> operands;
  const auto states = dice.one_of({1, 1, 2, 3});
  while (std::ssize(operands) < states)
    operands.push_back(!form.axis && operands.empty() ? x : filling(dice.percent(70) ? type(x) : any_type(), each));
  form.inputs = static_cast<int>(inputs.size());
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  operands.push_back(dice.percent(50) ? dice.one_of(visible) : partner(type(x), each));
  form.given = static_cast<int>(operands.size());

  Moves body;
  body.dice = Dice(dice.next());
  for (int k = 0; k < form.given; ++k) {
    Dims own = shape(operands[k]);
    if (k >= states && k < states + form.inputs) own = replace_axis(own, own.size() == 1 ? 0 : form.axis.value(), {});
    body.add({Action::Input, type(operands[k]), own});
  }
  body.write_body(form, states);

  form.result = dice.below(states);
  const DType result = type(operands[form.result]);
  const Id states_out = add({.action = Action::Loop,
                             .type = result,
                             .shape = form.axis ? shape(inputs[0]) : each,
                             .operands = std::move(operands),
                             .form = form});
  note_growth(states_out);
  if (!form.axis || dice.percent(50)) return states_out;
  if (dice.percent(50)) return slice(states_out);
  const Fold fold = any_fold();
  return reduce(fold, foldable(states_out, fold), 1U << *form.axis, dice.percent(50));
}

}  // namespace differential
