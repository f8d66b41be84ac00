// Sorting and selection.

#include <cstdint>
#include <utility>

#include "library.hpp"

namespace bench {
namespace {

using Vector = fm::Vector<float>;
using Matrix = fm::Matrix<float>;

template <int Rank>
fm::Array<float, Rank> sorted(const fm::Array<float, Rank>& a) {
  return sort(a);
}

fm::Vector<std::int64_t> argsort_flat(const Vector& a) { return argsort(a); }

template <int Rank, int K>
std::pair<fm::Array<float, Rank>, fm::Array<std::int64_t, Rank>> top(const fm::Array<float, Rank>& a) {
  const auto [values, indices] = top_k(a, K);
  return {values, indices};
}

Vector median_rows(const Matrix& a) { return median(a, fm::axis(1)); }

Vector quantiles(const Vector& a) { return quantile(a, {0.05, 0.5, 0.95}); }

Matrix median_filter(const Matrix& a) {
  return median(sliding_window(pad(a, 2, fm::pad_mode::symmetric), {5, 5}, fm::axes(0, 1)), fm::axes(-2, -1));
}

fm::Vector<std::int32_t> distinct(const fm::Vector<std::int32_t>& keys) { return unique(keys); }

}  // namespace

Formulas order_formulas() {
  return {
      {"sort_flat", program<sorted<1>>},         {"argsort_flat", program<argsort_flat>},
      {"sort_rows", program<sorted<2>>},         {"sort_short_rows", program<sorted<2>>},
      {"top_k_rows", program<top<2, 50>>},       {"top_k_flat", program<top<1, 100>>},
      {"median_rows", program<median_rows>},     {"quantiles", program<quantiles>},
      {"median_filter", program<median_filter>}, {"unique", program<distinct>},
  };
}

}  // namespace bench
