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

/// The order of the axes that `meshgrid` gives.
enum class mesh_indexing : std::uint8_t {
  xy,  ///< the first vector runs along axis 1 and the second along axis 0, as in a picture
  ij,  ///< vector k runs along axis k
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
Ref diag(Ref source, std::int64_t offset);
Ref flip(Ref source);
Ref flip(Ref source, const Dims& axes);
Ref squeeze(Ref source, const Dims& axes);
Ref move_axis(Ref source, const Dims& from, const Dims& to);
Ref sliding_window(Ref source, const Dims& lengths, const Dims& axes);
Ref roll(Ref source, std::int64_t shift, AxisOrFlat axis);
Ref roll_axes(Ref source, const Dims& shifts, const Dims& axes);

Ref repeat(Ref source, std::int64_t count, AxisOrFlat axis);
/// Waits for the sum of `counts`, which its shape depends on.
Ref repeat(Ref source, Ref counts, AxisOrFlat axis);
Ref tile(Ref source, const Dims& counts);
/// Replaces each of `vectors` by its grid.
void meshgrid(std::span<Ref> vectors, mesh_indexing indexing);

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
Ref scatter_min(Ref base, Ref indices, Ref values, AxisOrFlat axis);
Ref scatter_max(Ref base, Ref indices, Ref values, AxisOrFlat axis);
Ref put_along_axis(Ref base, Ref indices, Ref values, std::int64_t axis);

}  // namespace detail::ops
}  // namespace fusemat
