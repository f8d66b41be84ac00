// Trains a two-layer network with minibatches, dropout and Adam, and scores it on a fifth of the data that it never
// saw. usage: classifier [POINTS.npy LABELS.npy]

#include <cmath>

#include "dataset.hpp"

namespace fm = fusemat;
using fm::axis, fm::keep_dims, fm::range;
using Matrix = fm::Matrix<float>;

namespace {

constexpr int hidden_units = 128;
constexpr int batch_size = 64;
constexpr int epochs = 30;
constexpr float dropout_rate = 0.2F;
constexpr double learning_rate = 0.003;

/// Weights, and Adam's running means of their gradient and its square.
struct Parameter {
  Matrix value;
  Matrix m = zeros_like(value);
  Matrix v = zeros_like(value);
  int steps = 0;

  void descend(const Matrix& gradient) {
    ++steps;
    m = 0.9 * m + 0.1 * gradient;
    v = 0.999 * v + 0.001 * square(gradient);
    const double rate = learning_rate * std::sqrt(1 - std::pow(0.999, steps)) / (1 - std::pow(0.9, steps));
    value -= rate * m / (sqrt(v) + 1e-8);
  }
};

struct Layer {
  Parameter weights;
  Parameter bias;

  Layer(std::int64_t inputs, std::int64_t outputs, fm::Random& rng)
      : weights{rng.normal<float>({inputs, outputs}) * std::sqrt(2 / static_cast<double>(inputs))},
        bias{fm::zeros<float>({1, outputs})} {}

  Matrix operator()(const Matrix& input) const { return matmul(input, weights.value) + bias.value; }

  void descend(const Matrix& input, const Matrix& output_gradient) {
    weights.descend(matmul(transpose(input), output_gradient));
    bias.descend(sum(output_gradient, axis(0), keep_dims));
  }
};

struct Network {
  Layer first;
  Layer second;

  [[nodiscard]] Matrix scores(const Matrix& x) const { return second(max(first(x), 0)); }

  void train(const Matrix& x, const Matrix& targets, fm::Random& rng) {
    const Matrix excitation = first(x);
    auto gate =
        where(excitation > 0 && rng.uniform<float>(excitation.shape()) > dropout_rate, 1 / (1 - dropout_rate), 0.F);
    const Matrix hidden = excitation * gate;
    const Matrix score_gradient = (softmax(second(hidden), axis(1)) - targets) / x.rows();
    const Matrix hidden_gradient = matmul(score_gradient, transpose(second.weights.value)) * gate;
    second.descend(hidden, score_gradient);
    first.descend(x, hidden_gradient);
  }
};

}  // namespace

void run(int argc, char** argv) {
  const Dataset data = load_dataset(argc, argv);
  const int classes = data.classes();
  fm::Random rng{1};
  const fm::Vector<std::int64_t> rows = rng.permutation(data.points.rows());
  const fm::Vector<std::int64_t> held_out = rows(range(0, rows.size() / 5));
  const fm::Vector<std::int64_t> training = rows(range(rows.size() / 5, fm::none));
  const Matrix points = fm::eval(data.points / max(abs(data.points)));

  Network network{{points.cols(), hidden_units, rng}, {hidden_units, classes, rng}};
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const fm::Vector<std::int64_t> shuffled = fm::eval(take(training, rng.permutation(training.size()), axis(0)));
    for (std::int64_t start = 0; start < shuffled.size(); start += batch_size) {
      const fm::Vector<std::int64_t> batch = shuffled(range(start, start + batch_size));
      const fm::Vector<int> labels = take(data.labels, batch, axis(0));
      network.train(take(points, batch, axis(0)), one_hot(labels, classes), rng);
    }
  }

  auto guesses = argmax(network.scores(take(points, held_out, axis(0))), axis(1));
  fmt::print("held-out accuracy: {:.1f}%\n", 100 * mean(guesses == take(data.labels, held_out, axis(0))));
}
