// NumPy's indexing with arrays of positions and with masks.

#include "ops/index_arrays.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/steps.hpp"
#include "ops/take.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr Indexing reading_by_array{"subscript", false}, writing_by_array{"subscript", true};

/// Positions along an axis of `extent`.
struct Coordinate {
  Ref positions;
  std::int64_t extent;
};

/// The row-major places that they name together. Where any is off its own axis, the place is off the merged one.
Ref merged_places(const std::vector<Coordinate>& coordinates) {
  if (coordinates.size() == 1) return coordinates.front().positions;
  Dims shape;
  Ref places;
  Ref are_inside;
  std::int64_t count = 1;
  for (const auto& [positions, extent] : coordinates) {
    shape = broadcast_shapes(shape, positions->shape, "subscript");
    Ref inside = step(Op::LogicalAnd, step(Op::GreaterEqual, positions, -extent), step(Op::Less, positions, extent));
    const Ref wide = cast_to(positions, DType::Int64);
    Ref place = step(Op::Where, step(Op::Less, wide, 0), wide + extent, wide);
    places = places ? std::move(places) * extent + std::move(place) : std::move(place);
    are_inside = are_inside ? step(Op::LogicalAnd, std::move(are_inside), std::move(inside)) : std::move(inside);
    count *= extent;
  }
  return step(Op::Where, std::move(are_inside), std::move(places), count);
}

}  // namespace

IndexArrays::IndexArrays(const Dims& selection, std::span<const Subscript> subscripts, std::vector<Ref> arrays) {
  find_axes(selection.size(), subscripts);
  Dims arranged;
  for (const std::int64_t axis : order_) arranged.push_back(selection[static_cast<int>(axis)]);
  merged_ = merged_to_rank(arranged, first_, arranged.size() - count_ + 1);

  const std::int64_t* next = arranged.begin() + first_;
  std::vector<Coordinate> coordinates;
  for (Ref& array : arrays) {
    if (array->type != DType::Bool) {
      coordinates.push_back({std::move(array), *next++});
      continue;
    }
    if (array->shape.empty()) array = flattened(std::move(array));
    const Dims covered(next, next + array->shape.size());
    next += covered.size();
    if (array->shape != covered) {
      fail<ShapeError>("subscript", "a mask of the shape {} does not fit axes of the extents {}",
                       shape_text(array->shape), shape_text(covered));
    }
    if (arrays.size() == 1) {
      mask_ = std::move(array);
      return;
    }
    coordinates.push_back({nonzero(flattened(std::move(array))), element_count(covered)});
  }
  set_places(merged_places(coordinates));
}

/// The indexed axes stay in place if no range or `new_axis` parts the arrays and integers, and otherwise come first.
void IndexArrays::find_axes(int rank, std::span<const Subscript> subscripts) {
  const auto picks = [](const Subscript& each) { return each.by_array || each.form == Subscript::Form::Index; };
  const auto after_run = std::find_if_not(std::ranges::find_if(subscripts, picks), subscripts.end(), picks);
  const bool are_adjacent = std::none_of(after_run, subscripts.end(), picks);

  AxisSet indexed = 0;
  int axis = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.by_array && count_++ == 0 && are_adjacent) first_ = axis;
    if (subscript.by_array) indexed |= 1U << axis;
    if (subscript.form != Subscript::Form::Index) ++axis;
  }
  for (axis = 0; axis < rank; ++axis) order_.push_back(axis);
  std::stable_partition(order_.begin() + first_, order_.end(),
                        [&](std::int64_t own) { return contains(indexed, static_cast<int>(own)); });
}

void IndexArrays::set_places(Ref places) {
  shape_ = replace_axis(merged_, first_, places->shape);
  require_valid(shape_, "subscript");
  places_ = std::move(places);
}

const Ref& IndexArrays::places() {
  const std::lock_guard lock(counting_);
  if (!places_) set_places(nonzero(flattened(mask_)));
  return places_;
}

const Dims& IndexArrays::shape() {
  if (picks_all_) return merged_;
  places();
  return shape_;
}

Ref IndexArrays::read(Ref selection) {
  Ref merged = reshape(transpose(std::move(selection), order_), merged_);
  return picks_all_ ? merged : gather_at(std::move(merged), places(), first_, reading_by_array);
}

bool IndexArrays::varies_along_mask(Extents value) const {
  const std::ptrdiff_t axis = first_ + std::ssize(value) - merged_.size();
  return axis >= 0 && value[axis] != 1;
}

void IndexArrays::expect_update(Extents operand) {
  // `CheckFinite` would blame the elements that the mask leaves out.
  picks_all_ = is_mask() && !varies_along_mask(operand) && !checking_finite();
}

Ref IndexArrays::chosen_by_mask(Ref arranged, Ref value, std::string_view what) {
  const Dims shape = arranged->shape;
  if (std::exchange(picks_all_, false)) {
    value = reshape(broadcast_to(std::move(value), merged_, what), shape);
  } else if (!value->shape.empty()) {
    value = reshape(broadcast_to(std::move(value), replace_axis(merged_, first_, {1}), what),
                    replace_axis(merged_, first_, Dims::filled(count_, 1)));
  }
  const Dims aligned = replace_axis(Dims::filled(merged_.size() - first_, 1), 0, mask_->shape);
  return chosen(reshape(mask_, aligned), std::move(value), std::move(arranged));
}

Ref IndexArrays::written(Ref selection, Ref value, std::string_view what) {
  Ref arranged = transpose(std::move(selection), order_);
  if (is_mask() && (picks_all_ || !varies_along_mask(value->shape))) {
    arranged = chosen_by_mask(std::move(arranged), std::move(value), what);
  } else {
    const Fold fold = element_count(value->shape) == 1 ? Fold::Replace : Fold::Last;  // equal values need no order
    value = broadcast_to(detach(std::move(value)), shape(), what);
    arranged =
        scatter_at(fold, std::move(arranged), places(), std::move(value), first_, merged_.size(), writing_by_array);
  }
  Dims back = order_;
  for (int axis = 0; axis < order_.size(); ++axis) back[static_cast<int>(order_[axis])] = axis;
  return transpose(std::move(arranged), back);
}

Ref subscript(Ref source, std::span<const Subscript> subscripts, std::vector<Ref> arrays) {
  Ref selection = subscript(std::move(source), subscripts);
  IndexArrays indices(selection->shape, subscripts, std::move(arrays));
  return indices.read(std::move(selection));
}

}  // namespace fusemat::detail::ops
