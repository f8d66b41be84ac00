// Reading and writing arrays.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

void require_same_whole(const Handle& array, const Selection& part, std::string_view what) {
  if (!array.ref() || array.ref()->shape != part.whole) {
    fail<ShapeError>(what, "the array no longer has the shape {} that this slice was taken from",
                     shape_text(part.whole));
  }
}

}  // namespace

Ref empty_value(DType type, int rank) { return constant(type, {}, Dims::filled(rank, 0)); }

void read(Ref value, void* elements) { download(detach(std::move(value)), elements); }

void assign(Handle& target, Ref value) {
  value = detach(std::move(value));
  mark_assigned(value);
  target = Handle(std::move(value));
}

Ref part_of(const Handle& array, const Selection& part, std::string_view what) {
  require_same_whole(array, part, what);
  return view(array.ref(), part.shape, part.picks);
}

void refuse_late_write(std::string_view what) {
  fail<ValueError>(what,
                   "this slice was made in another statement, so the write could be lost; write a(...) = e in one "
                   "statement, if need be in a function that takes the array by reference");
}

void assign_part(Handle& target, const Selection& part, Ref value, std::string_view what) {
  require_same_whole(target, part, what);
  // Detaching the patch, rather than the pasted array, keeps the cost of writing from a span to the size of the slice.
  Ref patch = broadcast_to(detach(std::move(value)), part.shape, what);
  if (element_count(part.shape) == 0) return;
  assign(target, paste(target.ref(), std::move(patch), part.picks, PasteUse::Write, current_mode()));
}

}  // namespace fusemat::detail::ops
