#pragma once

#include "cells.hpp"

namespace differential {

/// Orders elements of a type, with NaN last.
struct Before {
  DType type;
  bool operator()(const Cell& a, const Cell& b) const;
};

/// What an ordering makes of one line, whose elements have this type.
std::vector<Cell> in_order(fusemat::detail::Fold fold, DType type, const std::vector<Cell>& line);

}  // namespace differential
