#include "fusemat/detail/part.hpp"

#include <exception>
#include <thread>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "ops/index_arrays.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail {
namespace {

void require_same_whole(const Handle& array, const ops::Selection& part, std::string_view what) {
  if (!array.ref() || array.ref()->shape != part.whole) {
    ops::fail<ShapeError>(what, "the array no longer has the shape {} that this slice was taken from",
                          ops::shape_text(part.whole));
  }
}

[[noreturn]] void refuse_lost_write(std::string_view what) {
  ops::fail<ValueError>(what,
                        "this slice was made in another statement, so the write could be lost; write a(...) = e in "
                        "one statement, if need be in a function that takes the array by reference");
}

[[noreturn]] void refuse_footprint(std::string_view what) {
  ops::fail<ValueError>(what, "parts that index arrays pick may overlap; write a(stack(i, j)) = a(stack(j, i))");
}

}  // namespace

Part::Part(Handle& array, std::span<const Subscript> subscripts, Statement& statement, std::vector<Ref> arrays)
    : Part(array, subscripts, statement) {
  for (Ref& indices : arrays) indices = detach(std::move(indices));
  indices_ = std::make_shared<ops::IndexArrays>(selection_.shape, subscripts, std::move(arrays));
}

// NOLINTBEGIN(performance-move-constructor-init): without its indices, `other` would write to all that they pick from
Part::Part(Part&& other) noexcept
    : whole_(std::move(other.whole_)),
      view_(std::move(other.view_)),
      selection_(other.selection_),
      indices_(other.indices_) {
  record_view();
}
// NOLINTEND(performance-move-constructor-init)

const Dims& Part::picked_shape() const { return indices_->shape(); }

void Part::expect_picked_update(Extents operand) {
  if (is_in_its_statement()) indices_->expect_update(operand);
}

Ref Part::view_of(Ref whole) const {
  Ref selected = view(std::move(whole), selection_.shape, selection_.picks);
  return indices_ ? indices_->read(std::move(selected)) : std::move(selected);
}

/// A part that lasts has to be in the window, or a write to its array would copy all of that for its sake. One that is
/// read twice has to be one node, or it would be loaded twice. But nothing should wait for a mask until it is read.
void Part::record_view() noexcept {
  try {
    if (whole_ && !(indices_ && indices_->is_mask())) {
      view_ = Handle(view_of(whole_), std::nothrow);
      whole_ = {};
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a read will try again, from `whole_`
  }
  if (!whole_ && !is_in_its_statement()) indices_ = {};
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
  if (!is_in_its_statement()) refuse_lost_write(what);
  return *array_;
}

ops::Footprint Part::footprint(std::string_view what) const {
  if (indices_) refuse_footprint(what);
  return ops::footprint(array(what), selection_);
}

void Part::overwrite(Ref value, std::string_view what) {
  Handle& target = array(what);
  view_ = {};  // with the old elements still held, the write could not reuse their memory
  Ref base = std::move(whole_);
  if (!base || base.get() != target.ref().get()) {
    require_same_whole(target, selection_, what);
    base = target.ref();
  }
  if (indices_) {
    Ref selected = view(base, selection_.shape, selection_.picks);
    if (selected.get() == base.get()) base = {};
    value = indices_->written(std::move(selected), std::move(value), what);
    if (!base) return ops::assign(target, std::move(value));
  }
  // Detaching the patch, rather than the pasted array, keeps the cost of writing from a span to the size of the slice.
  if (value->borrows) value = detach(std::move(value));
  if (value->shape != selection_.shape) value = ops::broadcast_to(std::move(value), selection_.shape, what);
  if (element_count(selection_.shape) == 0) return;
  ops::assign(target, paste(std::move(base), std::move(value), selection_.picks, PasteUse::Write, ops::current_mode()));
}

SpanPart::SpanPart(const ops::Layout& span, std::span<const Subscript> subscripts, std::vector<Ref> arrays)
    : layout_(ops::subscript(span, subscripts)),
      indices_(std::make_shared<ops::IndexArrays>(layout_->shape, subscripts, std::move(arrays))),
      source_(ops::borrow(*layout_)) {}

const Dims* SpanPart::shape() const {
  if (indices_) return &indices_->shape();
  return source_ ? &source_->shape : nullptr;
}

Ref SpanPart::value() const { return indices_ ? indices_->read(source_) : source_; }

void SpanPart::expect_update(Extents operand) {
  if (indices_) indices_->expect_update(operand);
}

ops::Footprint SpanPart::footprint(std::string_view what) { refuse_footprint(what); }

void SpanPart::overwrite(Ref value, std::string_view what) {
  if (!indices_) refuse_lost_write(what);
  ops::assign_through(*layout_, indices_->written(source_, std::move(value), what), what);
}

}  // namespace fusemat::detail
