// Gives each point the class whose mean is nearest, and counts how often that is its own.
// usage: nearest_mean [POINTS.npy LABELS.npy]

#include "dataset.hpp"

namespace fm = fusemat;

void run(int argc, char** argv) {
  const Dataset data = load_dataset(argc, argv);
  const fm::Matrix<float> members = transpose(one_hot(data.labels, data.classes()));
  const fm::Matrix<float> means = matmul(members, data.points) / sum(members, fm::axis(1), fm::keep_dims);
  fmt::print("{} of {} right\n", count_nonzero(nearest(data.points, means) == data.labels), data.labels.size());
}
