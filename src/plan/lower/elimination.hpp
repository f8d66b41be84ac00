#pragma once

#include "plan/lower/builder.hpp"

namespace fusemat::plan {

/// The elements of a small matrix, by rows.
using Grid = std::vector<std::vector<Id>>;

/// Straight-line code for a routine of dense.hpp on one member of a batch. It gives each result in row-major order.
std::vector<std::vector<Id>> solve_in_registers(Builder& builder, const detail::RoutineUse& use,
                                                std::vector<Grid> operands);

}  // namespace fusemat::plan
