#include "order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace differential {

bool Before::operator()(const Cell& a, const Cell& b) const {
  if (!is_inexact(type)) return integer_of(a, type) < integer_of(b, type);
  return a.re < b.re || (std::isnan(b.re) && !std::isnan(a.re));
}

std::vector<Cell> in_order(fusemat::detail::Fold fold, DType type, const std::vector<Cell>& line) {
  const Before is_less{type};
  std::vector<std::size_t> places(line.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, [&](std::size_t i, std::size_t j) {
    return sorts_down(fold) ? is_less(line[j], line[i]) : is_less(line[i], line[j]);
  });

  // No element of a sorted line is further off than the furthest of the line.
  const double slack = std::ranges::max(line, {}, &Cell::slack).slack;
  const bool has_nan = std::ranges::any_of(line, [](const Cell& cell) { return std::isnan(cell.re); });
  if ((sorts_places(fold) && slack > 0) || (selects(fold) && has_nan))
    return std::vector(line.size(), Cell{.slack = unknown});
  std::vector<Cell> cells;
  for (const std::size_t place : places) {
    const Cell& cell = line[selects(fold) ? places[(line.size() - 1) / 2] : place];
    cells.push_back(
        sorts_places(fold)
            ? Cell{.whole = static_cast<std::int64_t>(place)}
            : Cell{.re = cell.re, .whole = cell.whole, .slack = slack, .loose_zero = cell.loose_zero || selects(fold)});
  }
  return cells;
}

}  // namespace differential
