#pragma once

// The checks on shapes and values that operations share.

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>

#include "fusemat/detail/element.hpp"
#include "fusemat/detail/ops/access.hpp"
#include "fusemat/error.hpp"

namespace fusemat::detail::ops {

/// Throws an error that reads "`what`: the formatted text".
template <class Exception, class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view what, fmt::format_string<Arguments...> text,
                                                 Arguments&&... arguments) {
  throw Exception(fmt::format("{}: {}", what, fmt::format(text, std::forward<Arguments>(arguments)...)));
}

/// As `{3, 4}`.
std::string shape_text(Extents shape);

/// Throws ShapeError for a negative extent, or for more than `max_elements`.
void require_valid(Extents shape, std::string_view what);

/// `wanted`, with any -1 replaced so that it holds the elements of `source`. Throws ShapeError if it cannot.
Dims resolve_shape(const Dims& source, Dims wanted, std::string_view what);

/// Throws ShapeError for an axis that is out of range or repeated.
AxisSet checked_axes(const Dims& axes, const Dims& shape, std::string_view what);

/// Broadcasts `shape`, which has no more axes, into `result`. Returns false if the two do not fit.
bool broadcast_into(std::span<std::int64_t> result, Extents shape);

/// The shape that both broadcast to. Throws ShapeError if there is none.
Dims broadcast_shapes(const Dims& a, const Dims& b, std::string_view what);

/// Holds any 64-bit integer of either sign, and the difference of two.
__extension__ using WideInteger = __int128;

/// The value of a bool or an integer.
WideInteger exact_integer(const Number& value);

/// The ends of an integer type.
WideInteger lowest(DType type);
WideInteger highest(DType type);

bool fits(WideInteger value, DType type);

/// Whether `value` is finite, but rounds to an infinity in the floating or complex `type`.
bool overflows(double value, DType type);

}  // namespace fusemat::detail::ops
