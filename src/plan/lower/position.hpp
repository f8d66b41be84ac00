#pragma once

// Positions in arrays, as an affine form for each axis, and the maps between them.

#include "plan/lower/builder.hpp"

namespace fusemat::plan {

using Position = std::vector<Index>;

/// The sum of `position * strides`, for a position that lies in `shape` wherever the result is used. Every product of a
/// position and a stride is made here, which keeps the numbers in a form bounded however many maps it has been through.
Index dot(Builder& builder, Position position, const Dims& shape, const Dims& strides);

/// How many elements from the start of `value` its element at `position` lies.
inline Index place_in(Builder& builder, const Value& value, const Position& position) {
  return dot(builder, position, value.shape, value.strides);
}

/// The position in `shape` whose row-major place is `linear`.
Position unravel(Builder& builder, const Index& linear, const Dims& shape);

/// The position in `to` with the same row-major place as `position` has in `from`.
Position reshaped(Builder& builder, const Position& position, const Dims& from, const Dims& to);

/// The position in an operand of `shape` that broadcasting pairs with `position`.
Position broadcast_from(const Position& position, const Dims& shape);

/// The start of `slice` along an axis of `extent`.
Index start_of(Builder& builder, const Slice& slice, std::int64_t extent);

/// The position in `whole` that `position` in a view of it, of the shape `part`, reads.
Position sliced(Builder& builder, const Position& position, const Dims& part, const Slices& slices, const Dims& whole);

/// Likewise for `view`, which may also be a reshape or a slide.
Position viewed(Builder& builder, const Position& position, const Value& view, const Dims& whole);

/// Likewise for an extension.
Position extended(Builder& builder, Position position, const Value& extension, const Dims& whole);

/// `position`, with `linear` spread over `axes` of `shape`.
Position along_axes(Builder& builder, Position position, const Index& linear, const Dims& shape, detail::AxisSet axes);

/// A position that runs over `shape`, but for `skipped`, with a new outer axis for each extent above 1.
Position add_outer_axes(Builder& builder, const Dims& shape, detail::AxisSet skipped = 0);

}  // namespace fusemat::plan
