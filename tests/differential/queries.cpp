#include "queries.hpp"

#include <algorithm>
#include <cmath>

#include "order.hpp"
#include "places.hpp"

namespace differential {
namespace {

bool is_doubtful(const std::vector<Cell>& cells) {
  return std::ranges::any_of(cells, [](const Cell& cell) { return cell.slack > 0; });
}

std::vector<Cell> anything(const Statement& statement) {
  return std::vector(element_count(statement.shape), Cell{.slack = unknown});
}

/// An array of the statement's shape, whose line at each start along its axis begins with `line_at(start)`.
std::vector<Cell> by_lines(const Statement& statement, const Places& source_starts, const auto& line_at) {
  const auto [starts, line] = lines_of(statement.shape, 1U << statement.axis);
  std::vector cells(element_count(statement.shape), convert({.whole = 1}, DType::Bool, statement.type));
  for (std::size_t row = 0; row < starts.size(); ++row) {
    const std::vector<Cell> found = line_at(source_starts[row]);
    for (std::size_t k = 0; k < std::min(line.size(), found.size()); ++k) cells[starts[row] + line[k]] = found[k];
  }
  return cells;
}

std::vector<Cell> filled_up(const Statement& statement, const std::vector<Cell>& vector) {
  return by_lines(statement, {0}, [&](std::int64_t) { return vector; });
}

std::vector<Cell> first_in_order(const Statement& statement, const Tensor& source) {
  const auto lines = lines_of(source.shape, 1U << statement.axis);
  return by_lines(statement, lines.first, [&](std::int64_t start) {
    return in_order(statement.fold, source.type, select(source, lines.second, start));
  });
}

/// Of sorted doubles, none of them NaN.
Cell quantile_of(const std::vector<double>& sorted, double share, DType result) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const double fraction = place - std::floor(place);
  const double low = sorted[std::llround(std::floor(place))];
  const double high = sorted[std::llround(std::ceil(place))];
  if (low == high) return {.re = rounded(result, low) + 0};
  if (std::isinf(low) || std::isinf(high))
    return {.re = std::isinf(low) && (fraction < 0.5 || !std::isinf(high)) ? low : high};

  const double size = std::max(std::abs(low), std::abs(high));
  const auto is_whole = [](double x) { return x == std::rint(x); };
  const bool is_exact = size < 0x1p40 && is_whole(low) && is_whole(high) && is_whole(256 * fraction);
  return {.re = rounded(result, std::lerp(0.L + low, 0.L + high, 0.L + fraction)) + 0,
          .slack = is_exact ? 0 : allowance(result, size, 4)};
}

std::vector<Cell> quantiles(const Statement& statement, const Tensor& source, const std::vector<double>& shares) {
  const auto [starts, line] = lines_of(source.shape, statement.axes);
  std::vector<Cell> cells = anything(statement);
  for (std::size_t row = 0; row < starts.size(); ++row) {
    const std::vector<Cell> of_line = select(source, line, starts[row]);
    if (is_doubtful(of_line)) continue;
    std::vector<double> sorted;
    sorted.reserve(line.size());
    for (const Cell& cell : of_line) sorted.push_back(convert(cell, source.type, DType::Float64).re);
    const bool had_nan = std::erase_if(sorted, [](double x) { return std::isnan(x); }) > 0;
    const bool is_void = statement.query == Query::NanMedian ? sorted.empty() : had_nan;
    std::ranges::sort(sorted);
    for (std::size_t k = 0; k < shares.size(); ++k)
      cells[k * starts.size() + row] = is_void ? Cell{.re = NAN} : quantile_of(sorted, shares[k], statement.type);
  }
  return cells;
}

std::vector<Cell> distinct(const Statement& statement, const Tensor& source) {
  if (is_doubtful(source.cells)) return anything(statement);
  const Before before{source.type};
  std::vector<Cell> values;
  std::vector<Cell> counts;
  for (const Cell& cell : in_order(Fold::Sort, source.type, source.cells)) {
    if (values.empty() || before(values.back(), cell)) {
      values.push_back({.re = cell.re, .whole = cell.whole, .loose_zero = true});
      counts.emplace_back();
    }
    ++counts.back().whole;
  }
  if (statement.query != Query::UniqueInverse)
    return filled_up(statement, statement.query == Query::UniqueCounts ? counts : values);
  std::vector<Cell> inverse;
  inverse.reserve(source.cells.size());
  for (const Cell& cell : source.cells)
    inverse.push_back({.whole = std::ranges::lower_bound(values, cell, before) - values.begin()});
  return inverse;
}

std::vector<Cell> membership(const Statement& statement, const Tensor& source, const Tensor& candidates) {
  if (is_doubtful(candidates.cells)) return anything(statement);
  const DType type = promote(source.type, candidates.type);
  std::vector<Cell> sorted;
  sorted.reserve(candidates.cells.size());
  for (const Cell& cell : candidates.cells) sorted.push_back(convert(cell, candidates.type, type));
  std::ranges::sort(sorted, Before{type});
  std::vector<Cell> cells;
  cells.reserve(source.cells.size());
  for (const Cell& cell : source.cells) {
    const bool is_in =
        !std::isnan(cell.re) && std::ranges::binary_search(sorted, convert(cell, source.type, type), Before{type});
    cells.push_back({.whole = is_in ? 1 : 0, .slack = cell.slack > 0 ? unknown : 0});
  }
  return cells;
}

/// `mask` covers as many axes of `source` as it has, from the statement's on.
std::vector<Cell> where_true(const Statement& statement, const Tensor& source, const Tensor& mask) {
  if (is_doubtful(mask.cells)) return anything(statement);
  const auto [starts, line] = lines_of(source.shape, ((1U << mask.shape.size()) - 1) << statement.axis);
  Places kept;
  for (std::size_t k = 0; k < line.size(); ++k) {
    if (convert(mask.cells[k], mask.type, DType::Bool).whole != 0) kept.push_back(line[k]);
  }
  if (statement.query != Query::Nonzero)
    return by_lines(statement, starts, [&](std::int64_t start) { return select(source, kept, start); });
  std::vector<Cell> positions;
  for (const std::int64_t place : kept) positions.push_back({.whole = place});
  return filled_up(statement, positions);
}

}  // namespace

std::vector<Cell> answer(const Statement& statement, const Tensor& source, const Tensor& other) {
  switch (statement.query) {
    case Query::TopK: return first_in_order(statement, source);
    case Query::Median:
    case Query::NanMedian: return quantiles(statement, source, {0.5});
    case Query::Quantiles: return quantiles(statement, source, shares_of(statement));
    case Query::Unique:
    case Query::UniqueCounts:
    case Query::UniqueInverse: return distinct(statement, source);
    case Query::IsIn: return membership(statement, source, other);
    default: return where_true(statement, source, other);
  }
}

}  // namespace differential
