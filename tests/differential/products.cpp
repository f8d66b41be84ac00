// Products, filters and attention, straight from their definitions.

#include "products.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "operations.hpp"
#include "places.hpp"

namespace differential {
namespace {

Dims index_at(std::int64_t position, const Dims& shape) {
  Dims index = shape;
  for (int axis = shape.size() - 1; axis >= 0; position /= shape[axis--]) index[axis] = position % shape[axis];
  return index;
}

/// Null outside the shape.
const Cell* cell_at(const Tensor& tensor, const Dims& index) {
  std::int64_t position = 0;
  for (int axis = 0; axis < index.size(); ++axis) {
    if (index[axis] < 0 || index[axis] >= tensor.shape[axis]) return nullptr;
    position = position * tensor.shape[axis] + index[axis];
  }
  return &tensor.cells[position];
}

/// The row that `index` names, but for its last entry. Axes of extent 1 broadcast.
const Cell* row_at(const Tensor& tensor, const Dims& index) {
  Dims own(index.end() - tensor.shape.size(), index.end());
  for (int axis = 0; axis < own.size(); ++axis) own[axis] %= axis + 1 < own.size() ? tensor.shape[axis] : 1;
  return cell_at(tensor, own);
}

bool is_certain(const Cell& cell) { return cell.slack == 0 && std::isfinite(cell.re) && std::isfinite(cell.im); }

class SumOfProducts {
 public:
  explicit SumOfProducts(DType type) : type_(type), total_(Fold::Sum, type) {}

  /// With no `sample`, the tap lies over the padding, which may or may not be multiplied.
  void add(const Cell* sample, const Cell& tap) {
    if (sample == nullptr && !is_certain(tap)) return total_.add({.slack = unknown});
    total_.add(apply(Op::Multiply, type_, type_, std::array{sample != nullptr ? *sample : Cell{}, tap}));
    is_doubtful_ = is_doubtful_ || tap.slack > 0 || (sample != nullptr && sample->slack > 0);
  }

  [[nodiscard]] Cell result() const {
    Cell cell = total_.result();
    if (is_inexact(type_)) cell.terms = std::max(1.F, static_cast<float>(total_.magnitude()));
    if (is_doubtful_ && !is_inexact(type_)) cell.slack = unknown;
    return cell;
  }

