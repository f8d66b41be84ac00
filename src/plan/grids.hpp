#pragma once

// Arrays as stencils see them. The long axes of a value are its *grid*, and the short ones number its *channels*.

#include "plan/graph.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {

constexpr bool is_long(std::int64_t extent) { return extent >= tuning::long_axis; }

/// The extents that are at least `shortest`.
Dims extents_from(std::int64_t shortest, const Dims& shape);
inline Dims grid_of(const Dims& shape) { return extents_from(tuning::long_axis, shape); }

/// Whether two grids differ by no more than a stencil trims.
bool are_alike(const Dims& a, const Dims& b);

/// Where on the grid of an operand its user reads.
enum class Locality : std::uint8_t {
  Far,
  Here,     ///< at its own point, in any channels
  Shifted,  ///< a few points from there
  Part,     ///< the smaller of the two is a box in the other, such as a row or a point
  Total,    ///< everywhere, to make one number
};

Locality locality_of(const Graph& graph, const Value& user, int operand);

/// Whether `value` is a shift that a map is slow to read, as it wraps or turns, or is one of a stencil on three axes.
inline bool is_awkward_shift(const Graph& graph, const Value& value) {
  const bool may_be = is_extension(value.op) || (value.op == Op::View && grid_of(value.shape).size() > 2);
  return may_be && locality_of(graph, value, 0) == Locality::Shifted;
}

/// Whether `value` is a view of a box in a grid.
inline bool is_part(const Graph& graph, const Value& value) {
  return value.op == Op::View && locality_of(graph, value, 0) == Locality::Part;
}

}  // namespace fusemat::plan
