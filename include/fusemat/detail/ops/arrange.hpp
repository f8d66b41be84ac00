#pragma once

// Operations that move elements about without changing them.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fusemat/detail/element.hpp"
#include "fusemat/detail/graph.hpp"

namespace fusemat {

/// What `pad` puts around an array, other than a value.
enum class pad_mode : std::uint8_t {
  edge,       ///< the nearest element
  wrap,       ///< the elements from the other end
  reflect,    ///< the mirror image, without repeating the edge
  symmetric,  ///< the mirror image, edge and all
};

namespace detail::ops {

/// An axis, or none to work on the flattened array.
using AxisOrFlat = std::optional<std::int64_t>;

Ref transpose(Ref source);
Ref transpose(Ref source, const Dims& order);
Ref reshape_to(Ref source, const Dims& shape);
Ref broadcast_to(Ref source, const Dims& shape, std::string_view what);
Ref diagonal(Ref source, std::int64_t offset, const Dims& axes);
Ref tril(Ref source, std::int64_t offset);
Ref triu(Ref source, std::int64_t offset);
Ref roll(Ref source, std::int64_t shift, AxisOrFlat axis);

/// How much to add at each end of each axis.
struct Margins {
  Dims before;
  Dims after;
};

Ref pad(Ref source, const Margins& margins, const Number& value);
Ref pad(Ref source, const Margins& margins, pad_mode mode);

/// Both convert `parts`, which have one rank, to `type`.
Ref concatenate(std::vector<Ref> parts, DType type, std::int64_t axis);
Ref stack(std::vector<Ref> parts, DType type, std::int64_t axis);

Ref take(Ref source, Ref indices, AxisOrFlat axis);
Ref take_along_axis(Ref source, Ref indices, std::int64_t axis);

/// These give the new value of `base`. `values` has its type.
Ref put(Ref base, Ref indices, Ref values, AxisOrFlat axis);
Ref scatter_add(Ref base, Ref indices, Ref values, AxisOrFlat axis);
Ref put_along_axis(Ref base, Ref indices, Ref values, std::int64_t axis);

}  // namespace detail::ops
}  // namespace fusemat
