// `median` and `quantile`: one element is selected, and the next found by two folds.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <vector>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/order.hpp"
#include "ops/reduction.hpp"

namespace fusemat::detail::ops {
namespace {

using Limits = std::numeric_limits<double>;

/// For more quantiles, sorting is quicker.
constexpr std::size_t most_selected = 8;

/// A place among the sorted elements of a line.
struct Between {
  Between(double share, std::int64_t length) {
    const double place = share * static_cast<double>(length - 1);
    rank = std::min(static_cast<std::int64_t>(place), length - 1);
    fraction = place - std::floor(place);
  }

  std::int64_t rank;
  double fraction;  ///< of the way on to the next
};

/// `usual`, unless it is not finite because an end is infinite or the two are far apart.
Ref unless_extreme(const Ref& usual, const Ref& low, const Ref& high, const Ref& fraction) {
  const Ref mixed = low * (1.0 - fraction) + high * fraction;
  Ref nearest = step(Op::Where, step(Op::Less, fraction, 0.5), low, high);
  Ref extreme = step(Op::Where, step(Op::IsNan, mixed), std::move(nearest), mixed);
  return step(Op::Where, step(Op::IsFinite, usual), usual, std::move(extreme));
}

/// From the nearer end, as NumPy goes, so that it never passes either.
Ref interpolated(Ref low, Ref high, const Ref& fraction) {
  low = cast_to(std::move(low), DType::Float64);
  high = cast_to(std::move(high), DType::Float64);
  const Ref distance = high - low;
  const Ref usual =
      step(Op::Where, step(Op::Less, fraction, 0.5), low + distance * fraction, high - distance * (1.0 - fraction));
  return unless_extreme(usual, low, high, fraction);
}

Ref scalar_of(double value) { return constant(DType::Float64, bits_of(value)); }

Ref halfway(Ref low, Ref high) {
  low = cast_to(std::move(low), DType::Float64);
  high = cast_to(std::move(high), DType::Float64);
  return unless_extreme((low + high) * 0.5, low, high, scalar_of(0.5));
}

/// The elements that fold into each result, along one last axis.
class Lines {
 public:
  Lines(Ref source, const Reduction& reduction) : length_(reduction.count()), type_(mean_type(source->type)) {
    Dims kept;
    Dims order;
    for (const bool folded : {false, true}) {
      for (int axis = 0; axis < source->shape.size(); ++axis) {
        if (contains(reduction.axes(), axis) == folded) order.push_back(axis);
        if (!contains(reduction.axes(), axis) && !folded) kept.push_back(source->shape[axis]);
      }
    }
    axis_ = kept.size();
    kept.push_back(length_);
    const DType comparable = widened(source->type);
    elements_ = reshape(transpose(cast_to(std::move(source), comparable), order), kept);
  }

  [[nodiscard]] Ref lower_median() const { return selected(Fold::Median, elements_, {}); }
  [[nodiscard]] Ref at(Ref rank) const {
    return selected(Fold::Select, elements_, with_rank(std::move(rank), axis_ + 1));
  }

  /// For each of `ranks`, along a first axis.
  [[nodiscard]] Ref at_each(std::vector<Ref> ranks) const {
    const auto count = std::ssize(ranks);
    Picks picks = whole_axes(axis_ + 1);
    for (Pick& pick : picks) ++pick.axis;
    Ref repeated = view(elements_, replace_axis(elements_->shape, 0, {count, elements_->shape[0]}), picks);
    Ref stacked =
        reshape(stack(std::move(ranks), DType::Int64, 0), replace_axis(Dims::filled(axis_ + 2, 1), 0, {count}));
    return selected(Fold::Select, std::move(repeated), std::move(stacked));
  }

  struct Next {
    Ref element;
    Ref has_nan;  ///< of its line, which this finds out at no cost
  };

  /// The element after `low`, which has `rank` before it, if there is one.
  [[nodiscard]] Next after(const Ref& low, Term rank) const {
    const Ref is_above = step(Op::LogicalNot, step(Op::LessEqual, elements_, low));
    Ref greatest =
        is_inexact(low->type) ? uniform_like(low, low->type, {}, Limits::infinity()) : fold(Fold::Max, elements_);
    const Ref next = fold(Fold::Min, step(Op::Where, is_above, elements_, std::move(greatest)));
    Ref is_last_of_its_value = step(Op::Equal, count_of(is_above) + std::move(rank), length_ - 1);
    return {step(Op::Where, std::move(is_last_of_its_value), next, low), step(Op::NotEqual, next, next)};
  }

  /// Makes every NaN infinite, and counts the other elements.
  [[nodiscard]] Ref set_nans_aside() {
    const Ref is_nan = step(Op::IsNan, elements_);
    elements_ = step(Op::Where, is_nan, Limits::infinity(), elements_);
    return length_ - count_of(is_nan);
  }

  [[nodiscard]] Ref sorted() const { return order(Fold::Sort, elements_, axis_, inner_mode()); }

  /// `value` in the result's type, but NaN where `is_void`, by default for a line that holds one. No zero has a sign,
  /// which would depend on how it was found.
  [[nodiscard]] Ref finished(Ref value, Ref is_void = {}) const {
    if (!is_inexact(elements_->type)) return cast_to(std::move(value), type_, current_mode());
    if (!is_void) is_void = step(Op::IsNan, fold(Fold::Max, elements_));
    return last_step(Op::Where, std::move(is_void), Limits::quiet_NaN(), cast_to(std::move(value), type_) + 0);
  }

