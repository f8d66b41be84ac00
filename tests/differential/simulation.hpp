#pragma once

#include "writer.hpp"

namespace differential {

/// A line, a plane or a box, perhaps with a batch before it or channels after it.
Dims simulation_shape(Dice& dice, std::int64_t elements);

/// Several steps on fields like `start`, with the borders, walls, sources and records that real simulations have.
Id simulate(Writer& writer, Id start);

}  // namespace differential
