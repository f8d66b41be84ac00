// Reading and writing arrays.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "graph/ops/steps.hpp"

namespace fusemat::detail::ops {

Ref empty_value(DType type, int rank) { return constant(type, {}, Dims::filled(rank, 0)); }

void read(Ref value, void* elements) { download(detach(std::move(value)), elements); }

void assign(Handle& target, Ref value) {
  value = detach(std::move(value));
  mark_assigned(value);
  target = Handle(std::move(value));
}

void assign_part(Handle& target, const Selection& part, Ref value, std::string_view what) {
  if (!target.ref() || target.ref()->shape != part.whole) {
    fail<ShapeError>(what, "the array no longer has the shape {} that this slice was taken from",
                     shape_text(part.whole));
  }
  // Detaching the patch, rather than the pasted array, keeps the cost of writing from a span to the size of the slice.
  Ref patch = broadcast_to(detach(std::move(value)), part.shape, what);
  if (element_count(part.shape) == 0) return;
  assign(target, paste(target.ref(), std::move(patch), part.picks, PasteUse::Write, current_mode()));
}

}  // namespace fusemat::detail::ops
