// Reductions, scans, sorts and products.

#include "moves.hpp"

namespace differential {

Fold Moves::any_fold() {
  return dice.one_of(
      {Fold::Sum, Fold::Sum, Fold::Sum, Fold::Sum, Fold::Product, Fold::Min, Fold::Max, Fold::ArgMin, Fold::ArgMax});
}

/// One reduction, or two siblings, with or without the folded axes.
Id Moves::fold(Id x) {
  const AxisSet axes = any_axes(rank(x));
  const bool keeps_rank = dice.percent(50);
  Id result = reduce(any_fold(), x, axes, keeps_rank);
  if (dice.percent(30)) {
    const Id source = dice.percent(50) ? x : mix(x);
    const Op op = mixing_op(type(result));
    result = map(op, {result, reduce(any_fold(), source, axes, keeps_rank)});
  }
  return result;
}

/// Reductions that feed back into their rows, as in a softmax; now and then across them instead.
Id Moves::row_program(Id x) {
  const AxisSet usual = any_axes(rank(x));
  for (auto count = dice.one_of({1, 1, 2, 2, 3}); count > 0; --count) {
    const AxisSet axes = dice.percent(85) ? usual : any_axes(rank(x));
    const bool are_leading = (axes & (axes + 1)) == 0;  // so that the result broadcasts without them
    Id total = reduce(any_fold(), x, axes, !are_leading || dice.percent(50));
    if (dice.percent(25)) total = mix(total);
    if (dice.percent(15)) visible.push_back(total);
    const Op op = mixing_op(type(x));
    x = map(op == Op::Multiply ? Op::Add : op, {x, total});
  }
  return x;
}

/// Every row of `x` against every row of a table, with a short reduction inside a long one, as in k-means.
Id Moves::all_pairs(Id x) {
  const std::int64_t width = rank(x) > 1 && shape(x)[rank(x) - 1] <= 40 ? shape(x)[rank(x) - 1] : 1;
  const std::int64_t others = dice.one_of({2, 5, 16, 33, 127, 128, 130, 600});
  const std::int64_t rows = std::clamp<std::int64_t>(2 * most_elements / others / width, 1, size(x) / width);
  Part first = whole_of({size(x) / width, 1, width});
  const Id all = reshape(x, first.shape);
  first.shape[0] = rows;
  const Op op = mixing_op(type(x));
  const Id pairs = map(op, {view(all, first), input(type(x), {others, width})});
  const bool feeds_back = dice.percent(30);
  const Fold inside = dice.percent(70) ? Fold::Sum : any_fold();
  const Id distances = reduce(inside, pairs, 0b100, feeds_back || dice.percent(50));
  const Id result = feeds_back ? map(Op::Add, {distances, pairs}) : distances;
  const AxisSet across = dice.one_of({0b010U, 0b010U, 0b001U});
  return reduce(any_fold(), result, across, across == 0b001U);
}

int Moves::likely_long_axis(Id x) {
  const Dims extents = shape(x);
  return dice.one_of({static_cast<int>(std::ranges::max_element(extents) - extents.begin()), dice.below(rank(x))});
}

Id Moves::scan(Id x) {
  if (rank(x) == 0) return regroup(x);
  if (dice.percent(45)) return order(x, likely_long_axis(x));
  const Fold fold = dice.percent(60) ? Fold::Sum : dice.one_of({Fold::Product, Fold::Min, Fold::Max});
  x = foldable(x, fold);
  return add({.action = Action::Scan,
              .type = type(x),
              .shape = shape(x),
              .operands = {x},
              .fold = fold,
              .axis = likely_long_axis(x)});
}

Id Moves::order(Id x, int axis) {
  const Fold fold =
      dice.one_of({Fold::Sort, Fold::SortDown, Fold::ArgSort, Fold::ArgSortDown, Fold::Median, Fold::Median});
  if (selects(fold)) axis = rank(x) - 1;
  x = cast(x, widened(real_type(type(x))));
  const DType result = sorts_places(fold) ? DType::Int64 : type(x);
  const Id ordered =
      add({.action = Action::Order, .type = result, .shape = shape(x), .operands = {x}, .fold = fold, .axis = axis});
  return selects(fold) && dice.percent(80) ? reduce(Fold::Min, ordered, 1U << axis, true) : ordered;
}

Id Moves::matmul(Id x) {
  if (rank(x) < 2) x = reshape(x, dice.one_of<Dims>({{1, size(x)}, {size(x), 1}}));
  if (!is_half(type(x)))
    x = foldable(dice.percent(60) && !is_inexact(type(x)) ? cast(x, DType::Float32) : x, Fold::Sum);
  const int last = rank(x) - 1;
  const bool on_left = dice.percent(60);
  const int free_axis = on_left ? last : last - 1;
  const std::int64_t inner = shape(x)[free_axis];
  const std::int64_t most = std::max<std::int64_t>(2, std::min(most_elements * inner, std::int64_t{1} << 21) / size(x));

  Dims result = shape(x);
  result[free_axis] = std::min<std::int64_t>(dice.one_of({1, 2, 3, 8, 9, 16, 33}), most);
  Dims other_shape = result;
  other_shape[on_left ? last - 1 : last] = inner;
  for (int axis = 0; axis < last - 1; ++axis) other_shape[axis] = dice.percent(40) ? 1 : other_shape[axis];

  Id other = 0;
  if (dice.percent(50)) {  // rows or columns of something larger, which BLAS can read where they lie
    Part part = whole_of(other_shape);
    Dims larger = other_shape;
    if (dice.percent(50)) {
      std::swap(larger[last], larger[last - 1]);
      std::swap(part.picks[last], part.picks[last - 1]);
    }
    larger[last - dice.below(2)] += dice.one_of({0, 1, 20});
    part.seed = dice.next();
    other = view(input(type(x), larger), part);
  } else {
    other = filling(type(x), other_shape);
  }

  Id product = add({Action::Matmul, widened(type(x)), result, {on_left ? x : other, on_left ? other : x}});
  if (dice.percent(40)) product = map(Op::Multiply, {product, constant(type(product))});
  if (dice.percent(40))
    product = map(Op::Add, {input(type(product), dice.one_of<Dims>({result, {result[last]}})), product});
  return product;
}

}  // namespace differential
