#pragma once

#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "fusemat/detail/ops/access.hpp"

namespace fusemat::detail::ops {

/// The index arrays of one `a(...)`. They pick from the *selection*: what the other subscripts leave of `a`.
/// Its indexed axes are merged into one, so that any number of arrays make one `take` or one `put`.
class IndexArrays {
 public:
  IndexArrays(const Dims& selection, std::span<const Subscript> subscripts, std::vector<Ref> arrays);

  /// Whether there is only a mask. The next two then wait for its count.
  [[nodiscard]] bool is_mask() const { return static_cast<bool>(mask_); }
  [[nodiscard]] const Dims& shape();
  [[nodiscard]] Ref read(Ref selection);

  /// `selection` with `value`, which broadcasts, in the places picked.
  [[nodiscard]] Ref written(Ref selection, Ref value, std::string_view what);

  /// An operand that is the same for every place of a mask can be combined with all the elements, and the mask applied
  /// afterwards, with no need for a count. So until the next write, this picks them all.
  void expect_update(Extents operand);

 private:
  void find_axes(int rank, std::span<const Subscript> subscripts);
  void set_places(Ref places);
  const Ref& places();
  [[nodiscard]] bool varies_along_mask(Extents value) const;
  [[nodiscard]] Ref chosen_by_mask(Ref arranged, Ref value, std::string_view what);

  Dims order_;     ///< of the selection's axes, with the indexed ones side by side
  int first_ = 0;  ///< where those begin in it
  int count_ = 0;
  Dims merged_;  ///< the shape in that order, with those as one axis
  Ref mask_;
  bool picks_all_ = false;

  std::mutex counting_;  ///< threads may share a const slice
  Ref places_;           ///< along the merged axis; of a mask, null until it is counted
  Dims shape_;
};

}  // namespace fusemat::detail::ops
