#pragma once

#include "routines/routine.hpp"

namespace fusemat::routines {

/// On a GPU, joins the rows of its operands, which must be whole arrays of the library's own. The first option is how
/// many rows each has.
extern const Routine weave;

/// Whether it can join so many parts into rows of so many bytes.
bool can_weave(std::int64_t parts, std::int64_t row_bytes);

}  // namespace fusemat::routines
