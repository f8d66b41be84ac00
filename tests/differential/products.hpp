#pragma once

#include <span>

#include "cells.hpp"

namespace differential {

/// The interpreter's result of an `Action::Composed`.
std::vector<Cell> composed(const Statement& statement, std::span<const Tensor* const> operands);

/// The library's.
fusemat::detail::Ref composed_by_library(const Statement& s, std::span<const fusemat::detail::Ref> operands);

}  // namespace differential
