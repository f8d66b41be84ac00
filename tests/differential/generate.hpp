#pragma once

#include "program.hpp"

namespace differential {

/// How often programs are of special kinds, in percent.
struct Mix {
  int chains = 0;
  int simulations = 0;
  std::int64_t points = 0;  ///< of a simulation; with 0, as many as make a GPU cut it into tiles, or walk down it
  int queries = 0;          ///< some of which wait for the device, and so cannot be planned without one
  int products = 0;
  int bodies = 0;
};

/// The program that `seed` stands for, on a device with so many multiprocessors. `grown` gives it other sizes.
Program generate(std::uint64_t seed, int multiprocessors, bool grown, const Mix& mix);

}  // namespace differential
