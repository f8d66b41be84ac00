#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "harness/checks.hpp"
#include "harness/compare.hpp"
#include "harness/workloads.hpp"

namespace bench {
namespace {

/// The elements of a line along the last axis that have `rank` before them.
template <class Before = std::less<>>
double ranked(const Input& input, Index line, Index rank) {
  std::vector<float> elements(input.cols());
  for (Index k = 0; k < input.cols(); ++k) elements[k] = input(line * input.cols() + k);
  std::ranges::nth_element(elements, elements.begin() + rank, Before{});
  return elements[rank];
}

void check_sort(const Inputs& in, const Results& results) {
  const Index length = in[0].cols();
  checks::compare(results.at(0), in[0].size(), [&](Index i) { return ranked(in[0], i / length, i % length); },
                  {.steps = length, .relative = 0});
}

void check_argsort(const Inputs& in, const Results& results) {
  const std::vector<float> elements = in[0].elements();
  std::vector<Index> places(elements.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](Index place) { return elements[place]; });
  checks::compare(results.at(0), in[0].size(), [&](Index i) { return places[i]; }, {.relative = 0});
}

template <Index K>
void check_top_k(const Inputs& in, const Results& results) {
  const Index length = in[0].cols();
  checks::compare(results.at(0), in[0].size() / length * K,
                  [&](Index i) { return ranked<std::greater<>>(in[0], i / K, i % K); },
                  {.steps = length, .relative = 0});
}

double quantile(const Input& input, Index line, double share) {
  const double place = share * static_cast<double>(input.cols() - 1);
  return std::lerp(ranked(input, line, std::llround(std::floor(place))),
                   ranked(input, line, std::llround(std::ceil(place))), place - std::floor(place));
}

void check_median(const Inputs& in, const Results& results) {
  checks::compare(results.at(0), in[0].rows(), [&](Index row) { return quantile(in[0], row, 0.5); },
                  {.relative = 1e-7});
}

void check_quantiles(const Inputs& in, const Results& results) {
  constexpr std::array shares{0.05, 0.5, 0.95};
  checks::compare(results.at(0), 3, [&](Index k) { return quantile(in[0], 0, shares.at(k)); }, {.relative = 1e-7});
}

void check_filter(const Inputs& in, const Results& results) {
  const Index side = in[0].cols();
  const auto mirrored = [&](Index k) { return k < 0 ? -1 - k : std::min(k, 2 * side - 1 - k); };
  const auto median_around = [&](Index i) {
    std::array<float, 25> window{};
    for (Index k = 0; k < 25; ++k)
      window.at(k) = in[0](mirrored(i / side + k / 5 - 2) * side + mirrored(i % side + k % 5 - 2));
    std::ranges::sort(window);
    return window[12];
  };
  checks::compare(results.at(0), in[0].size(), median_around, {.relative = 0});
}

void check_unique(const Inputs& in, const Results& results) {
  std::vector<std::int32_t> keys = in[0].keys();
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  checks::compare(results.at(0), std::ssize(keys), [&](Index i) { return keys[i]; }, {.relative = 0});
}

}  // namespace

std::vector<Workload> order_workloads(int shrink) {
  const auto fewer = [&](Index count) { return count >> (2 * shrink); };
  const auto of = [](const char* name, const Shape& shape, checks::Check* check, int most_kernels = 0) {
    return Workload{name, name, inputs({shape}), check, most_kernels};
  };
  Workload unique = of("unique", {fewer(1 << 24)}, check_unique);
  unique.inputs[0].keys_below = fewer(1 << 20);
  return {
      of("sort_flat", {fewer(1 << 26)}, check_sort),
      of("argsort_flat", {fewer(1 << 24)}, check_argsort),
      of("sort_rows", {fewer(65536), 1024}, check_sort, 1),
      of("sort_short_rows", {fewer(1 << 22), 16}, check_sort, 1),
      of("top_k_rows", {fewer(4096), 50257}, check_top_k<50>),
      of("top_k_flat", {fewer(1 << 26)}, check_top_k<100>),
      of("median_rows", {fewer(65536), 1023}, check_median, 1),
      of("quantiles", {fewer(1 << 26)}, check_quantiles),
      of("median_filter", {4096 >> shrink, 4096 >> shrink}, check_filter, 1),
      unique,
  };
}

}  // namespace bench
