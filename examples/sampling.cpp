// Draws a column from each row of weights, as a language model draws a token: it is the number of running totals that
// lie below a uniform draw. Then it tests the columns drawn against the weights.
// usage: sampling [WEIGHTS.npy]

#include <fusemat/fusemat.hpp>

namespace fm = fusemat;
using fm::all, fm::axis, fm::keep_dims, fm::new_axis;

namespace {

fm::Vector<std::int64_t> sample(const fm::Matrix<float>& probabilities, fm::Random& rng) {
  auto below = cumsum(probabilities, axis(1)) < rng.uniform<float>({probabilities.rows(), 1});
  return min(count_nonzero(below, axis(1)), probabilities.cols() - 1);  // rounding may leave the last total under 1
}

}  // namespace

void run(int argc, char** argv) {
  fm::Random rng{1};
  const fm::Matrix<float> weights =
      argc > 1 ? fm::load_npy<float, 2>(argv[1])
               : fm::Matrix<float>(rng.uniform<float>({5000, 12}) * fm::linspace(0.1F, 1.F, 12));
  const fm::Matrix<float> probabilities = weights / sum(weights, axis(1), keep_dims);
  const fm::Vector<std::int64_t> drawn = fm::eval(sample(probabilities, rng));

  auto counts = count_nonzero(drawn(all, new_axis) == fm::arange<std::int64_t>(weights.cols()), axis(0));
  auto expected = sum(probabilities, axis(0));
  auto deviation = sqrt(sum(probabilities * (1 - probabilities), axis(0)));
  fmt::print("drawn:\n{}\nexpected:\n{:.0f}\n", counts, expected);
  fmt::print("the worst column is {:.1f} standard deviations off\n",
             max(where(counts == expected, 0, abs(counts - expected) / deviation)));
}
