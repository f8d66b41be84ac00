#pragma once

// New arrays, on the current device unless one is given.

#include "fusemat/detail/element.hpp"
#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

Ref full(DType type, const Dims& shape, const Number& value, Device device, std::string_view what);
Ref eye(DType type, const Dims& shape, std::int64_t diagonal, std::string_view what);
Ref arange(DType type, const Number& begin, const Number& end, const Number& step);
Ref linspace(DType type, double first, double last, std::int64_t count);

/// A copy of `count` elements. One extent of `shape` may be -1.
Ref from_host(DType type, const void* elements, std::int64_t count, const Dims& shape);

/// Throws ShapeError unless a list in nested braces, `depth` levels down, is as long as the first one there.
void require_even_braces(int depth, std::int64_t first_length, std::int64_t length);

}  // namespace fusemat::detail::ops
