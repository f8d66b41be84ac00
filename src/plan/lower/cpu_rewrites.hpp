#pragma once

// What a kernel with an inner axis needs on the CPU, where rows do not fit in registers and lanes cannot divide.

#include "plan/lower/builder.hpp"

namespace fusemat::plan {

/// Where the inner axis runs over several axes of an operand, walks it row by row, so that no index needs a division.
Builder walk_in_rows(const Builder& builder);

/// Where the last phase over a row would compute a costly value again, such as the exponentials of a softmax, has the
/// phase before it leave that value in the output.
Builder park_costly_value(const Builder& builder);

}  // namespace fusemat::plan
