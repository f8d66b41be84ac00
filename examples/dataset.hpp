#pragma once

#include <fusemat/fusemat.hpp>

/// Points, one in each row, and the class of each, counted from 0.
struct Dataset {
  fusemat::Matrix<float> points;
  fusemat::Vector<int> labels;

  [[nodiscard]] int classes() const { return max(labels).item() + 1; }
};

/// Ten clouds of points that overlap a little.
inline Dataset generate_clouds() {
  fusemat::Random rng{7};
  const fusemat::Matrix<float> centres = rng.normal<float>({10, 32});
  const fusemat::Vector<int> labels = rng.integers<int>(0, 10, {2000});
  return {take(centres, labels, fusemat::axis(0)) + 1.2 * rng.normal<float>({2000, 32}), labels};
}

/// The files POINTS.npy and LABELS.npy that the command line names, or generated data if it names none.
inline Dataset load_dataset(int argc, char** argv) {
  if (argc == 1) return generate_clouds();
  if (argc != 3) throw fusemat::ValueError(fmt::format("usage: {} [POINTS.npy LABELS.npy]", argv[0]));
  return {fusemat::load_npy<float, 2>(argv[1]), fusemat::load_npy<int, 1>(argv[2])};
}

/// A row for each label, with 1 in that label's column and 0 in the others.
template <class Label>
fusemat::Matrix<float> one_hot(const fusemat::Vector<Label>& labels, int classes) {
  return fusemat::cast<float>(labels(fusemat::all, fusemat::new_axis) == fusemat::arange<Label>(classes));
}

/// For each point, the row of `centres` that is closest to it. The table of differences is never stored.
inline fusemat::Vector<std::int64_t> nearest(const fusemat::Matrix<float>& points,
                                             const fusemat::Matrix<float>& centres) {
  using fusemat::all, fusemat::axis, fusemat::new_axis;
  return argmin(sum(square(points(all, new_axis, all) - centres), axis(2)), axis(1));
}
