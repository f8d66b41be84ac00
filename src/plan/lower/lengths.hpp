#pragma once

// Keeping within late lengths: by a guard, or better by ending an axis of the kernel there.

#include "plan/lower/position.hpp"

namespace fusemat::plan {

/// Ends the axis of `coordinate` at the length in `word`, if there is one, so that no guard is needed for that.
void end_at_length(Builder& builder, const Index& coordinate, int word);

/// `guard`, and that `index`, which is not negative, lies below the length in `word`, if there is one.
Id within_length(Builder& builder, Id guard, const Index& index, int word, std::int64_t capacity);

/// Likewise for a position in the `part` that `slices` take.
Id within_lengths(Builder& builder, Id guard, const Position& at, const Slices& slices, const Dims& part);

/// The word of the length of `fold` if that is one late axis, and otherwise -1.
int folded_length(const Graph& graph, const Value& fold);

}  // namespace fusemat::plan
