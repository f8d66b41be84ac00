#pragma once

// Subscripts, reads and writes.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fusemat/detail/graph.hpp"
#include "fusemat/shape.hpp"
#include "fusemat/slice.hpp"

namespace fusemat::detail::ops {

/// `axis` counted from the first. Throws ShapeError unless `shape` has such an axis.
int checked_axis(std::int64_t axis, Extents shape, std::string_view what);

/// The row-major position of an element. Throws IndexError.
std::int64_t checked_position(Extents shape, Extents index);

/// The part of an array that subscripts select.
struct Selection {
  Dims whole;
  Dims shape;
  Picks picks;
};

Selection select(Extents shape, std::span<const Subscript> subscripts);

Ref subscript(Ref source, std::span<const Subscript> subscripts);

/// Likewise, where `arrays` are the index arrays among the subscripts. It waits for the count of a mask.
Ref subscript(Ref source, std::span<const Subscript> subscripts, std::vector<Ref> arrays);

/// The value of a default or moved-from array.
Ref empty_value(DType type, int rank);

/// Evaluates `value`, which may borrow, and copies it to host memory.
void read(Ref value, void* elements);

/// `target = value`. If this throws, `target` is as it was.
void assign(Handle& target, Ref value);

/// Someone else's memory, as an array.
struct Layout {
  DType type;
  Dims shape;
  Dims strides;
  Buffer memory;
  Device device;
};

/// Strides for rows that start `pitch` bytes apart.
Dims pitched_strides(const Dims& shape, DType type, std::int64_t pitch);

/// Row-major strides, once `shape` has been checked.
Dims dense_strides(const Dims& shape);

/// Checks `layout`, and makes the node that borrows it.
Ref borrow(const Layout& layout);

/// Checks `layout`, and makes a node that keeps its memory alive and takes it never to change.
Ref adopt(const Layout& layout, std::string_view what);

Layout subscript(const Layout& layout, std::span<const Subscript> subscripts);

/// Launches the write of `value`, which broadcasts, to the memory of `layout`.
void assign_through(const Layout& layout, Ref value, std::string_view what);

/// Where the elements of a part lie, counted in elements.
struct Footprint {
  const Handle* array;  ///< null for a span, whose elements count from address 0
  std::int64_t first;
  Dims shape;
  Dims strides;
};

/// Of `part` within a whole that has these strides and starts at 0.
Footprint footprint(const Selection& part, const Dims& strides);
Footprint footprint(const Handle& array, const Selection& part);
/// Throws ValueError if `layout` cannot be written.
Footprint footprint(const Layout& layout, std::string_view what);

/// Throws unless the two have one shape, and are either the same elements or have none in common.
void require_exchangeable(const Footprint& a, const Footprint& b);

/// The CUDA device that `device_span` refers to.
Device span_device();

}  // namespace fusemat::detail::ops
