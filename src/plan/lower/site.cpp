#include "plan/lower/site.hpp"

#include <algorithm>

namespace fusemat::plan {

Interval Site::range_of(const Builder& builder, const Index& index) const {
  const auto found = std::ranges::find(known, index.terms, &Known::terms);
  if (found != known.end()) return {found->range.low + index.offset.literal, found->range.high + index.offset.literal};
  const auto [low, high] = builder.range(index);
  return {low, high};
}

void Site::note(const Index& index, Interval range) {
  if (index.terms.empty()) return;
  range = {range.low - index.offset.literal, range.high - index.offset.literal};
  const auto found = std::ranges::find(known, index.terms, &Known::terms);
  if (found == known.end()) return known.push_back({index.terms, range});
  found->range = {std::max(found->range.low, range.low), std::min(found->range.high, range.high)};
}

void Site::restrict(Builder& builder, const Index& index, Interval range) {
  guard = builder.both(guard, builder.in_range(index + -range.low, range.count()));
  note(index, range);
}

std::optional<Meeting> meet(Builder& builder, const Site& site, const Dims& whole, const Slices& slices,
                            const Dims& part) {
  Meeting meeting{.inside = {Position(part.size()), no_id, site.known}, .outside = site};
  std::vector<std::pair<Index, Interval>> ways_out;  // each is all that one test leaves, if that is in one piece
  int tests = 0;
  const auto require = [&](const Index& index, std::int64_t count) {
    const auto [low, high] = site.range_of(builder, index);
    if (low >= 0 && high < count) return true;
    if (high < 0 || low >= count) return false;
    ++tests;
    meeting.is_inside = builder.both(meeting.is_inside, builder.in_range(index, count));
    if (site.known.empty()) return true;
    meeting.inside.note(index, {0, count - 1});
    if (low >= 0 || high < count) ways_out.emplace_back(index, low >= 0 ? Interval{count, high} : Interval{low, -1});
    return true;
  };

  for (int axis = 0; axis < whole.size(); ++axis) {
    const Slice& slice = slices[axis];
    const std::int64_t count = slice.axis < 0 ? 1 : part[slice.axis];
    const std::int64_t step = count == 1 ? 1 : std::abs(slice.step);
    const Index distance = (site.at[axis] - start_of(builder, slice, whole[axis])) * (slice.step < 0 ? -1 : 1);
    if (count != whole[axis] && !require(distance, (count - 1) * step + 1)) return {};
    if (count == 1) continue;
    const Index& place = meeting.inside.at[slice.axis] = builder.quotient(distance, step);
    if (step > 1 && !require(distance - place * step, 1)) return {};
  }

  meeting.inside.guard = builder.both(site.guard, meeting.is_inside);
  if (tests == 1 && ways_out.size() == 1) meeting.outside.restrict(builder, ways_out[0].first, ways_out[0].second);
  return meeting;
}

}  // namespace fusemat::plan
