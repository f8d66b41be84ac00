#include <algorithm>
#include <vector>

#include "harness/checks.hpp"
#include "harness/compare.hpp"
#include "harness/workloads.hpp"

namespace bench {
namespace {

void check_histogram(const Inputs& in, const Results& results) {
  constexpr Index bins = 256;
  std::vector<double> counts(bins);
  for (Index i = 0; i < in[0].size(); ++i) ++counts[std::min(static_cast<Index>((in[0](i) - 0.5) * bins), bins - 1)];
  checks::compare(results.at(0), bins, [&](Index bin) { return counts[bin]; }, {.relative = 0});
}

/// The values, which may be rows, have keys in the second input.
template <bool Means>
void check_groups(const Inputs& in, const Results& results) {
  const Index width = in[0].size() / in[1].size();
  std::vector<double> sums(in[2].size() * width);
  std::vector<double> counts(in[2].size());
  for (Index row = 0; row < in[1].size(); ++row) {
    const Index key = in[1].key(row);
    ++counts[key];
    for (Index col = 0; col < width; ++col) sums[key * width + col] += in[0](row * width + col);
  }
  checks::compare(results.at(0), std::ssize(sums), [&](Index i) { return Means ? sums[i] / counts[i] : sums[i]; },
                  {.relative = 5e-7});
}

void check_put(const Inputs& in, const Results& results) {
  std::vector<float> placed(in[2].size());
  for (Index i = 0; i < in[1].size(); ++i) placed[in[1].key(i)] = in[0](i);
  checks::compare(results.at(0), std::ssize(placed), [&](Index i) { return placed[i]; }, {.relative = 0});
}

void check_compress(const Inputs& in, const Results& results) {
  std::vector<float> kept = in[0].elements();
  std::erase_if(kept, [](float x) { return x <= 1; });
  checks::compare(results.at(0), std::ssize(kept), [&](Index i) { return kept[i]; }, {.relative = 0});
}

/// Each row of the result is a row of every input in turn. A vector counts as a column.
void check_side_by_side(const Inputs& in, const Results& results) {
  const Index width = in[0].size() / in[0].rows();
  const Index parts = std::ssize(in);
  const auto element = [&](Index i) { return in[i / width % parts](i / width / parts * width + i % width); };
  checks::compare(results.at(0), parts * in[0].size(), element, {.relative = 0});
}

Workload by_keys(const char* name, const Shape& values, Index places, checks::Check* check) {
  Workload workload{name, name, inputs({values, {values.front()}, {places}}), check, 0};
  workload.inputs[1].keys_below = places;
  return workload;
}

}  // namespace

std::vector<Workload> group_workloads(int shrink) {
  const auto fewer = [&](Index count) { return count >> (2 * shrink); };
  Workload scatter_add = by_keys("scatter_add", {fewer(1 << 24)}, fewer(1 << 20), check_groups<false>);
  scatter_add.has_fast_form = true;
  return {
      {"histogram", "histogram", inputs({{fewer(1 << 26)}}), check_histogram, 2},
      by_keys("group_mean", {fewer(1 << 26)}, 1000, check_groups<true>),
      scatter_add,
      by_keys("embedding_grad", {fewer(65536), 768}, fewer(50257), check_groups<false>),
      by_keys("put", {fewer(1 << 24)}, fewer(1 << 24), check_put),
      {"compress", "compress", inputs({{fewer(1 << 26)}}), check_compress, 0},
      {"interleave", "interleave", inputs(std::vector(3, Shape{fewer(1 << 24)})), check_side_by_side},
      {"concatenate", "concatenate", inputs(std::vector(64, Shape{fewer(8192), 128})), check_side_by_side, 0},
  };
}

}  // namespace bench
