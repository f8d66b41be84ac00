// What can be done with a sparse matrix, which may be the transpose of the one that is stored.

#include "fusemat/detail/ops/sparse.hpp"

#include <algorithm>
#include <atomic>

#include "ops/compressed_rows.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {

/// The rows of a matrix as it was made, and its columns once they have been needed.
class SparseMatrix::Forms {
 public:
  explicit Forms(CompressedRows rows) : rows_(std::move(rows)) {}

  [[nodiscard]] const CompressedRows& rows() const { return rows_; }

  /// No lock is held while it sorts, so threads that come together each sort, and all use the first result.
  const CompressedRows& columns() {
    if (const CompressedRows* made = columns_.load()) return *made;
    auto own = std::make_unique<const CompressedRows>(rows_.transposed());
    const CompressedRows* none = nullptr;
    if (columns_.compare_exchange_strong(none, own.get())) owned_columns_ = std::move(own);
    return *columns_.load();
  }

 private:
  CompressedRows rows_;
  std::atomic<const CompressedRows*> columns_{nullptr};
  std::unique_ptr<const CompressedRows> owned_columns_;
};

namespace {

/// A vector of zeros, but for the values at their `places`. These differ, or are -1 for none.
Ref spread_out(const Ref& values, Ref places, std::int64_t count) {
  const Ref zeros = uniform_like(values, values->type, {count}, 0);
  return scatter(Fold::Replace, zeros, std::move(places), values, 0, nullptr, current_mode());
}

void require_inner_extents(Extents left, Extents right) {
  if (left.back() == right.front()) return;
  fail<ShapeError>("matmul", "the inner extents of the shapes {} and {} differ", shape_text(left), shape_text(right));
}

}  // namespace

SparseMatrix::SparseMatrix(CompressedRows rows)
    : type_(rows.values.ref()->type), forms_(std::make_shared<Forms>(std::move(rows))) {}

Shape<2> SparseMatrix::shape() const {
  if (!forms_) return {};
  const auto [rows, cols] = forms_->rows().shape;
  return is_transposed_ ? Shape<2>{cols, rows} : Shape<2>{rows, cols};
}

std::int64_t SparseMatrix::entry_count() const { return forms_ ? forms_->rows().count : 0; }

Device SparseMatrix::device() const { return forms_ ? device_of(forms_->rows().values.ref()) : current_device(); }

std::shared_ptr<const CompressedRows> SparseMatrix::by_rows() const {
  if (forms_) return {forms_, is_transposed_ ? &forms_->columns() : &forms_->rows()};
  return std::make_shared<const CompressedRows>(unordered_entries(), shape());
}

Triplets SparseMatrix::unordered_entries() const {
  const auto none = [](DType type) { return constant(type, {}, {0}, current_device()); };
  Triplets entries = forms_ ? forms_->rows().entries() : Triplets{none(DType::Int32), none(DType::Int32), none(type_)};
  if (is_transposed_) std::swap(entries.rows, entries.cols);
  return entries;
}

Ref SparseMatrix::row_starts() const { return cast_to(by_rows()->row_starts.ref(), DType::Int64); }
Ref SparseMatrix::row_indices() const { return cast_to(by_rows()->entries().rows, DType::Int64); }
Ref SparseMatrix::col_indices() const { return cast_to(by_rows()->entries().cols, DType::Int64); }
Ref SparseMatrix::values() const { return by_rows()->entries().values; }

SparseMatrix SparseMatrix::transposed() const {
  SparseMatrix turned = *this;
  turned.is_transposed_ = !is_transposed_;
  return turned;
}

SparseMatrix SparseMatrix::on(Device device) const {
  if (forms_ && device == this->device()) return *this;
  const SparseMatrix moved((is_transposed_ ? transposed() : *this).by_rows()->on(device));
  return is_transposed_ ? moved.transposed() : moved;
}

Ref SparseMatrix::diagonal(std::int64_t offset) const {
  const auto [rows, cols] = shape();
  offset = std::clamp(offset, -rows, cols);
  const std::int64_t length = offset < 0 ? std::min(rows + offset, cols) : std::min(rows, cols - offset);
  const Triplets entries = unordered_entries();
  if (length == 0 || entry_count() == 0) return uniform_like(entries.values, type_, {length}, 0);
  Ref is_on_it = step(Op::Equal, entries.cols - entries.rows, offset);
  return spread_out(entries.values, step(Op::Where, std::move(is_on_it), offset < 0 ? entries.cols : entries.rows, -1),
                    length);
}

Ref SparseMatrix::to_dense() const {
  const Dims whole = to_dims(shape());
  require_valid(whole, "to_dense");
  const Triplets entries = unordered_entries();
  if (entry_count() == 0) return uniform_like(entries.values, type_, whole, 0);
  Ref places = cast_to(entries.rows, DType::Int64) * whole[1] + entries.cols;
  return reshape(spread_out(entries.values, std::move(places), element_count(whole)), whole);
}

Ref SparseMatrix::times(Ref dense) const {
  require_inner_extents(shape(), dense->shape);
  return by_rows()->times(std::move(dense));
}

Ref SparseMatrix::after(Ref dense) const {
  require_inner_extents(dense->shape, shape());
  return transpose(transposed().by_rows()->times(transpose(std::move(dense))));
}

}  // namespace fusemat::detail::ops
