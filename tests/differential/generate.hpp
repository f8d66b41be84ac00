#pragma once

#include "program.hpp"

namespace differential {

/// The program that `seed` stands for, on a device with so many multiprocessors. `grown` gives it other sizes.
Program generate(std::uint64_t seed, int multiprocessors, bool grown, int chain_percent);

}  // namespace differential
