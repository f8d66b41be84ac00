#pragma once

#include "plan/edges.hpp"

namespace fusemat::plan {

/// How a value's users read it, looking through index maps.
struct Readers {
  bool direct = false;      ///< some read it index for index
  int remapped = 0;         ///< how many other index maps there are
  bool only_shifts = true;  ///< and all of those are a stencil's
  Offset low, high;         ///< that span this range
  bool overwrites = false;  ///< one of them writes over it

  [[nodiscard]] int count() const { return remapped + (direct ? 1 : 0); }
  [[nodiscard]] int rows() const { return static_cast<int>(high.rows - low.rows); }
  [[nodiscard]] int reach() const { return (std::max(rows(), static_cast<int>(high.columns - low.columns)) + 1) / 2; }
};

std::vector<Readers> find_readers(const Graph& graph);

}  // namespace fusemat::plan
