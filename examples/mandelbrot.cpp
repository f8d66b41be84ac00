// Draws the Mandelbrot set to mandelbrot.ppm. The loop's turns fuse, so they pass through registers and not memory.
// usage: mandelbrot [SIDE]

#include <complex>
#include <string>

#include "picture.hpp"

namespace fm = fusemat;
using namespace std::complex_literals;

void run(int argc, char** argv) {
  const int side = argc > 1 ? std::stoi(argv[1]) : 1024;
  const int turns = 64;
  auto c = fm::linspace(-2.F, 0.5F, side) + 1.0if * fm::linspace(-1.25F, 1.25F, side)(fm::all, fm::new_axis);

  fm::Matrix<std::complex<float>> z = c;
  fm::Matrix<int> count = fm::zeros<int>({side, side});
  for (int turn = 0; turn < turns; ++turn) {
    count += square(real(z)) + square(imag(z)) <= 4;
    z = z * z + c;
  }
  z = {};  // a value that is dropped is never stored

  fmt::print("the area that lasts {} turns is {:.2f}\n", turns, 2.5 * 2.5 * mean(count == turns));
  save_picture("mandelbrot.ppm", where(count == turns, 0, sqrt(fm::cast<float>(count) / turns)));
}
