// Summarises how far points lie from the origin: the quantiles of all, statistics by class, and the worst outliers.
// usage: describe [POINTS.npy LABELS.npy]

#include "dataset.hpp"

namespace fm = fusemat;
using fm::axis, fm::weighted_by;

void run(int argc, char** argv) {
  const Dataset data = load_dataset(argc, argv);
  const fm::Vector<double> length = norm(fm::cast<double>(data.points), axis(1));
  fmt::print("deciles 1, 5 and 9 of the length: {:.2f}\n", quantile(length, {0.1, 0.5, 0.9}));

  const auto [classes, group] = unique_inverse(data.labels);
  const std::int64_t groups = classes.size();
  const fm::Vector<std::int64_t> count = bincount(group, groups);
  const fm::Vector<double> mean = bincount(group, groups, weighted_by(length)) / count;
  const fm::Vector<double> offset = length - mean(group);
  const fm::Vector<double> deviation = sqrt(bincount(group, groups, weighted_by(square(offset))) / count);

  fmt::print("class  count    mean  deviation  quartiles\n");
  for (std::int64_t k = 0; k < groups; ++k) {
    fmt::print("{:5}  {:5}  {:6.2f}  {:9.2f}  {:.2f}\n", classes(k), count(k), mean(k), deviation(k),
               quantile(length(group == k), {0.25, 0.5, 0.75}));
  }

  const fm::Vector<double> oddness = where(offset == 0, 0, abs(offset) / deviation(group));
  const auto [scores, rows] = top_k(oddness, std::min<std::int64_t>(3, oddness.size()));
  fmt::print("rows {} are {:.2f} deviations from the mean of their class\n", rows, scores);
}
