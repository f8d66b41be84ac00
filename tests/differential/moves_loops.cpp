// Loops, written out turn by turn. Each turn starts from the same dice, and so has the same form.

#include "moves.hpp"

namespace differential {

/// The next value of `field`, from neighbours in itself and in `other`, `margins` away at most.
Id Moves::stencil_step(Id field, Id other, const Dims& margins, int form) {
  const Dims whole = shape(field);
  const bool pads = form == 0;
  Part inside = whole_of(whole);
  Dims padded = whole;
  for (int axis = 0; axis < whole.size(); ++axis) {
    inside.picks[axis].start = margins[axis];
    (pads ? padded[axis] : inside.shape[axis]) += (pads ? 2 : -2) * margins[axis];
  }
  std::array sources{field, other};
  if (pads) {
    for (Id& source : sources) source = paste(Action::Build, constant(type(source), padded), source, inside);
  }

  const auto neighbour = [&] {
    Part part = inside;
    for (int axis = 0; axis < whole.size(); ++axis) part.picks[axis].start = dice.between(0, 2 * margins[axis]);
    return view(dice.one_of(sources), part);
  };
  Id total = neighbour();
  for (auto count = dice.between(2, 4); count > 0; --count) {
    const Op op = type(field) == DType::Bool ? Op::BitXor : dice.one_of({Op::Add, Op::Subtract});
    total = map(op, {total, neighbour()});
  }
  if (dice.percent(60)) total = map(Op::Multiply, {total, constant(type(total))});
  if (dice.percent(25)) total = mix(total);
  if (form == 1) return paste(Action::Write, field, total, inside);
  return cast(total, type(field));
}

/// A write to an edge, a line or a point of `field`.
Id Moves::wall(Id field) {
  Part part = whole_of(shape(field));
  const int across = dice.below(rank(field));
  for (int axis = 0; axis < rank(field); ++axis) {
    if (axis != across && dice.percent(75)) continue;
    const std::int64_t last = part.shape[axis] - 1;
    part.picks[axis] = {-1, dice.one_of({std::int64_t{0}, last, dice.between(0, last)})};
    part.shape[axis] = 1;
  }
  return paste(Action::Write, field, dice.percent(80) ? filling(type(field), part.shape) : patch_for(field, part),
               part);
}

/// Several steps on one field or two: padded, written to the inside, or shrinking. Some have walls in between.
Id Moves::stencil(Id x) {
  const auto steps = dice.between(2, size(x) > 1'000'000 ? 5 : 10);
  const bool two_fields = dice.percent(35);
  const int form = dice.below(two_fields ? 2 : 3);
  Dims margins = Dims::filled(rank(x), 0);
  for (int axis = rank(x) - 1; axis >= 0; --axis) {
    const std::int64_t margin = axis >= rank(x) - 2 ? dice.one_of({0, 1, 1, 1, 1, 1, 2, 3}) : dice.percent(15);
    margins[axis] = std::min(margin, (shape(x)[axis] - 1) / (form == 2 ? 2 * steps : 2));
  }

  Id first = hold(x, Hold::Array);
  Id second = two_fields ? input(type(x), shape(x)) : first;
  const Hold how = form == 1 || dice.percent(70) ? Hold::Assigned : Hold::Array;
  const std::uint64_t turn_seed = dice.next();
  const int walls = rank(x) > 0 && turn_seed % 2 == 0 ? 1 + static_cast<int>(turn_seed / 2 % 3) : 0;
  const std::vector<Id> outside = visible;
  for (std::int64_t step = 0; step < steps; ++step) {
    dice = Dice(turn_seed, two_fields ? step % 2 : 0);
    visible = outside;
    first = hold(stencil_step(first, second, margins, form), how);
    for (int k = 0; k < walls; ++k) first = hold(wall(first), Hold::Assigned);
    two_fields ? std::swap(first, second) : void(second = first);
  }
  if (two_fields) visible.push_back(first);
  return second;
}

/// As in `a(i) = a(i - 1) + b`, with now and then a row that is kept for later.
Id Moves::recurrence(Id x) {
  if (rank(x) == 0) return regroup(x);
  const int axis = dice.below(rank(x));
  const auto line = [&](std::int64_t index) {
    Part part = whole_of(shape(x));
    part.picks[axis] = {-1, index};
    part.shape[axis] = 1;
    return part;
  };
  x = hold(x, Hold::Array);
  std::erase(visible, x);
  const std::int64_t turns = std::min(shape(x)[axis] - 1, dice.between(2, size(x) > 100'000 ? 3 : 12));
  const std::int64_t kept_turn = dice.below(2 * turns + 1);
  const Op op = mixing_op(type(x));
  const Id term = input(type(x), line(0).shape);
  for (std::int64_t turn = 1; turn <= turns; ++turn) {
    if (turn == kept_turn) visible.push_back(hold(view(x, line(turn)), Hold::Array));
    x = hold(paste(Action::Write, x, map(op, {view(x, line(turn - 1)), term}), line(turn)), Hold::Assigned);
  }
  return x;
}

/// Updates one or two variables until the pending work has to be cut.
Id Moves::loop(Id x) {
  constexpr std::array bodies{&Moves::elementwise, &Moves::elementwise, &Moves::mix, &Moves::write,
                              &Moves::row_program};
  const DType element = type(x);
  const int loop_weight = dice.one_of({300, 2100, 3200});  // the window's budget is 2,048
  const std::uint64_t turn_seed = dice.next();
  const std::vector<Id> outside = visible;
  std::array state{x, hold(mix(x), Hold::Array)};
  for (int weight = 0; weight < loop_weight;) {
    dice = Dice(turn_seed);
    const Id first = program.size();
    for (Id& variable : state) {
      visible = {state[0], state[1]};
      note_growth(variable);
      const Id changed = (this->*dice.one_of(bodies))(variable);
      const Op op = element == DType::Bool ? Op::BitXor : Op::Subtract;
      variable = hold(cast(map(op, {state[0], changed}), element), Hold::Assigned);
    }
    for (Id id = first; id < program.size(); ++id) weight += std::max(1, row(program[id].op).cost);
  }
  visible = outside;
  visible.push_back(state[0]);
  return state[1];
}

}  // namespace differential
