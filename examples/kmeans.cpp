// Lloyd's k-means, with as many clusters as the data has classes. The labels only judge the outcome.
// usage: kmeans [POINTS.npy LABELS.npy]

#include "dataset.hpp"

namespace fm = fusemat;
using fm::axis, fm::keep_dims;

void run(int argc, char** argv) {
  const Dataset data = load_dataset(argc, argv);
  const int k = data.classes();
  fm::Random rng{1};
  fm::Matrix<float> centres = take(data.points, rng.permutation(data.points.rows())(fm::range(0, k)), axis(0));

  fm::Vector<std::int64_t> cluster = nearest(data.points, centres);
  for (int turn = 1; turn <= 300; ++turn) {
    const fm::Matrix<float> members = transpose(one_hot(cluster, k));
    auto sizes = sum(members, axis(1), keep_dims);
    centres = where(sizes > 0, matmul(members, data.points) / sizes, centres);

    const fm::Vector<std::int64_t> previous = cluster;
    cluster = nearest(data.points, centres);
    if (all_of(cluster == previous)) {
      fmt::print("settled after {} turns\n", turn);
      break;
    }
  }

  const fm::Matrix<float> overlap = matmul(transpose(one_hot(cluster, k)), one_hot(data.labels, k));
  fmt::print("{:.1f}% of the points are of their cluster's commonest class\n",
             100 * sum(max(overlap, axis(1))) / sum(overlap));
}
