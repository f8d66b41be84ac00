// Element-wise work, indexing and writing.

#include "moves.hpp"

#include <numeric>

namespace differential {

using fusemat::detail::max_rank;

Id Moves::any_move(Id x) {
  struct Choice {
    Id (Moves::*move)(Id);
    int weight;
  };
  constexpr std::array<Choice, 21> choices{{
      {&Moves::elementwise, 17},  {&Moves::mix, 8},         {&Moves::convert, 4},       {&Moves::slice, 8},
      {&Moves::refit, 3},         {&Moves::regroup, 6},     {&Moves::write, 8},         {&Moves::pad, 4},
      {&Moves::gather, 4},        {&Moves::scatter, 3},     {&Moves::through_empty, 1}, {&Moves::through_spans, 3},
      {&Moves::fold, 7},          {&Moves::row_program, 8}, {&Moves::all_pairs, 2},     {&Moves::scan, 4},
      {&Moves::matmul, 3},        {&Moves::stencil, 1},     {&Moves::recurrence, 1},    {&Moves::slide, 3},
      {&Moves::count_in_bins, 2},
  }};
  int left = dice.below(100);
  for (const Choice& choice : choices) {
    left -= choice.weight;
    if (left < 0) return (this->*choice.move)(x);
  }
  return x;
}

Id Moves::elementwise(Id x) {
  Id result = x;
  for (auto count = dice.between(1, 3); count > 0; --count) {
    const Op op = any_op(type(result));
    std::vector<Id> operands{result};
    const int arity = op == Op::Call ? 2 : row(op).arity;
    while (std::ssize(operands) < arity) operands.push_back(partner(type(result), shape(x)));
    dice.shuffle(operands);
    result = map(op, operands);
    // A test alone would hide most of what came before it.
    if (type(result) == DType::Bool && dice.percent(70))
      result = map(Op::Where, {result, x, partner(type(x), shape(x))});
  }
  return result;
}

Id Moves::mix(Id x) {
  const Op op = mixing_op(type(x));
  return map(op, {x, partner(type(x), shape(x))});
}

Id Moves::convert(Id x) { return cast(x, any_type()); }

Id Moves::slice(Id x) { return view(x, any_part(shape(x), dice.percent(45))); }

/// Reaches diagonals, broadcasts and new axes.
Id Moves::refit(Id x) {
  Dims target = any_part(shape(x), true).shape;
  const std::int64_t extent = dice.one_of({1, 2, 3, 4, 17, 40});
  if (target.size() < max_rank && element_count(target) * extent <= most_elements) {
    target.push_back(extent);
    std::swap(target[dice.below(target.size())], target[target.size() - 1]);
  }
  return view(x, fit(shape(x), target));
}

/// A reshape that splits and merges neighbouring axes, or that has nothing to do with them.
Id Moves::regroup(Id x) {
  std::vector<std::int64_t> factors;
  for (std::int64_t extent : shape(x)) {
    const std::int64_t divisor = std::gcd<std::int64_t>(extent, dice.one_of({1, 2, 3, 4, 12, 35, 64}));
    factors.insert(factors.end(), {divisor, extent / divisor});
    if (dice.percent(50)) std::swap(factors.back(), factors.end()[-2]);
  }
  if (dice.percent(30)) dice.shuffle(factors);
  Dims result;
  for (const std::int64_t factor : factors) {
    const bool merges = dice.percent(factor == 1 ? 85 : 45);
    if (!result.empty() && (merges || result.size() == max_rank)) {
      result[result.size() - 1] *= factor;
    } else {
      result.push_back(factor);
    }
  }
  return reshape(x, result);
}

/// Sliding windows, which most often are folded, as in a moving average.
Id Moves::slide(Id x) {
  if (rank(x) == 0 || rank(x) == max_rank || size(x) == 0) return regroup(x);
  const int axis = dice.below(rank(x));
  const std::int64_t extent = shape(x)[axis];
  const std::int64_t length =
      std::min({dice.one_of<std::int64_t>({1, 2, 3, 3, 5, 40, extent}), extent, 2 + most_elements / size(x)});
  Dims result = shape(x);
  result[axis] -= length - 1;
  result.push_back(length);
  const Id windows = add({.action = Action::Slide, .type = type(x), .shape = result, .operands = {x}, .axis = axis});
  return dice.percent(60) ? reduce(any_fold(), windows, 1U << rank(x), false) : windows;
}

/// What is written to `box` of `x`, often from that part or from one that overlaps it.
Id Moves::patch_for(Id x, const Part& box) {
  const int choice = dice.below(4);
  if (choice == 0) return filling(type(x), box.shape);
  const Id source = view(x, choice == 1 ? box : fit(shape(x), box.shape));
  return dice.percent(75) ? mix(source) : source;
}

Id Moves::write(Id x) {
  x = hold(x, Hold::Array);
  const Part box = any_part(shape(x), false);
  const Id patch = patch_for(x, box);
  if (dice.percent(75)) std::erase(visible, x);
  return hold(paste(Action::Write, x, patch, box), Hold::Assigned);
}

Id Moves::pad(Id x) {
  if (rank(x) > 0 && size(x) > 0 && Dice(dice).percent(35)) return extend(x);
  Part box = whole_of(shape(x));
  Dims padded = shape(x);
  for (int axis = 0; axis < padded.size(); ++axis) {
    const std::int64_t before = dice.one_of({0, 0, 1, 1, 2, 4, 19});
    const std::int64_t after = dice.one_of<std::int64_t>({0, 0, 1, 1, 3, padded[axis]});
    if (element_count(padded) / padded[axis] * (padded[axis] + before + after) > most_elements) continue;
    box.picks[axis].start = before;
    padded[axis] += before + after;
  }
  Id base = dice.percent(70) ? constant(type(x), padded) : filling(type(x), padded);
  if (dice.percent(40)) {  // as in a concatenation
    const Part other = any_part(padded, false);
    base = paste(Action::Build, base, filling(type(x), other.shape), other);
  }
  return paste(Action::Build, base, x, box);
}

/// A roll, or a padding that repeats the array, perhaps many times.
Id Moves::extend(Id x) {
  const int axis = dice.below(rank(x));
  const std::int64_t extent = shape(x)[axis];
  Statement rolled{
      .action = Action::Extend, .type = type(x), .shape = shape(x), .operands = {x}, .op = Op::Wrap, .axis = axis};
  rolled.extent = dice.one_of({std::int64_t{1}, extent - 1, dice.between(0, extent)}) % extent;
  Statement padded = rolled;
  padded.op = dice.one_of({Op::Wrap, Op::Clamp, Op::Mirror, Op::Symmetric});
  padded.extent = -dice.one_of<std::int64_t>({0, 1, 2, 19, extent});
  padded.shape[axis] += dice.one_of<std::int64_t>({1, 3, 2 * extent}) - padded.extent;
  return add(dice.percent(50) || element_count(padded.shape) > most_elements ? rolled : padded);
}

Id Moves::gather(Id x) {
  if (rank(x) == 0) return regroup(x);
  const int axis = dice.below(rank(x));
  const std::int64_t extent = shape(x)[axis];
  Dims result = shape(x);
  result[axis] =
      std::min(dice.one_of<std::int64_t>({1, 3, 8, 33, extent, extent}), most_elements * extent / size(x) + 1);
  Dims index_shape = result;
  const bool one_list = dice.percent(50);
  for (int other = 0; other < rank(x); ++other) {
    if ((dice.percent(20) || one_list) && other != axis) index_shape[other] = 1;
  }
  return add({.action = Action::Gather,
              .type = type(x),
              .shape = result,
              .operands = {x, indices(index_shape, extent)},
              .axis = axis});
}

Id Moves::scatter(Id x) {
  if (rank(x) == 0) return regroup(x);
  const Fold fold = dice.one_of({Fold::Replace, Fold::Replace, Fold::Sum, Fold::Sum, Fold::Min, Fold::Max});
  const int axis = dice.below(rank(x));
  const bool is_base = dice.percent(60);
  Dims other_shape = shape(x);
  other_shape[axis] = std::min(dice.one_of<std::int64_t>({1, 2, 5, 40, 300, other_shape[axis]}),
                               most_elements * other_shape[axis] / size(x) + 1);
  if (fold != Fold::Replace) x = foldable(x, fold);
  Id other = other_shape == shape(x) && dice.percent(50) ? x : filling(type(x), other_shape);
  if (fold != Fold::Replace) other = foldable(other, fold);
  const Id base = hold(is_base ? x : other, Hold::Array);
  const Id values = is_base ? other : x;

  Dims index_shape = shape(values);
  for (std::int64_t& extent : index_shape) extent = dice.percent(30) ? 1 : extent;
  const Id where = indices(index_shape, shape(base)[axis]);
  if (dice.percent(75)) std::erase(visible, base);
  return hold(add({.action = Action::Scatter,
                   .type = type(x),
                   .shape = shape(base),
                   .operands = {base, where, values},
                   .fold = fold,
                   .axis = axis}),
              Hold::Assigned);
}

Id Moves::count_in_bins(Id x) {
  const auto bins = dice.one_of<std::int64_t>({1, 5, 9, 300, 5000});
  const bool has_keys = dice.percent(40);
  const Id source =
      has_keys ? map(Op::Mod, {cast(x, DType::Int32), number(DType::Int32, bins)}) : cast(x, real_type(type(x)));
  return perhaps_weighted({has_keys ? Action::Bincount : Action::Histogram, DType::Int64, {bins}, {source}});
}

Id Moves::perhaps_weighted(Statement counting) {
  if (dice.percent(60)) {
    counting.operands.push_back(foldable(filling(any_type(), shape(counting.operands[0])), Fold::Sum));
    counting.type = sum_type(type(counting.operands[1]));
  }
  return add(std::move(counting));
}

Id Moves::through_empty(Id x) {
  if (rank(x) == 0) return regroup(x);
  Part nothing = whole_of(shape(x));
  const int axis = dice.below(rank(x));
  nothing.shape[axis] = 0;
  const Id empty = map(Op::Add, {view(x, nothing), constant(type(x))});
  add({.action = Action::Read, .operands = {empty}});
  const Id folded = reduce(dice.one_of({Fold::Sum, Fold::Product}), empty, 1U << axis);
  return map(Op::Add, {folded, x});
}

/// Writes to the user's memory from `x` and from that memory, and goes on from there.
Id Moves::through_spans(Id x) {
  Dims whole = shape(x);
  for (std::int64_t& extent : whole) {
    if (const std::int64_t more = dice.one_of({0, 0, 1, 3, 4}); element_count(whole) < most_elements / 2)
      extent += more;
  }
  const DType element = type(x);
  const Id memory = add({.action = Action::Memory,
                         .type = element,
                         .shape = whole,
                         .offset = dice.one_of({0, 0, 1, 2}),
                         .seed = dice.next()});
  const auto span = [&](const Part& part) {
    return add({.action = Action::Span,
                .type = element,
                .shape = part.shape,
                .operands = {memory},
                .picks = part.picks,
                .seed = part.seed});
  };

  const Part box = dice.percent(30) ? whole_of(whole) : any_part(whole, dice.percent(20));
  const int choice = dice.below(5);
  Id value = choice == 0 ? view(x, fit(shape(x), box.shape)) : span(choice <= 2 ? box : fit(whole, box.shape));
  if (const Id same = value; dice.percent(25)) {  // the very elements that are written, read in another order
    value = view(same, fit(box.shape, box.shape));
  } else {
    value = dice.percent(25) ? row_program(same) : mix(same);
  }
  value = cast(value, element);
  add({.action = Action::Store, .operands = {memory, value}, .picks = box.picks, .seed = box.seed});
  std::erase_if(visible, [&](Id id) { return borrows(id); });  // the interpreter read their spans before the write

  add({.action = Action::Read, .operands = {span(whole_of(whole))}});
  if (dice.percent(40)) return any_move(span(any_part(whole, dice.percent(30))));
  const Op op = mixing_op(element);
  return map(op, {x, span(fit(whole, shape(x)))});
}

}  // namespace differential
