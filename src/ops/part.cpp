#include "fusemat/detail/part.hpp"

#include <thread>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail {
namespace {

void require_same_whole(const Handle& array, const ops::Selection& part, std::string_view what) {
  if (!array.ref() || array.ref()->shape != part.whole) {
    ops::fail<ShapeError>(what, "the array no longer has the shape {} that this slice was taken from",
                          ops::shape_text(part.whole));
  }
}

}  // namespace

Part::Part(Part&& other) noexcept
    : whole_(std::move(other.whole_)), view_(std::move(other.view_)), selection_(other.selection_) {
  record_view();
}

Ref Part::view_of(Ref whole) const { return view(std::move(whole), selection_.shape, selection_.picks); }

/// A part that lasts has to be in the window, or a write to its array would copy all of that for its sake. One that is
/// read twice has to be one node, or it would be loaded twice.
void Part::record_view() noexcept {
  if (!whole_) return;
  try {
    view_ = Handle(view_of(whole_), std::nothrow);
    whole_ = {};
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): `whole_` still has the elements
  }
}

Ref Part::value() {
  while (is_being_read_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  if (is_in_its_statement()) record_view();
  Ref recorded = view_.ref();
  Ref whole = whole_;
  is_being_read_.store(false, std::memory_order_release);

  if (whole) return view_of(std::move(whole));
  if (recorded || !is_in_its_statement()) return recorded;
  require_same_whole(*array_, selection_, "=");
  return view_of(array_->ref());
}

Ref Part::take() {
  if (whole_) return view_of(std::move(whole_));
  return view_.ref() ? view_.take() : value();
}

Handle& Part::array(std::string_view what) const {
  if (is_in_its_statement()) return *array_;
  ops::fail<ValueError>(what,
                        "this slice was made in another statement, so the write could be lost; write a(...) = e in "
                        "one statement, if need be in a function that takes the array by reference");
}

ops::Footprint Part::footprint(std::string_view what) const { return ops::footprint(array(what), selection_); }

void Part::overwrite(Ref value, std::string_view what) {
  Handle& target = array(what);
  view_ = {};  // with the old elements still held, the write could not reuse their memory
  Ref base = std::move(whole_);
  if (!base || base.get() != target.ref().get()) {
    require_same_whole(target, selection_, what);
    base = target.ref();
  }
  // Detaching the patch, rather than the pasted array, keeps the cost of writing from a span to the size of the slice.
  if (value->borrows) value = detach(std::move(value));
  if (value->shape != selection_.shape) value = ops::broadcast_to(std::move(value), selection_.shape, what);
  if (element_count(selection_.shape) == 0) return;
  ops::assign(target, paste(std::move(base), std::move(value), selection_.picks, PasteUse::Write, ops::current_mode()));
}

}  // namespace fusemat::detail
