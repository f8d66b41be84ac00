#pragma once

// The order in which values are given their levels.

#include "plan/graph.hpp"

namespace fusemat::plan {

/// What else reads the array that `write` overwrites, directly or through index maps.
std::vector<ValueId> readers_of_base(const Graph& graph, ValueId write);

/// The values of each statement of a loop, one statement after another. Otherwise the state of all its turns might
/// fill a level before any of their records. A write in place comes after the readers of its base that do not need it.
std::vector<std::vector<ValueId>> by_statement(const Graph& graph);

}  // namespace fusemat::plan
