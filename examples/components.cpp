// Finds the principal components of some points, and how well the first few tell their classes apart.
// usage: components [POINTS.npy LABELS.npy]

#include "dataset.hpp"

namespace fm = fusemat;
using fm::axis, fm::range;

void run(int argc, char** argv) {
  const Dataset data = load_dataset(argc, argv);
  const fm::Matrix<float> centred = data.points - mean(data.points, axis(0));
  const auto [u, s, vh] = svd(centred);
  const fm::Vector<float> kept = cumsum(square(s)) / sum(square(s));
  const fm::Matrix<float> targets = one_hot(data.labels, data.classes());

  fmt::print("components  variance  classified by least squares\n");
  for (const std::int64_t count : {2, 5, 10, 20}) {
    if (count > s.size()) break;
    const fm::Matrix<float> scores = matmul(centred, transpose(vh(range(0, count))));
    const fm::Matrix<float> inputs = pad(scores, {{0, 0}, {0, 1}}, 1);  // and a constant
    const auto guesses = argmax(matmul(inputs, lstsq(inputs, targets)), axis(1));
    fmt::print("{:10}  {:7.1f}%  {:.0f}%\n", count, 100 * kept(count - 1), 100 * mean(guesses == data.labels));
  }
}
