// Selection, sets and masks.

#include "moves.hpp"

namespace differential {

Id Moves::any_query(Id x) {
  const auto move = dice.one_of({&Moves::top_k, &Moves::top_k, &Moves::quantiles, &Moves::quantiles, &Moves::quantiles,
                                 &Moves::unique, &Moves::isin, &Moves::masked, &Moves::masked, &Moves::between_edges});
  return (this->*move)(x);
}

Id Moves::ask(Query query, Statement statement) {
  statement.action = Action::Query;
  statement.query = query;
  return add(std::move(statement));
}

Id Moves::top_k(Id x) {
  if (rank(x) == 0) return regroup(x);
  const int axis = likely_long_axis(x);
  return top_k_along(x, axis, dice.one_of<std::int64_t>({1, 1, 2, 3, 10, 50, 300, shape(x)[axis]}));
}

Id Moves::top_k_along(Id x, int axis, std::int64_t most) {
  x = cast(x, real_type(type(x)));
  Dims result = shape(x);
  result[axis] = std::min(most, result[axis]);
  const Fold fold = dice.one_of({Fold::Sort, Fold::SortDown, Fold::ArgSort, Fold::ArgSortDown});
  const DType element = sorts_places(fold) ? DType::Int64 : type(x);
  return ask(Query::TopK, {.type = element, .shape = result, .operands = {x}, .fold = fold, .axis = axis});
}

/// A median is sometimes taken away from its lines again.
Id Moves::quantiles(Id x) {
  if (rank(x) == 0) return regroup(x);
  x = cast(x, real_type(type(x)));
  const AxisSet axes = any_axes(rank(x));
  const Query query = dice.one_of({Query::Median, Query::NanMedian, Query::Quantiles, Query::Quantiles});
  const std::int64_t shares = dice.one_of({1, 1, 2, 3, 6, 8, 9});
  Dims result = query == Query::Quantiles ? Dims{shares} : Dims{};
  Dims kept = shape(x);
  for (int axis = 0; axis < rank(x); ++axis) {
    if (fusemat::detail::contains(axes, axis)) {
      kept[axis] = 1;
    } else {
      result.push_back(kept[axis]);
    }
  }
  const Id found =
      ask(query, {.type = mean_type(type(x)), .shape = result, .operands = {x}, .axes = axes, .seed = dice.next()});
  note_growth(found);
  return query != Query::Quantiles && dice.percent(40) ? map(Op::Subtract, {cast(x, type(found)), reshape(found, kept)})
                                                       : found;
}

Id Moves::unique(Id x) {
  x = cast(x, real_type(type(x)));
  const Query query = dice.one_of({Query::Unique, Query::UniqueCounts, Query::UniqueInverse});
  return ask(query, {.type = query == Query::Unique ? type(x) : DType::Int64,
                     .shape = query == Query::UniqueInverse ? shape(x) : Dims{size(x)},
                     .operands = {x}});
}

Id Moves::isin(Id x) {
  x = cast(x, real_type(type(x)));
  const DType own = dice.percent(70) ? type(x) : real_type(any_type());
  const Id candidates = dice.percent(50) ? cast(slice(x), own) : filling(own, {dice.one_of({1, 2, 5, 40, 3000})});
  return ask(Query::IsIn, {.type = DType::Bool, .shape = shape(x), .operands = {x, candidates}});
}

Id Moves::masked(Id x) {
  const Query query = dice.one_of({Query::Nonzero, Query::Compress, Query::Compress, Query::ThroughMask});
  if (rank(x) == 0 || query == Query::Nonzero || dice.percent(30)) x = reshape(x, {size(x)});
  if (query == Query::Nonzero) return ask(query, {.type = DType::Int64, .shape = shape(x), .operands = {x}});

  const Dims whole = shape(x);
  const int axis = dice.below(rank(x));
  const auto after = static_cast<int>(dice.between(axis + 1, query == Query::Compress ? axis + 1 : rank(x)));
  const Dims covered(whole.begin() + axis, whole.begin() + after);
  const Id tested = covered == whole && dice.percent(60) ? cast(x, real_type(type(x))) : filling(DType::Int32, covered);
  const Op test = dice.one_of({Op::Greater, Op::Greater, Op::Equal, Op::NotEqual});
  const Id mask = map(test, {tested, constant(type(tested))});
  Dims result(whole.begin(), whole.begin() + axis);
  result.push_back(size(mask));
  for (int later = after; later < rank(x); ++later) result.push_back(whole[later]);
  return ask(query, {.type = type(x), .shape = result, .operands = {x, mask}, .axis = axis});
}

Id Moves::between_edges(Id x) {
  const auto bins = dice.one_of<std::int64_t>({1, 5, 17, 18, 300});
  return perhaps_weighted({Action::EdgeHistogram, DType::Int64, {bins}, {cast(x, real_type(type(x)))}});
}

}  // namespace differential
