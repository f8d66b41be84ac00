// Chains of one family of operations, hundreds deep. What is harmless in a few steps may grow with each: the numbers in
// an index, the places at which a value is read, the arguments of a kernel. Every link gives back the shape it took.

#include <numeric>

#include "moves.hpp"

namespace differential {

/// The same elements in another order: regrouped, transposed and flipped.
Id Moves::permuted(Id x) {
  const Id regrouped = regroup(x);
  const Dims whole = shape(regrouped);
  std::vector<int> order(whole.size());
  std::iota(order.begin(), order.end(), 0);
  dice.shuffle(order);
  Part part = whole_of(whole);
  for (int axis = 0; axis < whole.size(); ++axis) {
    const bool flips = dice.percent(20);
    part.picks[axis] = {order[axis], flips ? whole[axis] - 1 : 0, flips ? -1 : 1};
    part.shape[order[axis]] = whole[axis];
  }
  return reshape(view(regrouped, part), shape(x));
}

/// Each element several times over, of which every so many are kept.
Id Moves::resampled(Id x) {
  const std::int64_t times = dice.between(2, 5);
  const bool tiles = dice.percent(50);
  const Part repeated{tiles ? Dims{times, size(x)} : Dims{size(x), times}, {{tiles ? 1 : 0}}};
  const Id all = reshape(view(reshape(x, {size(x)}), repeated), {times * size(x)});
  return reshape(view(all, {{size(x)}, {{0, dice.below(times), times}}, dice.next()}), shape(x));
}

/// Rotated along an axis, as the concatenation of its two ends.
Id Moves::rejoined(Id x) {
  const int axis = dice.below(rank(x));
  const std::int64_t extent = shape(x)[axis];
  const std::int64_t cut = dice.below(extent);
  Id whole = constant(type(x), shape(x));
  for (const auto& [from, to, count] : {std::array{cut, 0L, extent - cut}, {0L, extent - cut, cut}}) {
    Part source = whole_of(replace_axis(shape(x), axis, {count}));
    Part box = source;
    source.picks[axis].start = from;
    box.picks[axis].start = to;
    if (count > 0) whole = paste(Action::Build, whole, view(x, source), box);
  }
  return whole;
}

/// Set into a longer array, from which a strided slice takes most of it back.
Id Moves::repadded(Id x) {
  const int axis = dice.below(rank(x));
  const std::int64_t extent = shape(x)[axis];
  const std::int64_t step = dice.between(1, 3);
  const Dims longer = replace_axis(shape(x), axis, {step * extent + 2});
  Part box = whole_of(shape(x));
  Part taken = box;
  box.picks[axis] = {axis, dice.below(2), dice.percent(70) ? step : 1};
  taken.picks[axis] = {axis, dice.percent(80) ? box.picks[axis].start : 2, step};
  return view(paste(Action::Build, filling(type(x), longer), x, box), taken);
}

Id Moves::regathered(Id x) {
  const int axis = dice.below(rank(x));
  const std::int64_t extent = shape(x)[axis];
  const Dims line = replace_axis(Dims::filled(rank(x), 1), axis, {extent});
  Id places = 0;
  if (dice.percent(60)) {  // a rotation, which loses nothing
    const Id positions = reshape(add({Action::Iota, DType::Int64, {extent}}), line);
    places = map(Op::Subtract, {positions, number(DType::Int64, dice.below(extent))});
  } else {
    places = indices(dice.one_of({line, shape(x)}), extent);
  }
  return add({.action = Action::Gather, .type = type(x), .shape = shape(x), .operands = {x, places}, .axis = axis});
}

/// A reduction or a scan, mixed back in. Integers keep that exact at any depth.
Id Moves::refolded(Id x) {
  const Id whole_numbers = cast(x, DType::Int32);
  return cast(dice.percent(75) ? row_program(whole_numbers) : scan(whole_numbers), type(x));
}

Id Moves::chain(Id x) {
  using Links = std::vector<Id (Moves::*)(Id)>;
  const Links views{&Moves::permuted, &Moves::permuted, &Moves::resampled};
  const Links joins{&Moves::rejoined, &Moves::repadded};
  const Links anything{&Moves::permuted,   &Moves::resampled, &Moves::rejoined, &Moves::repadded,
                       &Moves::regathered, &Moves::write,     &Moves::refolded, &Moves::mix};
  const Links family = dice.one_of<Links>({views,
                                           views,
                                           views,
                                           joins,
                                           joins,
                                           {&Moves::regathered},
                                           {&Moves::write},
                                           {&Moves::refolded},
                                           anything,
                                           anything});

  // Most are loops with a short body. Only views make so few kernels that every link can differ.
  const std::int64_t depth = dice.one_of({10, 30, 100, 300});
  const std::int64_t period = family == views && dice.percent(50) ? depth : dice.between(1, 3);
  const Hold how = dice.one_of({Hold::Formula, Hold::Array, Hold::Assigned, Hold::Assigned});
  const std::uint64_t body_seed = dice.next();
  const std::vector<Id> outside = visible;
  if (rank(x) == 0) x = reshape(x, {1});
  for (std::int64_t link = 0; link < depth; ++link) {
    dice = Dice(body_seed, link % period);
    visible = outside;
    x = hold((this->*dice.one_of(family))(x), how);
  }
  visible = outside;
  return x;
}

}  // namespace differential
