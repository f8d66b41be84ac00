// Counting, adding up and placing by keys, and joins.

#include <cstdint>
#include <utility>
#include <vector>

#include "library.hpp"

namespace bench {
namespace {

using Keys = fm::Vector<std::int32_t>;

fm::Vector<std::int64_t> histogram(const fm::Vector<float>& a) { return fm::histogram(a, 256, 0.5, 1.5); }

fm::Vector<float> group_mean(const fm::Vector<float>& values, const Keys& keys, Index groups) {
  return bincount(keys, groups, weighted_by(values)) / fm::cast<float>(bincount(keys, groups));
}

fm::Vector<float> scatter_add(const fm::Vector<float>& values, const Keys& keys, Index places) {
  fm::Vector<float> totals = fm::zeros<float>(places);
  fm::scatter_add(totals, keys, values);
  return totals;
}

fm::Matrix<float> embedding_grad(const fm::Matrix<float>& slopes, const Keys& tokens, Index words) {
  fm::Matrix<float> table = fm::zeros<float>({words, slopes.cols()});
  fm::scatter_add(table, tokens, slopes, fm::axis(0));
  return table;
}

fm::Vector<float> put(const fm::Vector<float>& values, const Keys& keys, Index places) {
  fm::Vector<float> placed = fm::zeros<float>(places);
  fm::put(placed, keys, values);
  return placed;
}

fm::Vector<float> compress(const fm::Vector<float>& a) { return fm::compress(a > 1, a); }

fm::Matrix<float> interleave(std::vector<fm::Vector<float>> parts) { return fm::stack(std::move(parts), fm::axis(1)); }

fm::Matrix<float> concatenate(std::vector<fm::Matrix<float>> parts) {
  return fm::concatenate(std::move(parts), fm::axis(1));
}

}  // namespace

Formulas group_formulas() {
  return {
      {"histogram", program<histogram>},
      {"group_mean", program<group_mean>},
      {"scatter_add", program<scatter_add>},
      {"embedding_grad", program<embedding_grad>},
      {"put", program<put>},
      {"compress", program<compress>},
      {"interleave", program<interleave>},
      {"concatenate", program<concatenate>},
  };
}

}  // namespace bench
