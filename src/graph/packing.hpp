#pragma once

// Moving the kept rows of an array together before their count is known, which a GPU does in one pass.

#include "graph/node.hpp"

namespace fusemat::detail {

/// A vector with room for all of `rows`. It starts with those parts along their first axis for which the vector `flags`
/// is true, and ends with the count of their elements. It is a scan with `Fold::Replace`, for a GPU. It does not borrow
/// even if its operands do, so the caller must evaluate it at once.
Ref packing(Ref rows, Ref flags, Device device);

/// The most elements in each of those rows: a warp counts those of 32 rows in a byte.
inline constexpr int longest_packed_row = 7;

/// The int32 count in a stored packing.
Ref count_in(const Ref& packing);

/// The first elements of a stored packing, as an array of `shape` that keeps all its memory.
Ref front_of(const Ref& packing, const Dims& shape);

/// A packing has so many elements from its count on, and a multiple of that before, so that the count is aligned.
inline constexpr std::int64_t count_room = 4;

}  // namespace fusemat::detail
