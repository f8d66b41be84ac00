#pragma once

#include "plan/edges.hpp"

namespace fusemat::plan {

/// How a value's users read it, looking through index maps.
struct Readers {
  bool direct = false;      ///< some read it index for index
  int remapped = 0;         ///< how many other index maps there are
  bool overwrites = false;  ///< one of them writes over it

  [[nodiscard]] int count() const { return remapped + (direct ? 1 : 0); }
};

std::vector<Readers> find_readers(const Graph& graph);

}  // namespace fusemat::plan
