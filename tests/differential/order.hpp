#pragma once

#include "cells.hpp"

namespace differential {

/// What an ordering makes of one line, whose elements have this type.
std::vector<Cell> in_order(fusemat::detail::Fold fold, DType type, const std::vector<Cell>& line);

}  // namespace differential
