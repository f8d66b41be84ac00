#pragma once

#include <map>

#include "plan/lower/elements.hpp"

namespace fusemat::plan {

struct Strip {
  /// Where each stage is computed, relative to the element that is stored in the same turn.
  std::map<ValueId, Offset> offsets;
  /// How much more than it stores a strip must compute: rows above it, and columns on either side.
  int above = 0, left = 0, right = 0;
};

/// Chooses the stages: what is loaded, and what is wanted at several offsets. One that would need wider margins than a
/// strip has is left out, and so is computed or loaded for each reader.
Strip lay_out_strip(const Elements& elements, std::span<const ValueId> outputs);

}  // namespace fusemat::plan
