#include "inspect/views.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace fusemat::plan {
namespace {

using jit::Expression;
using jit::spliced;
using Axes = std::vector<int>;  // for each axis of an array so far, the axis of the view that it becomes

/// One subscript, or none for `all`.
using Subscripts = std::vector<std::optional<std::string>>;

Expression subscripted(const Expression& array, Subscripts subscripts) {
  while (!subscripts.empty() && !subscripts.back()) subscripts.pop_back();
  if (subscripts.empty()) return array;
  std::vector<std::string> texts;
  for (const auto& subscript : subscripts) texts.push_back(subscript.value_or("all"));
  return spliced("{}({})", array.at(Expression::Primary), fmt::format("{}", fmt::join(texts, ", ")));
}

std::string bound_at(const Quantity& start, std::int64_t distance) {
  if (start.symbol.empty()) return start.value + distance < 0 ? "none" : fmt::to_string(start.value + distance);
  if (distance == 0) return start.symbol;
  return fmt::format("{} {} {}", start.symbol, distance < 0 ? '-' : '+', std::abs(distance));
}

std::string end_of(const Quantity& start, const Quantity& count, std::int64_t step) {
  if (count.symbol.empty()) return bound_at(start, (count.value - 1) * step + (step < 0 ? -1 : 1));
  if (start.symbol.empty() && start.value == 0) return count.symbol;
  return fmt::format("{} {} {}", bound_at(start, 0), step < 0 ? '-' : '+', count.symbol);  // a late length has no gaps
}

std::string range_of(const Quantity& start, const Quantity& count, std::int64_t step) {
  const std::string end = end_of(start, count, step);
  return fmt::format("range({}, {}{})", bound_at(start, 0), end, step == 1 ? "" : fmt::format(", {}", step));
}

/// An axis of extent 1 that is indexed, and then put back by broadcasting, may as well stay.
Slices with_unit_axes_kept(Slices slices, const Dims& whole, const Dims& part) {
  for (int axis = 0; axis < whole.size(); ++axis) {
    const int aligned = axis + part.size() - whole.size();
    const bool is_free = aligned >= 0 && std::ranges::count(slices, aligned, &Slice::axis) == 0;
    if (whole[axis] == 1 && slices[axis].axis < 0 && is_free) slices[axis] = {.axis = aligned};
  }
  return slices;
}

bool takes_all(const Slice& slice, std::int64_t extent, const Dims& part) {
  return slice.axis >= 0 && (extent == 1 || (slice.step == 1 && part[slice.axis] == extent));
}

/// Takes the diagonals of the axes that become one.
Expression on_diagonals(Expression array, Axes& axes) {
  for (auto first = axes.begin(); first != axes.end();) {
    const auto second = std::find(first + 1, axes.end(), *first);
    if (second == axes.end()) {
      ++first;
      continue;
    }
    array = axes.size() == 2
                ? spliced("diagonal({})", array)
                : spliced("diagonal({}, 0, axes({}, {}))", array, first - axes.begin(), second - axes.begin());
    std::rotate(second, second + 1, axes.end());
    first = axes.erase(first);
  }
  return array;
}

Expression in_order(const Expression& array, const Axes& axes) {
  if (std::ranges::is_sorted(axes)) return array;
  if (std::ranges::is_sorted(axes, std::greater<>{})) return spliced("transpose({})", array);
  Axes order;
  while (order.size() < axes.size()) order.push_back(static_cast<int>(order.size()));
  std::ranges::sort(order, {}, [&](int axis) { return axes[axis]; });
  return spliced("transpose({}, {})", array, spell_axes(order));
}

/// `subscripts` has a range for each of `axes`, and indices between them. Adds the other axes, from `first` to `end`.
Subscripts with_new_axes(const Subscripts& subscripts, const std::vector<bool>& is_range, const Axes& axes, int first,
                         int end) {
  Subscripts all;
  auto axis = axes.begin();
  for (std::size_t k = 0; k < subscripts.size(); ++k) {
    if (is_range[k]) {
      for (const int own = *axis++; first++ < own;) all.emplace_back("new_axis");
    }
    all.push_back(subscripts[k]);
  }
  all.insert(all.end(), end - first, "new_axis");
  return all;
}

}  // namespace

Expression spell_view(Expression source, const Dims& whole, Slices slices, const Dims& part,
                      const std::function<Quantity(int)>& start_along,
                      const std::function<Quantity(int)>& late_length_along) {
  slices = with_unit_axes_kept(slices, whole, part);
  Subscripts subscripts;
  std::vector<bool> is_range;
  Axes axes;
  Dims unrepeated = Dims::filled(part.size(), 1);
  for (int axis = 0; axis < whole.size(); ++axis) {
    const Slice& slice = slices[axis];
    is_range.push_back(slice.axis >= 0);
    if (slice.axis < 0) {
      subscripts.emplace_back(bound_at(start_along(axis), 0));
      continue;
    }
    axes.push_back(slice.axis);
    unrepeated[slice.axis] = whole[axis] == 1 ? 1 : part[slice.axis];
    subscripts.emplace_back();
    if (takes_all(slice, whole[axis], part) && slice.length < 0) continue;
    const Quantity start = start_along(axis);
    subscripts.back() =
        range_of(start, slice.length < 0 ? Quantity{part[slice.axis]} : late_length_along(axis), slice.step);
  }
  if (std::ranges::adjacent_find(axes, std::greater_equal<>{}) != axes.end()) {
    source = on_diagonals(subscripted(source, subscripts), axes);
    source = in_order(source, axes);
    std::ranges::sort(axes);
    subscripts.assign(axes.size(), std::nullopt);
    is_range.assign(axes.size(), true);
  }
  if (unrepeated == part) return subscripted(source, with_new_axes(subscripts, is_range, axes, 0, part.size()));
  const int first = axes.empty() ? part.size() : axes.front();  // broadcasting adds those before it
  source = subscripted(source, with_new_axes(subscripts, is_range, axes, first, part.size()));
  return spliced("broadcast_to({}, {})", source, to_string(part));
}

Expression spell_reshape(const Expression& source, const Dims& from, const Dims& to) {
  Subscripts subscripts;
  int kept = 0;
  for (const std::int64_t extent : to) {
    const bool keeps = kept < from.size() && from[kept] == extent;
    if (!keeps && extent != 1) break;
    subscripts.push_back(keeps ? std::nullopt : std::optional<std::string>("new_axis"));
    kept += keeps ? 1 : 0;
  }
  const bool only_inserts = kept == from.size() && std::ssize(subscripts) == to.size();
  return only_inserts ? subscripted(source, subscripts) : spliced("reshape({}, {})", source, to_string(to));
}

bool only_broadcasts(const Definition& view, const Dims& whole) {
  const int added = view.shape.size() - whole.size();
  if (added < 0 || view.op == Op::Slide) return false;
  if (view.op == Op::Reshape) return std::equal(whole.begin(), whole.end(), view.shape.begin() + added);
  const Slices slices = with_unit_axes_kept(view.slices, whole, view.shape);
  for (int axis = 0; axis < whole.size(); ++axis) {
    if (slices[axis].axis != axis + added || !takes_all(slices[axis], whole[axis], view.shape)) return false;
  }
  return true;
}

Expression spell_axes(std::span<const int> axes) {
  return {fmt::format("{}({})", axes.size() == 1 ? "axis" : "axes", fmt::join(axes, ", "))};
}

}  // namespace fusemat::plan
