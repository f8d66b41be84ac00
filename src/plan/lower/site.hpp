#pragma once

#include "plan/lower/position.hpp"

namespace fusemat::plan {

/// From `low` to `high`, both included.
struct Interval {
  std::int64_t low = 0, high = 0;

  [[nodiscard]] std::int64_t count() const { return high - low + 1; }
  friend auto operator<=>(const Interval&, const Interval&) = default;
};

/// A request for one element. Where `guard` fails nobody uses the answer, and the position may be out of range.
struct Site {
  /// Where a sum of terms lies, if the guard holds.
  struct Known {
    std::vector<Index::Term> terms;
    Interval range;

    friend auto operator<=>(const Known&, const Known&) = default;
  };

  Position at;
  Id guard = no_id;
  std::vector<Known> known{};  ///< a schedule that starts this list has it kept up

  /// Where `index` lies, if the guard holds.
  [[nodiscard]] Interval range_of(const Builder& builder, const Index& index) const;

  /// Records that the guard holds only with `index` in `range`.
  void note(const Index& index, Interval range);

  /// Adds that to the guard, too.
  void restrict(Builder& builder, const Index& index, Interval range);

  friend auto operator<=>(const Site&, const Site&) = default;
};

/// How a site in an array meets a box in it.
struct Meeting {
  Id is_inside = no_id;  ///< where the site's guard holds; `no_id` if it always is
  Site inside;           ///< with its position in the box
  Site outside;
};

/// The box is what a view of `whole` with `slices` and the shape `part` would read. Nothing, if the site is never in
/// it.
std::optional<Meeting> meet(Builder& builder, const Site& site, const Dims& whole, const Slices& slices,
                            const Dims& part);

}  // namespace fusemat::plan
