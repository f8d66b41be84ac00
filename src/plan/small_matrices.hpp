#pragma once

// A batch of small matrices is computed with a thread for each, which has all their elements in registers.

#include "plan/graph.hpp"

namespace fusemat::plan {

/// How many of the first axes of `shape` hold `batch` places, or -1.
int batch_axes(const Dims& shape, std::int64_t batch);

/// Whether `user` and its operand `k` both have `batch` members, and each member reads only its own, at known places.
bool stays_in_member(const Graph& graph, const Value& user, int k, std::int64_t batch);

}  // namespace fusemat::plan
