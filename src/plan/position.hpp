#pragma once

// Positions in arrays, as an affine form for each axis, and the maps between them.

#include "plan/builder.hpp"

namespace fusemat::plan {

using Position = std::vector<Index>;

Index dot(const Position& position, const Dims& strides);

/// The position in `shape` whose row-major place is `linear`.
Position unravel(Builder& builder, const Index& linear, const Dims& shape);

/// The position in `to` with the same row-major place as `position` has in `from`.
Position reshaped(Builder& builder, const Position& position, const Dims& from, const Dims& to);

/// The position in an operand of `shape` that broadcasting pairs with `position`.
Position broadcast_from(const Position& position, const Dims& shape);

/// The start of `slice` along an axis of `extent`.
Index start_of(Builder& builder, const Slice& slice, std::int64_t extent);

/// The position in a source of `shape` that `position` in a view of it reads.
Position sliced(Builder& builder, const Position& position, const detail::PerAxis<Slice>& slices, const Dims& shape);

/// `position`, with `linear` spread over `axes` of `shape`.
Position along_axes(Builder& builder, Position position, const Index& linear, const Dims& shape, detail::AxisSet axes);

/// A position that runs over `shape`, but for `skipped`, with a new outer axis for each extent above 1.
Position add_outer_axes(Builder& builder, const Dims& shape, detail::AxisSet skipped = 0);

}  // namespace fusemat::plan