 private:
  [[nodiscard]] static Ref fold(Fold how, Ref terms) {
    const AxisSet last = 1U << (terms->shape.size() - 1);
    return reduce(how, std::move(terms), last, inner_mode());
  }

  [[nodiscard]] static Ref selected(Fold how, Ref lines, Ref ranks) {
    const int last = lines->shape.size() - 1;
    return fold(Fold::Min, order(how, std::move(lines), last, inner_mode(), std::move(ranks)));
  }

  [[nodiscard]] Ref count_of(Ref flags) const {
    const DType type = index_type_for(length_);
    return cast_to(fold(Fold::Sum, cast_to(std::move(flags), type)), DType::Int64);
  }

  std::int64_t length_;
  DType type_;
  int axis_ = 0;
  Ref elements_;
};

Ref rank_of(const Between& place) { return constant(DType::Int64, bits_of(place.rank)); }

Ref by_selection(const Lines& lines, const std::vector<Between>& places, DType type) {
  std::vector<Ref> ranks;
  std::ranges::transform(places, std::back_inserter(ranks), rank_of);
  const Ref lows = places.size() == 1 ? lines.at(ranks[0]) : lines.at_each(ranks);
  std::vector<Ref> values;
  for (std::size_t k = 0; k < places.size(); ++k) {
    const Ref low = places.size() == 1
                        ? lows
                        : reshape(slice_of(lows, 0, static_cast<std::int64_t>(k), 1), replace_axis(lows->shape, 0, {}));
    const auto [high, has_nan] = lines.after(low, ranks[k]);
    values.push_back(lines.finished(interpolated(low, high, scalar_of(places[k].fraction)), has_nan));
  }
  return values.size() == 1 ? values[0] : stack(std::move(values), type, 0);
}

Ref by_sorting(const Lines& lines, const std::vector<Between>& places) {
  const Ref sorted = lines.sorted();
  const int last = sorted->shape.size() - 1;
  std::vector<std::int64_t> ranks;
  std::vector<double> fractions;
  for (const Between& place : places) {
    ranks.push_back(place.rank);
    fractions.push_back(place.fraction);
  }
  const Dims shape = replace_axis(Dims::filled(last + 1, 1), last, {std::ssize(places)});
  const Ref low = upload(DType::Int64, shape, ranks.data(), device_of(sorted));
  const auto at = [&](Ref place) { return gather(sorted, std::move(place), last, nullptr, inner_mode()); };
  Ref values = interpolated(at(low), at(step(Op::Minimum, low + 1, sorted->shape[last] - 1)),
                            upload(DType::Float64, shape, fractions.data(), device_of(sorted)));
  return move_axis(lines.finished(std::move(values)), {-1}, {0});
}

Ref median_of(Ref source, const Over& over, bool skips_nan) {
  const Reduction reduction(source, over, skips_nan ? "nanmedian" : "median");
  if (element_count(source->shape) == 0) return reduction.finish_with(Limits::quiet_NaN(), mean_type(source->type));
  const bool may_skip = skips_nan && is_inexact(source->type);
  Lines lines(std::move(source), reduction);
  if (!may_skip) {
    const Ref low = lines.lower_median();
    if (reduction.count() % 2 == 1) return reduction.finish(lines.finished(low));
    const auto [high, has_nan] = lines.after(low, reduction.count() / 2 - 1);
    return reduction.finish(lines.finished(halfway(low, high), has_nan));
  }
  const Ref count = lines.set_nans_aside();
  const Ref rank = step(Op::ShiftRight, step(Op::Maximum, count - 1, 0), 1);
  const Ref low = lines.at(rank);
  Ref high = step(Op::Where, step(Op::Equal, step(Op::BitAnd, count, 1), 1), low, lines.after(low, rank).element);
  return reduction.finish(lines.finished(halfway(low, std::move(high)), step(Op::Equal, count, 0)));
}

}  // namespace

Ref median(Ref source, const Over& over) { return median_of(std::move(source), over, false); }
Ref nanmedian(Ref source, const Over& over) { return median_of(std::move(source), over, true); }

Ref quantiles(Ref source, std::span<const double> shares, const Over& over) {
  const Reduction reduction(source, over, "quantile");
  std::vector<Between> places;
  for (const double share : shares) {
    if (std::isnan(share) || share < 0 || share > 1) fail<ValueError>("quantile", "{} is not between 0 and 1", share);
    places.emplace_back(share, reduction.count());
  }
  const DType type = mean_type(source->type);
  Dims shape{std::ssize(shares)};
  for (const std::int64_t extent : reduction.result_shape()) shape.push_back(extent);
  if (shares.empty() || element_count(source->shape) == 0)
    return uniform_like(source, type, shape, Limits::quiet_NaN());
  const Lines lines(std::move(source), reduction);
  return reshape(places.size() <= most_selected ? by_selection(lines, places, type) : by_sorting(lines, places), shape);
}

Ref quantile(Ref source, double share, const Over& over) {
  Ref values = quantiles(std::move(source), {&share, 1}, over);
  const Dims shape = replace_axis(values->shape, 0, {});
  return reshape(std::move(values), shape);
}

}  // namespace fusemat::detail::ops
