#pragma once

// What is behind a `Slice`, whatever its type. Many are only written to, so the view is recorded only once it is read.

#include <memory>
#include <optional>
#include <vector>

#include "fusemat/detail/ops/access.hpp"

namespace fusemat::detail {

namespace ops {
class IndexArrays;
}

class Part;

/// A temporary, which ends with the statement that makes a part.
class Statement {
 public:
  Statement() = default;
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  inline ~Statement();

 private:
  friend Part;
  Part* part_ = nullptr;  ///< while that is alive
};

/// Some elements of an array as they were, which during one statement can also be written.
class Part {
 public:
  static constexpr bool borrows = false;

  Part(Handle& array, std::span<const Subscript> subscripts, Statement& statement)
      : whole_(array.ref()),
        selection_(ops::select(whole_->shape, subscripts)),
        array_(&array),
        statement_(&statement) {
    statement.part_ = this;
  }
  Part(Handle& array, std::span<const Subscript> subscripts, Statement& statement, std::vector<Ref> arrays);
  explicit Part(Ref value) : view_(std::move(value)) {}
  Part(Part&& other) noexcept;
  Part& operator=(Part&&) = delete;
  ~Part() {
    if (statement_ != nullptr) statement_->part_ = nullptr;
  }

  [[nodiscard]] bool is_in_its_statement() const { return statement_ != nullptr; }

  /// Null if it has been moved from. It waits for the count of a mask.
  [[nodiscard]] const Dims* shape() const {
    if (is_in_its_statement() || whole_) return indices_ ? &picked_shape() : &selection_.shape;
    return view_.ref() ? &view_.ref()->shape : nullptr;
  }
  /// Likewise. After a write it has the new elements, as in `a(0) = a(1) = 0`.
  [[nodiscard]] Ref value();
  /// Gives up its references.
  [[nodiscard]] Ref take();

  /// Says that it will be read only to be combined with an operand of this shape, and written back.
  void expect_update(Extents operand) {
    if (indices_) expect_picked_update(operand);
  }

  // These throw ValueError outside the statement.
  [[nodiscard]] ops::Footprint footprint(std::string_view what) const;
  void overwrite(Ref value, std::string_view what);

 private:
  friend Statement;
  [[nodiscard]] const Dims& picked_shape() const;
  void expect_picked_update(Extents operand);
  [[nodiscard]] Ref view_of(Ref whole) const;
  void record_view() noexcept;
  [[nodiscard]] Handle& array(std::string_view what) const;

  Ref whole_;    ///< until the view is recorded
  Handle view_;  ///< from then on
  ops::Selection selection_;
  std::shared_ptr<ops::IndexArrays> indices_;  ///< if any pick from the selection
  Handle* array_ = nullptr;
  Statement* statement_ = nullptr;
  std::atomic<bool> is_being_read_{false};  ///< the threads that a statement starts may share a const slice
};

/// As `Part`, for the elements that index arrays pick from a span.
class SpanPart {
 public:
  static constexpr bool borrows = true;

  SpanPart(const ops::Layout& span, std::span<const Subscript> subscripts, std::vector<Ref> arrays);
  explicit SpanPart(Ref value) : source_(std::move(value)) {}

  [[nodiscard]] static bool is_in_its_statement() { return false; }
  [[nodiscard]] const Dims* shape() const;
  [[nodiscard]] Ref value() const;
  [[nodiscard]] Ref take() const { return value(); }
  void expect_update(Extents operand);
  [[noreturn]] static ops::Footprint footprint(std::string_view what);
  void overwrite(Ref value, std::string_view what);

 private:
  std::optional<ops::Layout> layout_;          ///< of what the other subscripts select; none in a copy
  std::shared_ptr<ops::IndexArrays> indices_;  ///< likewise
  Ref source_;
};

Statement::~Statement() {
  if (part_ == nullptr) return;
  part_->statement_ = nullptr;
  part_->record_view();
}

}  // namespace fusemat::detail
