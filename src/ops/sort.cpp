// `sort`, `argsort` and `top_k`.

#include <cmath>

#include "base/rounding.hpp"
#include "fusemat/detail/ops/order.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The places of the first `k` in the order of each line along the last axis. A long line is cut into groups, and only
/// the `k` groups whose own first elements come first can hold any, or what is left over at the end. So it is read
/// once, whatever order it is in.
Ref first_places(Ref lines, std::int64_t k, bool downwards) {
  constexpr std::int64_t many_lines = 512;
  const Dims shape = lines->shape;
  const int last = shape.size() - 1;
  const std::int64_t length = shape[last];
  // Few lines lose more by the launches than by sorting all.
  if (length <= std::max<std::int64_t>(8 * k, element_count(shape) / length < many_lines ? 2048 : 64)) {
    Ref places = order(downwards ? Fold::ArgSortDown : Fold::ArgSort, std::move(lines), last, inner_mode());
    // All of them are stored before a few are taken.
    if (k < length) places = cast_to(std::move(places), unsigned_type_for(length - 1));
    return cast_to(slice_of(std::move(places), last, 0, k), DType::Int64);
  }

  const std::int64_t each = power_of_two_in(static_cast<std::int64_t>(std::sqrt(length / k)));
  const std::int64_t groups = length / each;
  const Ref grouped = reshape(slice_of(lines, last, 0, groups * each), replace_axis(shape, last, {groups, each}));
  Ref firsts = downwards ? reduce(Fold::Max, grouped, 1U << (last + 1), inner_mode(), Folded::Dropped)
                         : nanmin(grouped, {Dims{-1}});
  // Candidates keep the order of their places, and so break ties as the whole line would.
  Ref chosen = cast_to(first_places(std::move(firsts), k, downwards), index_type_for(groups));
  chosen = cast_to(order(Fold::Sort, std::move(chosen), last, inner_mode()), DType::Int64);
  Ref places = reshape(reshape(chosen, replace_axis(shape, last, {k, 1})) * each + iota(each),
                       replace_axis(shape, last, {k * each}));
  const std::int64_t rest = length - groups * each;
  Ref left_over = broadcast_to(iota(rest) + groups * each, replace_axis(shape, last, {rest}), "top_k");
  places = concatenate({std::move(places), std::move(left_over)}, DType::Int64, last);
  Ref among_candidates = first_places(gather(std::move(lines), places, last, nullptr, inner_mode()), k, downwards);
  return gather(places, std::move(among_candidates), last, nullptr, inner_mode());
}

Ref comparable(Ref source) {
  const DType type = widened(source->type);
  return cast_to(std::move(source), type);
}

}  // namespace

Ref sort(Ref source, const Sorting& sorting) {
  const int axis = checked_axis(sorting.axis, source->shape, "sort");
  const DType type = source->type;
  const Mode mode = is_half(type) ? inner_mode() : current_mode();
  Ref sorted = order(sorting.is_reversed ? Fold::SortDown : Fold::Sort, comparable(std::move(source)), axis, mode);
  return cast_to(std::move(sorted), type, current_mode());
}

Ref argsort(Ref source, const Sorting& sorting) {
  const int axis = checked_axis(sorting.axis, source->shape, "argsort");
  return order(sorting.is_reversed ? Fold::ArgSortDown : Fold::ArgSort, comparable(std::move(source)), axis,
               current_mode());
}

Paired top_k(const Ref& source, std::int64_t k, const Sorting& sorting) {
  const int axis = checked_axis(sorting.axis, source->shape, "top_k");
  if (k < 0 || k > source->shape[axis])
    fail<ValueError>("top_k", "cannot take {} along axis {} of the shape {}", k, axis, shape_text(source->shape));
  const Dims shape = replace_axis(source->shape, axis, {k});
  Ref places =
      element_count(shape) == 0
          ? uniform_like(source, DType::Int64, shape, 0)
          : move_axis(first_places(move_axis(comparable(source), {axis}, {-1}), k, !sorting.is_reversed), {-1}, {axis});
  return {gather(source, places, axis, nullptr, current_mode()), places};
}

}  // namespace fusemat::detail::ops
