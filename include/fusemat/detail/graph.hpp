#pragma once

// The primitive nodes of the run-time graph. They check only that devices agree: their callers have checked shapes and
// cast operands. Everything else in the library is a composition of these.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "fusemat/detail/op.hpp"
#include "fusemat/detail/ref.hpp"
#include "fusemat/detail/user_function.hpp"

namespace fusemat::detail {

/// The settings that an operation was written under.
struct Mode {
  bool fused : 1 = true;
  bool fast : 1 = false;
  /// A step inside one operation (a promotion, the sum of a mean), which has no kernel of its own if unfused.
  bool inner : 1 = false;

  [[nodiscard]] constexpr Mode as_inner() const { return {fused, fast, true}; }
  friend constexpr bool operator==(const Mode&, const Mode&) = default;
};

/// How one axis of a source is indexed: at `start + step * i`, where i is the index along `axis` of the result.
/// With `axis` -1 it is indexed at `start` alone. Axes of the result that no pick names are broadcast.
struct Pick {
  int axis = -1;
  std::int64_t start = 0;
  std::int64_t step = 1;

  friend constexpr bool operator==(const Pick&, const Pick&) = default;
};
using Picks = PerAxis<Pick>;

/// Memory on some device. The last owner frees it.
using Buffer = std::shared_ptr<std::byte>;

/// Where `node` is, or would be computed now.
inline Device device_of(const Ref& node) { return node->device ? *node->device : current_device(); }

/// `value` at every index. It reaches kernels as an argument.
Ref constant(DType type, const Bits& value, const Dims& shape = {}, std::optional<Device> device = {});

/// The int64 vector 0, 1, ..., count - 1.
Ref iota(std::int64_t count, std::optional<Device> device = {});

/// A stored row-major array in `buffer`, which came from `allocate`.
Ref stored(DType type, const Dims& shape, Buffer buffer, Device device);

/// Memory that belongs to someone else, at any strides; the library writes to it only in `write_through`.
/// If it `borrows` (a span), it may change between statements; otherwise `memory` keeps it alive and unchanged.
Ref foreign(DType type, const Dims& shape, const Dims& strides, Buffer memory, Device device, bool borrows);

/// Element i of `shape` in row-major order comes from Philox block `first_block + i / k`, where k = 16 / size_of(type).
/// `first_block` is a uint64 scalar. `RandomBits` makes uint32 or uint64; `Uniform` and `Normal` make float or double.
Ref draw(Op op, DType type, const Dims& shape, std::uint64_t seed, Ref first_block, Device device, Mode mode);

/// A row of `op_table`, moving from `operands`, which broadcast to `shape` and share one type other than a 16-bit
/// float. The exceptions: `Cast` takes any type to any other; `Where` takes a bool and two values of any one type.
Ref elementwise(Op op, DType type, std::span<const std::int64_t> shape, std::span<Ref> operands, Mode mode);

/// `source` itself if it has that type.
Ref converted(Ref source, DType type, Mode mode);

/// A user's function of `operands`, which broadcast to `shape` and have its parameters' types.
Ref call(const UserFunction* function, std::span<const std::int64_t> shape, std::span<Ref> operands, Mode mode);

/// Slice, transpose, diagonal, broadcast and `new_axis`: one pick for each axis of `source`.
Ref view(Ref source, const Dims& shape, const Picks& picks);

/// `source` itself if it has that shape.
Ref reshape(Ref source, const Dims& shape);

/// Each run of `length` neighbours along `axis`, which has at least so many. A new last axis goes through a run.
Ref slide(Ref source, int axis, std::int64_t length);

/// `source` with `axis` read from `start` on for `extent` elements, past its ends as `op` says. Either that covers the
/// whole axis and more, or it is a roll: `Op::Wrap` with the same extent, and `start` on the axis.
Ref extend(Op op, Ref source, int axis, std::int64_t start, std::int64_t extent, Mode mode);

/// Whether a paste is an assignment to part of an array, which may run in place, or a way to build one (`pad`,
/// `concatenate`), which is always fused.
enum class PasteUse : std::uint8_t { Write, Build };

/// `base`, but with `patch` where `view(base, patch->shape, box)` would read. The two have one type. No two picks name
/// the same axis, and an axis of `patch` that none names has extent 1.
Ref paste(Ref base, Ref patch, const Picks& box, PasteUse use, Mode mode);

/// The public function behind a gather, a scatter or a check, which its error names. It must have static lifetime.
struct Indexing {
  const char* name;
  bool writes = false;         ///< so a bad index leaves a write undone, rather than an element without a value
  const char* flaw = nullptr;  ///< only of a check: completes "the matrix ..."
};

/// The bools `failed`, one for each of fewer than 2^32 matrices. Reading what depends on one that is true throws
/// LinAlgError, once, and names the first.
Ref check_matrices(Ref failed, const Indexing& operation, Mode mode);

/// `take_along_axis`: `indices` has the rank of `source` and any integer type, and off `axis` the two broadcast.
/// With no `operation` the indices are trusted to be in range or -1, which reads 0 and writes nothing.
Ref gather(Ref source, Ref indices, int axis, const Indexing* operation, Mode mode);

/// Folds `values` into a copy of `base`, where `put_along_axis` would write them and `mask`, if any, is true.
/// `Fold::Last` takes no mask, a floating-point sum only one that leaves no index repeated, and any other fold may go
/// in any order. `values` has the type of `base` and, off `axis`, its extents; `indices` and `mask` have the rank of
/// `values` and its extent along `axis`, and broadcast to it. If `base` has more axes, it is indexed as
/// `merged_to_rank` has it, which unlike a reshape costs no copy.
Ref scatter(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode,
            Ref mask = {});

/// Folds `axes` away. The result has the type of `source` (no 16-bit float; for sums and products no bool), but
/// `ArgMin` and `ArgMax` give the int64 row-major position among the folded axes. Only sums and products may have an
/// empty axis.
Ref reduce(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded = Folded::Unit);

/// The running sum, product, minimum or maximum along `axis`, in the type of `source`, as for `reduce`. A real sum
/// whose terms have one sign moves only that way, and stays where it is at a zero.
Ref scan(Fold fold, Ref source, int axis, Mode mode);

/// Orders each line along `axis` as `fold` says; places are int64. `source` is real, and no 16-bit float. A selection
/// is along the last axis. Its int64 `ranks` are on that axis, and have extent 1 along it and otherwise broadcast.
Ref order(Fold fold, Ref source, int axis, Mode mode, Ref ranks = {});

/// The node that this thread lately noted for the formula `serial`, if it is still pending; otherwise null. That spares
/// recording and walking a formula again at each use.
Ref recall_formula(std::uint64_t serial);
void note_formula(std::uint64_t serial, const Ref& node);

/// Marks a value as state: the target of an assignment, stored by whichever kernel computes it.
void mark_assigned(const Ref& node);

/// Gives a value a name in `explain` and `source`.
void set_name(const Ref& node, std::string_view name);

}  // namespace fusemat::detail
