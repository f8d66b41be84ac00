#include "harness/checks.hpp"
#include "harness/workloads.hpp"

namespace bench {
namespace {

/// Each extent has half of the halvings of a matrix, and a third of those of a volume, the first axes first.
Shape shrunk(Shape shape, int shrink) {
  for (int halving = 0; halving < 2 * shrink; ++halving) shape[halving % shape.size()] /= 2;
  return shape;
}

Shape plus(Shape shape, const Shape& more) {
  std::ranges::transform(shape, more, shape.begin(), std::plus{});
  return shape;
}

Shape batch_of(Index count, Shape shape) {
  shape.insert(shape.begin(), count);
  return shape;
}

std::vector<Shape> times(std::size_t count, const Shape& shape) { return std::vector(count, shape); }

/// `bytes` are what an ideal pass for each step moves in all, for each element of the first input.
Workload simulation(const char* name, const std::vector<Shape>& shapes, double bytes, checks::Check* check = nullptr) {
  return {.name = name, .formula = name, .inputs = inputs(shapes), .check = check, .most_kernels = 0, .ideal = bytes};
}

/// Over `steps`, each of which reads and writes `state` arrays of `T` and only reads `constants`.
template <class T = float>
double passes(double steps, double state, double constants = 0) {
  return steps * (2 * state + constants) * sizeof(T);
}

}  // namespace

std::vector<Workload> simulation_workloads(int shrink) {
  const Shape square = shrunk({4096, 4096}, shrink);
  const Index side = square[0];
  std::vector<Shape> lengths;
  double all_lengths = 0;
  for (Index k = 0; k < 200; ++k) {
    lengths.push_back(plus(shrunk({500 * k}, shrink), {1000}));
    all_lengths += static_cast<double>(lengths.back()[0]);
  }
  // A turn reads a part of a row, and as much of the solution.
  Workload substitution = simulation("substitution", {square, {side}}, passes<double>(1, 0, 1), checks::substitution);
  substitution.inputs[0].is_positive_definite = true;
  return {
      simulation("wave_survey", {square, square, square, {64}, {64, side}}, passes(64, 1, 2), checks::wave_survey),
      simulation("relax_residual", {square, square, {48}}, passes<double>(48, 1, 1), checks::relax_residual),
      simulation("relax_small", times(2, {128, 128}), passes<double>(500, 1, 1), checks::relax_small),
      simulation("gray_scott", times(2, plus(square, {3, 3})), passes(40, 2), checks::gray_scott),
      simulation("heat_periodic_3d", {shrunk({512, 512, 512}, shrink)}, passes(16, 1), checks::heat_periodic_3d),
      simulation("maxwell_3d", times(6, shrunk({256, 256, 256}, shrink)), passes(12, 6), checks::maxwell_3d),
      simulation("lattice_gas", {batch_of(9, shrunk({2048, 2048}, shrink))}, passes(12, 1), checks::lattice_gas),
      substitution,
      simulation("many_arrays", lengths, passes(1, all_lengths / 1000), checks::many_arrays),
  };
}

std::vector<Workload> more_simulation_workloads(int shrink) {
  const Shape grid = plus(shrunk({3200, 4480}, shrink), {3, 1});
  Shape image = plus(shrunk({2176, 3840}, shrink), {1, 3});
  image.push_back(3);
  // A step of the cavity is a pass for the sources, ten for the pressure and one for the velocities.
  const double cavity = passes(4, 0, 3) + passes(40, 1, 1) + passes(4, 2, 1);
  // At each level: four smoothings, a pass down to the next and a pass back. Each level is a quarter of the last.
  const double cycles = (passes(8, 1, 1) + passes(2, 0, 2.25) + passes(2, 1, 0.25)) * 4 / 3;
  return {
      simulation("shallow_water", times(3, grid), passes(16, 3)),
      simulation("elastic_wave", times(6, grid), passes(16, 5, 1)),
      simulation("lid_cavity", times(3, grid), cavity),
      simulation("multigrid", times(2, plus(shrunk({4096, 4096}, shrink), {1, 1})), cycles),
      simulation("game_of_life", {plus(shrunk({9600, 11200}, shrink), {1, 7})}, passes<std::uint8_t>(24, 1)),
      simulation("burgers", {plus(shrunk({49'152'000}, shrink), {17})}, passes(40, 1)),
      simulation("diffusion_3d", times(2, plus(shrunk({320, 400, 432}, shrink), {1, 3, 5})), passes(12, 1, 1)),
      simulation("image_diffusion", {image}, passes(20, 1)),
      simulation("cahn_hilliard", {batch_of(23, plus(shrunk({992, 992}, shrink), {5, 9})), {23}},
                 passes<double>(16, 1)),
      simulation("fdtd_2d", {grid, grid, grid, {30}}, passes(30, 3)),
  };
}

}  // namespace bench