 private:
  DType type_;
  Accumulator total_;
  bool is_doubtful_ = false;
};

/// Has `add_terms` fill in the sum at each index of the statement's shape.
std::vector<Cell> sums(const Statement& statement, const auto& add_terms) {
  std::vector<Cell> cells(element_count(statement.shape));
  for (std::int64_t at = 0; at < std::ssize(cells); ++at) {
    SumOfProducts sum(statement.type);
    add_terms(sum, index_at(at, statement.shape), at);
    cells[at] = sum.result();
  }
  return cells;
}

std::vector<Cell> matrix_products(const Statement& statement, const Tensor& a, const Tensor& b) {
  const int last = statement.shape.size() - 1;
  return sums(statement, [&](SumOfProducts& sum, Dims index, std::int64_t /*at*/) {
    const Cell* row = row_at(a, index);
    index[last - 1] = 0;
    const Cell* column = row_at(b, index) + index[last];
    for (std::int64_t k = 0; k < a.shape[a.shape.size() - 1]; ++k) sum.add(row + k, column[k * statement.shape[last]]);
  });
}

std::vector<Cell> contracted(const Statement& statement, const Contraction& form, const Tensor& a, const Tensor& b) {
  std::string inner;
  Dims inner_shape;
  for (int axis = 0; axis < a.shape.size(); ++axis) {
    if (form.result.find(form.a[axis]) != std::string::npos) continue;
    inner += form.a[axis];
    inner_shape.push_back(a.shape[axis]);
  }
  const auto places_in = [](const Tensor& tensor, const std::string& own, const std::string& labels,
                            const Dims& shape) {
    Dims strides;
    for (const char label : labels) {
      const std::size_t axis = own.find(label);
      strides.push_back(axis == std::string::npos ? 0 : row_major_strides(tensor.shape)[static_cast<int>(axis)]);
    }
    return places(shape, strides);
  };
  const Places starts_a = places_in(a, form.a, form.result, statement.shape);
  const Places starts_b = places_in(b, form.b, form.result, statement.shape);
  const Places terms_a = places_in(a, form.a, inner, inner_shape);
  const Places terms_b = places_in(b, form.b, inner, inner_shape);
  return sums(statement, [&](SumOfProducts& sum, const Dims& /*index*/, std::int64_t at) {
    for (std::size_t k = 0; k < terms_a.size(); ++k) {
      sum.add(&a.cells[starts_a[at] + terms_a[k]], b.cells[starts_b[at] + terms_b[k]]);
    }
  });
}

std::vector<Cell> filtered(const Statement& statement, const Filter& form, const Tensor& a, Tensor w) {
  if (form.axis) w.shape = replace_axis(Dims::filled(a.shape.size(), 1), static_cast<int>(*form.axis), w.shape);
  if (form.correlates) {
    std::ranges::reverse(w.cells);
    for (Cell& tap : w.cells) tap.im = -tap.im;
  }
  return sums(statement, [&](SumOfProducts& sum, const Dims& index, std::int64_t /*at*/) {
    for (std::int64_t tap = 0; tap < std::ssize(w.cells); ++tap) {
      Dims place = index_at(tap, w.shape);
      for (int axis = 0; axis < place.size(); ++axis) {
        // Each mode gives the middle of the full result.
        const std::int64_t skipped = (a.shape[axis] + w.shape[axis] - 1 - statement.shape[axis]) / 2;
        place[axis] = index[axis] + skipped - place[axis];
      }
      sum.add(cell_at(a, place), w.cells[tap]);
    }
  });
}

std::vector<Cell> layered(const Statement& statement, const Layer& form, const Tensor& x, const Tensor& w) {
  const int last = x.shape.size() - 1;
  const Dims taps(w.shape.begin(), w.shape.end() - 2);
  const std::int64_t inputs = w.shape[last - 1];
  const std::int64_t outputs = w.shape[last];
  return sums(statement, [&](SumOfProducts& sum, const Dims& index, std::int64_t /*at*/) {
    Dims place = index;
    place[last] = index[last] / (outputs / form.groups) * inputs;
    for (std::int64_t tap = 0; tap < element_count(taps); ++tap) {
      const Dims shift = index_at(tap, taps);
      for (int axis = 1; axis < last; ++axis) {
        place[axis] = index[axis] * form.stride + shift[axis - 1] * form.dilation - form.padding;
      }
      const Cell* channels = cell_at(x, place);
      for (std::int64_t k = 0; k < inputs; ++k) {
        sum.add(channels != nullptr ? channels + k : nullptr, w.cells[(tap * inputs + k) * outputs + index[last]]);
      }
    }
  });
}

/// One row of a softmax.
struct Weights {
  std::vector<double> shares;  ///< all 0 if no key is seen
  double score_error = 0;      ///< the most that any score may be off; unknown if one is not finite
};

Weights weights_at(Dims index, DType type, const Attention& form, std::span<const Tensor* const> operands) {
  const Tensor& q = *operands[0];
  const Tensor& k = *operands[1];
  const int last = index.size() - 1;
  const std::int64_t query = index[last - 1];
  const std::int64_t queries = q.shape[q.shape.size() - 2];
  const std::int64_t keys = k.shape[k.shape.size() - 2];
  const std::int64_t width = k.shape[k.shape.size() - 1];
  const double scale = form.scale.value_or(1 / std::sqrt(static_cast<double>(width)));
  const Cell* row = row_at(q, index);
  const Cell* mask = operands.size() > 3 ? row_at(*operands[3], index) : nullptr;
  index[last - 1] = 0;
  const Cell* key = row_at(k, index);

  Weights weights{std::vector(keys, -unknown)};
  for (std::int64_t j = 0; j < keys; ++j, key += width) {
    if (mask != nullptr && mask[j].slack > 0) weights.score_error = unknown;
    if ((mask != nullptr && mask[j].whole == 0) || (form.causal && j > query + keys - queries)) continue;
    const double bias = form.slope * static_cast<double>(query - j);
    long double sum = 0;
    double size = 0;
    for (std::int64_t d = 0; d < width; ++d) {
      sum += static_cast<long double>(row[d].re) * key[d].re;
      size += is_certain(row[d]) && is_certain(key[d]) ? std::abs(row[d].re * key[d].re) : unknown;
    }
    weights.shares[j] = static_cast<double>(sum * scale + bias);
    const double error = allowance(type, size * std::abs(scale) + std::abs(bias), 6 + static_cast<double>(width) / 2);
    weights.score_error = std::max({weights.score_error, error, allowance(type, size, 0)});
  }
  const double largest = std::ranges::max(weights.shares);
  double total = 0;
  for (double& share : weights.shares) total += share = share == -unknown ? 0 : std::exp(share - largest);
  for (double& share : weights.shares) share /= std::max(total, 1.0);
  return weights;
}

std::vector<Cell> attended(const Statement& statement, const Attention& form, std::span<const Tensor* const> operands) {
  const Tensor& v = *operands[2];
  const DType type = statement.type;
  const int last = statement.shape.size() - 1;
  const std::int64_t columns = statement.shape[last];
  std::vector<Cell> cells(element_count(statement.shape), Cell{.slack = unknown});
  for (std::int64_t first = 0; first < std::ssize(cells); first += columns) {
    Dims index = index_at(first, statement.shape);
    const auto [shares, score_error] = weights_at(index, type, form, operands);
    if (score_error > 0.1) continue;
    index[last - 1] = 0;
    const Cell* values = row_at(v, index);
    for (std::int64_t column = 0; column < columns; ++column) {
      long double mean = 0;
      double mean_size = 0;
      double size = 0;
      for (std::int64_t j = 0; j < std::ssize(shares); ++j) {
        const Cell& value = values[j * columns + column];
        mean += static_cast<long double>(shares[j]) * value.re;
        mean_size += shares[j] * std::abs(value.re);
        size += is_certain(value) ? std::abs(value.re) : unknown;
      }
      if (!std::isfinite(size)) continue;
      // The weights may round to the type of 16-bit values, in which the smallest are lost.
      const double rounding = is_half(v.type) ? allowance(v.type, 1, 1) : 0;
      const double slack = mean_size * (std::expm1(2 * score_error) + rounding) + allowance(type, size, 1) +
                           allowance(type, mean_size, 8 + static_cast<double>(shares.size()));
      cells[first + column] = {.re = rounded(type, mean), .slack = slack, .loose_zero = true};
    }
  }
  return cells;
}

std::vector<Cell> log_sums(const Statement& statement, const Tensor& source) {
  const auto [starts, line] = lines_of(source.shape, 1U << statement.axis);
  std::vector<Cell> cells;
  for (const std::int64_t start : starts) {
    const std::vector<Cell> terms = select(source, line, start);
    const double largest = std::ranges::max(terms, {}, &Cell::re).re;
    long double total = 0;
    double slack = 0;
    for (const Cell& term : terms) {
      total += std::exp(static_cast<long double>(term.re) - largest);
      slack = std::max(slack, std::isfinite(term.re) ? term.slack : unknown);
    }
    const auto logarithm = static_cast<double>(std::log(total));
    if (slack != unknown) slack += allowance(statement.type, std::abs(largest) + logarithm + 1, 16);
    cells.push_back({.re = rounded(statement.type, largest + logarithm), .slack = slack});
  }
  return cells;
}

Tensor converted(Tensor tensor, DType type) {
  for (Cell& cell : tensor.cells) {
    if (tensor.type != type) cell = convert(cell, tensor.type, type);
  }
  tensor.type = type;
  return tensor;
}

}  // namespace

std::vector<Cell> composed(const Statement& statement, std::span<const Tensor* const> operands) {
  if (const auto* form = std::get_if<Attention>(&statement.form)) return attended(statement, *form, operands);
  if (std::holds_alternative<LogSumExp>(statement.form)) return log_sums(statement, *operands[0]);
  const Tensor a = converted(*operands[0], statement.type);
  const Tensor b = converted(*operands[1], statement.type);
  if (const auto* form = std::get_if<Contraction>(&statement.form)) return contracted(statement, *form, a, b);
  if (const auto* form = std::get_if<Filter>(&statement.form)) return filtered(statement, *form, a, b);
  if (const auto* form = std::get_if<Layer>(&statement.form)) return layered(statement, *form, a, b);
  return matrix_products(statement, a, b);
}

}  // namespace differential
